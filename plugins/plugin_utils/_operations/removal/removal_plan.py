"""What a run is going to take out of the cluster."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Iterable, Mapping, TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._kube.evidence import weigh
from ....module_utils._kube.nodes import Node
from ....module_utils._kubeadm.etcd import MemberQuery
from ..._engine.context import Context
from ..._engine.variables import INSPECTED, Variable
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._naming.ownership import State, machine_of, ownership


class PlannedRemoval(TypedDict, total=False):
    """A `Removal` as JSON text, and the switches for its tasks. `more` is for the workflow's own steps."""

    removal: str
    via: str
    etcd_via: str
    dead: bool
    dead_members: bool
    members: bool
    more: dict[str, str]


REMOVAL = Variable("__remove_plan", PlannedRemoval)


@dataclass
class Removal:
    """The mappings are by the name of a Node. `etcd_host` is a control plane that stays."""

    route: str | None
    etcd_host: str = ""
    # Whether a Node that turns out to be alive fails the run, or is merely kept.
    strict: bool = True
    dead: list[Node] = field(default_factory=list)
    # Whether the user vouches for the dead, in place of a proof.
    assumed: bool = False
    dead_members: dict[str, MemberQuery] = field(default_factory=dict)
    # By the inventory name of a new host: members without a Node that may be at its address, and whether they may go.
    stray_members: dict[str, MemberQuery] = field(default_factory=dict)
    may_remove_strays: bool = False
    live: list[Node] = field(default_factory=list)
    live_members: dict[str, MemberQuery] = field(default_factory=dict)

    def result(self, context: Context) -> PlannedRemoval:
        """The switches are for the role's tasks."""
        return {
            "removal": json.dumps(asdict(self)),
            "via": self.route or context.name,
            "etcd_via": self.etcd_host or context.name,
            "dead": bool(self.dead),
            "dead_members": bool(self.dead_members or self.stray_members),
            "members": bool(self.dead_members or self.stray_members or self.live_members),
        }


def removal_of(context: Context) -> Removal:
    return Removal(**json.loads(context.read(REMOVAL)["removal"]))


def inspected_hosts(context: Context, names: Iterable[str]) -> dict[str, Host]:
    """Those that the play before this one has read, or has tried to."""
    results = {name: context.read(INSPECTED, name) for name in names}
    return {name: Host.loads(result["host"]) for name, result in results.items() if "host" in result}


def staying_control_plane(hosts: Mapping[str, Host], cluster: Cluster, leaving: Iterable[Node]) -> str:
    """An inventory host that is evidently a working control plane of this very cluster, or ""."""
    gone = {node["name"] for node in leaving}
    for host in [host for host in hosts.values() if host.control_plane and not (host.error or host.settings.sandbox)]:
        try:
            owned = ownership(host, cluster)
        except NodenameError:  # another may do
            continue
        node = owned.node if owned.state is State.OWNS and not host.pending else None
        if node and node["ready"] and node["name"] not in gone and weigh(node, machine_of(host)).ours:
            return host.name
    return ""
