"""The acts on a dead Node. Its death is proven anew before each."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence

from ....module_utils._core.errors import shown
from ....module_utils._kube import cluster_read, removal
from ....module_utils._kube.nodes import Node
from ..._engine.calls import ClusterCalls
from ..._model.settings import Settings
from . import proof, rules
from .nodes import refuse


@dataclass
class DeadNodes:
    """The guard for some Nodes that a plan has found dead. It lifts our taint from any that turns out not to be.

    `kept` collects the reason for each of those, by name.
    """

    api: ClusterCalls
    settings: Settings
    assumed: bool = False
    kept: dict[str, str] = field(default_factory=dict)

    def still_dead(self, planned: Sequence[Node]) -> list[Node]:
        """Without those that are gone."""
        if not planned:
            return []
        cluster = self.api(cluster_read.read, ["leases"])["cluster"]
        refuse(*cluster["errors"].values())
        now: dict[str, Node] = {node["name"]: node for node in cluster["nodes"]}
        suspects: list[Node] = []
        for node in [node for node in planned if node["name"] in now]:
            if (node["uid"], node["provider_id"]) != (now[node["name"]]["uid"], now[node["name"]]["provider_id"]):
                self.kept[node["name"]] = f"The Node {shown(node['name'])} is no longer the one that was checked."
            else:  # The plan may have inferred its instance.
                suspects.append({**now[node["name"]], "instance_id": node["instance_id"]})
        if not suspects:
            return []
        verdicts, _ = proof.judge(suspects, now.values(), cluster["parts"]["leases"], self.settings, self.assumed)
        control_planes = [node for node in now.values() if node["control_plane"]]
        for node in suspects:
            verdict = verdicts[node["name"]]
            last = node["control_plane"] and rules.last_control_plane(control_planes, [node["name"]])
            if last or not verdict.dead:
                why = f"{last}" if verdict.dead else f"{verdict.reason}."
                self.kept[node["name"]] = f"The Node {shown(node['name'])} stays after all: {why}"
        return self._without_kept(suspects)

    def fence(self, planned: Sequence[Node]) -> tuple[list[Node], bool]:
        """Returns the Nodes that are out of service now, and whether any was not before."""
        nodes = self.still_dead(planned)
        answer = self.api(removal.fence, nodes) if nodes else {"kept": {}, "done": []}
        self.kept.update(answer["kept"])
        return self._without_kept(nodes), bool(answer["done"])

    def delete(self, planned: Sequence[Node]) -> list[str]:
        """Returns the names of the Nodes that it has deleted."""
        nodes = self.still_dead(planned)
        answer = self.api(removal.delete, nodes, dead=True) if nodes else {"kept": {}, "done": []}
        self.kept.update(answer["kept"])
        self._without_kept(nodes)
        refuse(" ".join(answer.get("stuck", [])))
        return list(answer["done"])

    def _without_kept(self, nodes: Sequence[Node]) -> list[Node]:
        if kept := [node for node in nodes if node["name"] in self.kept]:
            self.api(removal.unfence, kept)
        return [node for node in nodes if node["name"] not in self.kept]


def remove_if_dead(api: ClusterCalls, settings: Settings, nodes: Sequence[Node]) -> tuple[list[str], dict[str, str]]:
    """For workers. Returns the names of the Nodes that it has deleted, and why each of the others stays."""
    dead_nodes = DeadNodes(api, settings)
    fenced, _ = dead_nodes.fence(nodes)
    return dead_nodes.delete(fenced), dead_nodes.kept
