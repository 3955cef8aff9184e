"""Whose Node is it? Every playbook that acts on a host's Node asks `ownership`."""

from __future__ import annotations

import contextlib
import enum
from typing import NamedTuple

from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.provider_id import parse_provider_id
from ...module_utils._kube.evidence import Machine, taken, weigh
from ...module_utils._kube.nodes import Node
from .._installers.registry import known_layout
from .._model.cluster import Cluster
from .._model.host import Host
from .identity import OS_HOSTNAME


class State(enum.Enum):
    NOT_JOINED = "not joined"
    OWNS = "owns this Node"
    NODE_MISSING = "joined, but the cluster has no Node for it"
    NOT_ASKED = "joined, but the cluster could not be asked"
    CONFLICT = "in conflict"


class HeldName(NamedTuple):
    """A name that the host goes by, and what says so."""

    name: str
    origin: str


class Ownership(NamedTuple):
    """`node` is the host's own, or in a conflict the one in dispute. A host that has left may still have its Node."""

    state: State
    claim: HeldName | None = None
    node: Node | None = None
    problem: str = ""
    remedy: str = ""

    def agreed(self) -> Ownership:
        """Itself, unless the evidence conflicts."""
        if self.state is State.CONFLICT:
            raise NodenameError(f"{self.problem} {self.remedy}")
        return self


def _flag(host: Host, name: str) -> list[HeldName]:
    """The running kubelet's value, then the next start's."""
    if not host.snapshot:
        return []
    process, given = host.snapshot["process"], known_layout(host).service.last(name)
    running = [HeldName(value, f"process {process['pid']}") for value in process["flags"][name][-1:]] if process else []
    found = [*running, *([HeldName(given.value, given.file)] if given else [])]
    return [HeldName(claim.name.strip().lower(), claim.origin) for claim in found if claim.name.strip()]


def _claims(host: Host) -> list[HeldName]:
    """Strongest first. A kubelet without the flag goes by the hostname."""
    held = [HeldName(host.registered, f"its certificate ({host.certificate_file})")] if host.registered else []
    flags = [HeldName(claim.name, f"its kubelet's flags ({claim.origin})") for claim in _flag(host, OVERRIDE)]
    return [
        *held,
        *(flags or ([HeldName(host.hostname.lower(), OS_HOSTNAME)] if host.hostname and host.joined else [])),
    ]


def machine_of(host: Host) -> Machine:
    return Machine(host.instance_id, host.addresses, host.machine_id, [claim.name for claim in _claims(host)])


def _own_nodes(machine: Machine, cluster: Cluster) -> list[Node]:
    """Those that a providerID ties to the machine come first."""
    near = [node for address in machine.addresses for node in cluster.by_address.get(address, [])]
    found = {node["name"]: node for node in (*cluster.by_instance.get(machine.instance_id, []), *near)}
    return [node for node in found.values() if weigh(node, machine).ours]


def _conflict(claim: HeldName, node: Node | None, against: str, remedy: str) -> Ownership:
    problem = f"it goes by the name {shown(claim.name)}, from {claim.origin}, but {against}."
    return Ownership(State.CONFLICT, claim, node, problem, remedy)


def _reset_copy(host: Host) -> str:
    reset = known_layout(host).installer.reset_of_copy(host)
    return f"If this host was made from an image of that machine, {reset}, and join it under a name of its own."


def _anothers(host: Host, claim: HeldName, node: Node, reason: str) -> Ownership:
    remedy = f"Leave that Node alone. {_reset_copy(host)}"
    if not node["ready"]:
        remedy = (
            f"{_reset_copy(host)} If this host is that machine, at a new address or on a new instance, restart its "
            "kubelet; a Node with the providerID of an instance that is terminated has to be deleted first."
        )
    return _conflict(claim, node, f"the Node of that name is another machine's: {reason}", remedy)


def _two_names(claim: HeldName, node: Node, machine: Machine) -> Ownership:
    remedy = (
        f"Keep that Node. Give the kubelet a client certificate for system:node:{node['name']} and that name in its "
        f"flags, or reset the host and join it again with kube_node_name: {node['name']}."
    )
    return _conflict(claim, node, f"its Node is {shown(node['name'])}: {weigh(node, machine).reason}", remedy)


def _copied_provider_id(host: Host, claim: HeldName) -> Ownership | None:
    """Without a Node to compare with, the providerID that came with the certificate still tells of a copy."""
    for flag in _flag(host, "provider-id") if host.registered and host.instance_id else []:
        with contextlib.suppress(NodenameError):
            other = parse_provider_id(flag.name)["instance_id"]
            if other not in (None, host.instance_id):
                against = f"its kubelet has the providerID of {other} ({flag.origin}), and it is {host.instance_id}"
                remedy = f"{_reset_copy(host)} If that instance is gone, remove the flag."
                return _conflict(claim, None, against, remedy)
    return None


def _against_nodes(host: Host, claim: HeldName | None, cluster: Cluster) -> Ownership | None:
    machine = machine_of(host)
    own, named = _own_nodes(machine, cluster), cluster.node(claim.name if claim else None)
    if claim and named:
        verdict = weigh(named, machine)
        if verdict.ours is False:
            return _anothers(host, claim, named, verdict.reason)
        # Only a providerID outweighs a name and an address that agree.
        rivals = [node for node in own if node is not named and (node["instance_id"] or not verdict.ours)]
        if rivals and not (verdict.ours and named["instance_id"]):
            return _two_names(claim, rivals[0], machine)
        return Ownership(State.OWNS, claim, named)
    if len(own) == 1 and own[0]["instance_id"] and host.instance_id and not host.registered:
        return Ownership(State.OWNS, HeldName(own[0]["name"], "the Node with its providerID"), own[0])
    return _two_names(claim, own[0], machine) if own and claim else None


def ownership(host: Host, cluster: Cluster) -> Ownership:
    """Weighs all the evidence: providerIDs, the certificate, the kubelet's flags, addresses and the machine id."""
    if not host.joined:
        return Ownership(State.NOT_JOINED, node=next(iter(_own_nodes(machine_of(host), cluster)), None))
    claim = next(iter(_claims(host)), None)
    return (
        _against_nodes(host, claim, cluster)
        or (_copied_provider_id(host, claim) if claim else None)
        or Ownership(State.NODE_MISSING if cluster.live else State.NOT_ASKED, claim)
    )


def require_own(host: Host, node: Node, proof: bool) -> None:
    """For a Node that the host is tied to by a pin, a strategy or a match. With `proof`, doubt is a refusal too."""
    verdict = weigh(node, machine_of(host))
    if verdict.ours is False or (proof and not verdict.ours):
        raise NodenameError(taken(node, verdict, may_replace=True))
