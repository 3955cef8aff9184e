#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Match identifiers to live Nodes."""

from __future__ import annotations

DOCUMENTATION = r"""
module: node_info
short_description: Find the Kubernetes Node that each identifier means
version_added: 1.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Matches any number of identifiers to the cluster's Nodes, from one paged list.
    The rules are those of P(nodename.kube.match_node#filter).
  - Each identifier means exactly one Node, or the task fails and reports all those that do not.
  - A failure of the API always fails the task. It is never reported as a missing Node.
requirements:
  - kubectl, with permission to list Nodes
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Reports what it changed in diff mode.
    support: N/A
    details: The module changes nothing.
options:
  identifiers:
    description:
      - Each is a name, a hostname with several domains, an instance id, a providerID or an IP address,
        of at most 1024 characters.
      - Or it is a mapping that describes one machine with any of C(instance_id), C(names), C(addresses)
        and C(exact_name).
      - Without identifiers the module returns RV(nodes).
    type: list
    elements: raw
  allow_missing:
    description:
      - List identifiers that match no Node in RV(missing), and do not fail for them.
      - One that matches several Nodes, or the Node of another instance, still fails the task.
    type: bool
    default: false
  kubeconfig:
    description: The kubeconfig file. Without it kubectl reads E(KUBECONFIG) or C(~/.kube/config).
    type: path
  context:
    description: The kubeconfig's context, if not its current one.
    type: str
  kubectl:
    description: The kubectl program.
    type: path
    default: kubectl
"""

EXAMPLES = r"""
- name: Find three Nodes
  nodename.kube.node_info:
    kubeconfig: /etc/kubernetes/admin.conf
    identifiers:
      - i-0aaaa1111bbbb2222
      - ip-10-0-0-6
      - instance_id: i-0cccc3333dddd4444
        addresses: [10.0.0.7]
  register: found

- name: Show their names
  ansible.builtin.debug:
    msg: "{{ found.matches | map(attribute='name') | list }}"
"""

RETURN = r"""
matches:
  description: One entry for each identifier that matched, in the order given.
  returned: success
  type: list
  elements: dict
  contains:
    identifier:
      description: The identifier, as given.
      type: raw
    name:
      description: The Node's name.
      type: str
    matched_by:
      description: The first rung with a hit.
      type: str
      choices: [provider_id, instance_id, name, address, alias, prefix, short_name]
    hostname_label:
      description: The Node's C(kubernetes.io/hostname) label, or null.
      type: str
missing:
  description: The identifiers that match no Node. Empty unless O(allow_missing=true).
  returned: success
  type: list
  elements: raw
failures:
  description: Every C(identifier) that failed, with its C(msg). The task's own message holds the first 20.
  returned: when an identifier fails the task
  type: list
  elements: dict
nodes:
  description: A digest of each Node.
  returned: when there are no identifiers
  type: list
  elements: dict
  sample:
    - name: ip-10-0-0-5.eu-west-1.compute.internal
      provider_id: aws:///eu-west-1a/i-0aaaa1111bbbb2222
      instance_id: i-0aaaa1111bbbb2222
      hostname_label: ip-10-0-0-5.eu-west-1.compute.internal
      addresses: [10.0.0.5]
      aliases: [ip-10-0-0-5.eu-west-1.compute.internal]
      ready: true
      ready_message: kubelet is posting ready status
      unschedulable: false
      kubelet_version: v1.34.3
      runtime_version: containerd://2.1.4
      machine_id: ec2f0a1b2c3d4e5f60718293a4b5c6d7
      control_plane: false
      fargate: false
      cordoned_by: ""
      upgrading_to: ""
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.errors import NodenameError
from ..module_utils._kube.kubectl import Kubectl
from ..module_utils._kube.match import NodeIndex, NoMatch

FAILURES_IN_MESSAGE = 20
INTERNAL = ("uid", "since", "platform", "zone", "external")


def match_all(index: NodeIndex, identifiers: list[object], allow_missing: bool) -> dict[str, list[Any]]:
    result: dict[str, list[Any]] = {"matches": [], "missing": [], "failures": []}
    for identifier in identifiers:
        try:
            result["matches"].append({"identifier": identifier, **index.match(identifier)})
        except NodenameError as error:
            if allow_missing and isinstance(error, NoMatch):
                result["missing"].append(identifier)
            else:
                result["failures"].append({"identifier": identifier, "msg": str(error)})
    return result


def failure_message(failures: list[dict[str, Any]]) -> str:
    lines = [failure["msg"] for failure in failures[:FAILURES_IN_MESSAGE]]
    if len(failures) > len(lines):
        lines.append(f"{len(failures) - len(lines)} more are listed under failures.")
    return "\n".join(lines)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "identifiers": {"type": "list", "elements": "raw"},
            "allow_missing": {"type": "bool", "default": False},
            "kubeconfig": {"type": "path"},
            "context": {"type": "str"},
            "kubectl": {"type": "path", "default": "kubectl"},
        },
        supports_check_mode=True,
    )
    params = module.params
    try:
        with Kubectl(params["kubectl"], params["kubeconfig"], params["context"]) as kubectl:
            nodes = kubectl.nodes()
        result = match_all(NodeIndex(nodes), params["identifiers"] or [], params["allow_missing"])
    except NodenameError as error:
        module.fail_json(msg=str(error))
    failures = result.pop("failures")
    if failures:
        module.fail_json(msg=failure_message(failures), failures=failures)
    if not params["identifiers"]:
        result["nodes"] = [{key: value for key, value in node.items() if key not in INTERNAL} for node in nodes]
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()
