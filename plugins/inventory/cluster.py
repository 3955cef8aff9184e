# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""An inventory of a cluster's live Nodes."""

from __future__ import annotations

DOCUMENTATION = r"""
name: cluster
short_description: An inventory of a cluster's live Nodes
version_added: 1.1.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Makes a host of each Node, under the Node's name, in the group C(kube_control_plane) or C(kube_node).
    Control planes are listed oldest first, and Fargate nodes are left out.
  - Each host has C(ansible_host), C(instance_id), C(kube_override_hostname), and C(k8s_node) with the Node's
    C(labels), C(annotations), C(addresses), C(provider_id), C(kubelet_version), C(ready) and C(unschedulable).
    What comes from the cluster stays text, and is never templated.
  - C(ansible_host) is the Node's first InternalIP, and C(instance_id) comes from its providerID. Either may be unset.
    C(kube_override_hostname) is no pin here, so the playbook C(rename) may change the name.
  - Each context has its own cache. A cache does not know of Nodes that have come or gone, so use C(--flush-cache)
    before an upgrade.
  - The name of the file must end in C(.nodename.yml) or C(.nodename.yaml).
requirements:
  - kubectl, and the right to list Nodes
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: Selects this plugin.
    type: str
    required: true
    choices: [nodename.kube.cluster]
  kubeconfig:
    description:
      - The kubeconfig. A relative path starts at the inventory file. Without it, kubectl finds its own.
      - It becomes C(nodename_kubeconfig) of the group C(all).
    type: str
  context:
    description: The kubeconfig's context. It becomes C(nodename_kube_context) of the group C(all).
    type: str
  kubectl:
    description: The name or the path of kubectl. It becomes C(nodename_kubectl) of the group C(all).
    type: str
"""

EXAMPLES = r"""
# blue.nodename.yml
plugin: nodename.kube.cluster
kubeconfig: ~/.kube/blue
compose:
  ansible_user: "'ec2-user'"
groups:
  not_ready: not k8s_node.ready
keyed_groups:
  - key: k8s_node.labels['topology.kubernetes.io/zone']
    prefix: zone
"""

import hashlib
import os
from typing import Any

from ansible import template
from ansible.errors import AnsibleError, AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils._core.errors import NodenameError, shown
from ..module_utils._kube.identity import cluster_id
from ..module_utils._kube.kubectl import Kubectl
from ..plugin_utils._model.inventory import INVENTORY_CLUSTER, INVENTORY_ERROR
from ..plugin_utils._naming.node_inventory import Entry, entries

_SETTINGS = {"kubectl": "nodename_kubectl", "kubeconfig": "nodename_kubeconfig", "context": "nodename_kube_context"}
_RETRY_SECONDS = 3


def _as_text(value: Any) -> Any:
    """Before ansible-core 2.19, text is templated unless it is marked. Since then, only if it is."""
    if hasattr(template, "trust_as_template"):
        return value
    from ansible.utils.unsafe_proxy import wrap_var  # newer releases are about to drop it

    return wrap_var(value)


def _read(kubectl: Kubectl) -> tuple[str, list[Entry]]:
    found = entries(kubectl.items("/api/v1/nodes"))
    return cluster_id(kubectl), found


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "nodename.kube.cluster"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("nodename.yml", "nodename.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        try:
            self._fill(inventory, path, cache)
        except (NodenameError, AnsibleError) as error:
            # Ansible only warns of a source that fails, so the playbooks are told to stop.
            inventory.set_variable("all", INVENTORY_ERROR, _as_text(f"{path}: {error}"))
            raise AnsibleParserError(f"{path}: {error}") from None

    def _fill(self, inventory: Any, path: str, cache: bool) -> None:
        for option in [str(option) for option in self._read_config_data(path) if not self.has_option(option)]:
            raise NodenameError(f"{shown(option)} is no option. `ansible-doc -t inventory {self.NAME}` lists them.")
        access = self._access(os.path.dirname(os.path.abspath(path)))
        cluster, found = self._listing(path, access, cache)
        if inventory.groups["all"].get_vars().get(INVENTORY_CLUSTER, cluster) != cluster:
            raise NodenameError("another source has listed another cluster. Give a run the inventory of one cluster.")
        inventory.set_variable("all", INVENTORY_CLUSTER, _as_text(cluster))
        # A group that is empty today can still be excluded from a pattern.
        for group in ("kube_control_plane", "kube_node", *map(self._sanitize_group_name, self.get_option("groups"))):
            inventory.add_group(group)
        for option, value in access.items():
            inventory.set_variable("all", _SETTINGS[option], _as_text(value))
        rules = [self.get_option(option) for option in ("compose", "groups", "keyed_groups")]
        for entry in found:
            inventory.add_host(entry["name"], entry["group"])
            # The inventory's own set_variable copies every label to tag it, which doubles the plugin's cost.
            host = inventory.get_host(entry["name"])
            for name, value in entry["variables"].items():
                host.set_variable(name, _as_text(value))
            if any(rules):
                self._construct(entry["name"], *rules)

    def _access(self, folder: str) -> dict[str, str]:
        """The options that lead to the cluster, as far as they are set."""
        given = {option: str(self.get_option(option) or "").strip() for option in _SETTINGS}
        for option in ("kubeconfig", "kubectl"):
            if given[option] and (option == "kubeconfig" or "/" in given[option]):
                given[option] = os.path.join(folder, os.path.expanduser(given[option]))
        return {option: value for option, value in given.items() if value}

    def _listing(self, path: str, access: dict[str, str], use_cache: bool) -> tuple[str, list[Entry]]:
        """The cluster's id, and its hosts."""
        kubectl = Kubectl(
            access.get("kubectl", "kubectl"), access.get("kubeconfig"), access.get("context"), (), _RETRY_SECONDS
        )
        try:
            if not self.get_option("cache"):
                return _read(kubectl)
            # Another current context must not be served this cluster's hosts.
            context = kubectl.run("config", "view", "--minify", retry=False)
            key = f"{self.get_cache_key(path)}_listing_{hashlib.sha256(context.encode()).hexdigest()[:16]}"
            if not use_cache or self._cache.get(key) is None:
                self._cache[key] = list(_read(kubectl))
            cluster, found = self._cache[key]
            return cluster, found
        except NodenameError as error:
            raise NodenameError(f"the Nodes cannot be listed. {error}") from None
        finally:
            kubectl.close()

    def _construct(self, name: str, compose: Any, groups: Any, keyed_groups: Any) -> None:
        strict, host = self.get_option("strict"), self.inventory.get_host(name)
        self._set_composite_vars(compose, host.get_vars(), name, strict=strict)
        self._add_host_to_composed_groups(groups, {}, name, strict=strict)
        self._add_host_to_keyed_groups(keyed_groups, {}, name, strict=strict)
