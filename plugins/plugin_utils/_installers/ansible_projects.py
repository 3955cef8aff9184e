"""The Ansible projects that deploy k3s and RKE2: their groups, and the variables in which they take a node name."""

from __future__ import annotations

import contextlib
import re
from typing import Mapping, Sequence

from ...module_utils._core import command_line
from ...module_utils._core.errors import NodenameError
from .._edit import yaml_files
from .._model.inventory import K3S_ANSIBLE, LABLABS_RKE2, Grouping, Variables, grouping_of
from .k3s import K3s
from .rke2 import Rke2

_NAME = "node-name"
_WITH_ID = re.compile(r"""with-node-id(?!["']?[:=]\s*["']?(?i:false|no)\b)""")


class AnsibleProject:
    """For one host. `variables` are the inventory's alone, since a role's default is not the user's choice."""

    layout = ""

    def __init__(self, grouping: Grouping, variables: Variables, server: bool) -> None:
        self.grouping, self.variables, self.server = grouping, variables, server

    @property
    def sources(self) -> tuple[str, ...]:
        """The variables that can hold the program's settings."""
        raise NotImplementedError

    @property
    def certain(self) -> bool:
        """Whether the inventory is this project's, and has not just chosen the same names for its groups."""
        return True

    def given_names(self) -> dict[str, object]:
        raise NotImplementedError

    def naming(self, name: str) -> dict[str, object]:
        """The variables that make the project use this name, with all else that the user has in them."""
        raise NotImplementedError

    def warnings(self) -> list[str]:
        """For a host whose name is not the inventory's."""
        return []

    @property
    def adds_id(self) -> bool:
        """If so, a name in the variables is only the start of the node name."""
        return any(_WITH_ID.search(str(self.variables.first(source))) for source in self.sources)

    def pins(self) -> dict[str, object]:
        return {} if self.adds_id else {source: name for source, name in self.given_names().items() if name}

    def unknown(self) -> list[str]:
        """The variables that cannot be evaluated yet, as they need facts for example."""
        found = []
        for source in self.sources:
            try:
                self.variables.get(source)
            except NodenameError:
                found.append(source)
        return found


class K3sAnsible(AnsibleProject):
    """It has no variable for the name. Its service's environment is the place that disturbs the user's own least."""

    layout = K3s.name
    _ENVIRONMENT, _PREFIX = "extra_service_envs", "K3S_NODE_NAME="

    @property
    def sources(self) -> tuple[str, ...]:
        role = "server" if self.server else "agent"
        return f"extra_{role}_args", f"{role}_config_yaml", self._ENVIRONMENT

    def given_names(self) -> dict[str, object]:
        """Only the strongest counts."""
        args, config, lines = map(self.variables.first, self.sources)
        with contextlib.suppress(NodenameError):  # k3s-ansible fails on it too
            config = yaml_files.document(config, self.sources[1]) if isinstance(config, str) else config
        assigned = [str(line) for line in (lines if isinstance(lines, list) else []) if self._assigns(line)]
        names = (
            "".join(command_line.values(command_line.split(str(args or "")), _NAME)[-1:]),
            yaml_files.dig(config, _NAME),
            "".join(assigned[-1:]).partition("=")[2].strip("\"' "),
        )
        return dict([(source, name) for source, name in zip(self.sources, names) if name][:1])

    def _assigns(self, line: object) -> bool:
        return str(line).strip().startswith(self._PREFIX)

    def naming(self, name: str) -> dict[str, object]:
        lines = self.variables.get(self._ENVIRONMENT) or []
        if not isinstance(lines, list):
            raise NodenameError(f"{self._ENVIRONMENT} is not a list. Give it one NAME=VALUE in each item.")
        return {self._ENVIRONMENT: [*(line for line in lines if not self._assigns(line)), self._PREFIX + name]}


class Rke2Roles(AnsibleProject):
    """lablabs.rke2 and rke2-ansible. The first is often given the groups of the second, so both are served."""

    layout = Rke2.name
    _VARIABLE = "rke2_node_name"
    _CONFIGS = ("host_rke2_config", "group_rke2_config", "cluster_rke2_config")
    _TELLING = ("rke2_version", "rke2_token", "rke2_type", "rke2_ha_mode", "rke2_api_ip", "rke2_cni", _VARIABLE)

    @property
    def sources(self) -> tuple[str, ...]:
        return self._VARIABLE, *self._CONFIGS, "rke2_server_options" if self.server else "rke2_agent_options"

    @property
    def certain(self) -> bool:
        chosen = str(self.variables.first("nodename_layout")).strip().lower() == self.layout
        return self.grouping != LABLABS_RKE2 or chosen or any(name in self.variables for name in self._TELLING)

    def given_names(self) -> dict[str, object]:
        configured = [(source, yaml_files.dig(self.variables.first(source), _NAME)) for source in self._CONFIGS]
        return {self._VARIABLE: self.variables.first(self._VARIABLE), **dict([c for c in configured if c[1]][:1])}

    def naming(self, name: str) -> dict[str, object]:
        self.variables.get(self._VARIABLE)  # a name that is not known yet must not be replaced
        config = self.variables.get(self._CONFIGS[0]) or {}
        if not isinstance(config, dict):
            raise NodenameError(f"{self._CONFIGS[0]} is not a mapping. Give it RKE2's settings by name.")
        return {self._VARIABLE: name, self._CONFIGS[0]: {**config, _NAME: name}}

    def warnings(self) -> list[str]:
        restores = self.variables.first("rke2_etcd_snapshot_file", "rke2_etcd_snapshot_s3_options")
        text = (
            "when lablabs.rke2 restores etcd, it deletes every Node that is not named as in the inventory. "
            "Restart RKE2 on those hosts afterwards, or use nodename_strategy: inventory."
        )
        return [text] if restores else []


def project_of(groups: Mapping[str, Sequence[str]], host: str, inventory: Variables) -> AnsibleProject | None:
    grouping = grouping_of(groups)
    if not grouping or host not in groups[grouping.parent]:
        return None
    server, agent = (host in groups.get(group, ()) for group in (grouping.servers, grouping.agents))
    kind = K3sAnsible if grouping == K3S_ANSIBLE else Rke2Roles
    return kind(grouping, inventory, server) if server or agent else None
