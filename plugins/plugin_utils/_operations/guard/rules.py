"""The guard's verdicts. Each is "" or the reason for a refusal, and rests on a fresh reading alone. There is no I/O."""

from __future__ import annotations

from typing import Collection, NamedTuple, Sequence
from urllib.parse import urlsplit

from ....module_utils._core.errors import shown
from ....module_utils._core.provider_id import parse_provider_id
from ....module_utils._kube.evidence import Machine, weigh
from ....module_utils._kube.nodes import OPERATOR, Node
from ....module_utils._kubeadm.etcd import Member, named
from ..._model.host import Host
from ..._naming.ownership import machine_of

# These cordons announce no work that stops a control plane. Any other does, even one that we do not know.
_HARMLESS = (OPERATOR, "drain", "rebalance", "scheduled-change")


class Subject(NamedTuple):
    """The Node that a run means: the object with this `uid`, or else the one of this name that is the `machine`'s.

    A kubelet takes over a Node of its name that has no providerID. Only the `machine_id` in it then changes.
    """

    name: str
    uid: str = ""
    machine: Machine | None = None
    machine_id: str = ""


def other_node(subject: Subject, node: Node) -> str:
    if subject.uid not in ("", node["uid"]) or subject.machine_id not in ("", node["machine_id"]):
        return f"the Node {shown(subject.name)} is no longer the one that was checked. Run again."
    verdict = weigh(node, subject.machine) if subject.machine else None
    if verdict and verdict.ours is False:
        return f"the Node {shown(subject.name)} is another machine's: {verdict.reason}. Run nodename.kube.audit."
    return ""


def misnamed(host: Host) -> str:
    """Why the machine that answers for an inventory host is not the instance that the inventory names."""
    named_id, own_id = host.known.get("instance_id"), (host.snapshot.get("ec2") or {}).get("instance_id")
    address, held = host.known.get("ec2", {}).get("private_ipv4"), host.snapshot.get("addresses")
    if not named_id or host.error or named_id == own_id:
        return ""
    if own_id:
        against = f"its address answers as {own_id}"
    elif (state := host.known.get("state", "running")) not in ("pending", "running"):
        against = f"that is {state}, so another machine answers at its address"
    elif address and held and address not in held:
        against = f"that has {address}, and the machine that answers does not"
    else:
        return ""
    return (
        f"the inventory says that {host.name} is {named_id}, but {against}. "
        "Correct the inventory, or give the id of the instance that you mean as the target."
    )


def not_its_machine(node: Node, host: Host) -> str:
    """Why a host may not be reset for a Node. An instance id that only the inventory gives proves nothing."""
    machine = machine_of(host)
    verdicts = [weigh(node, machine)]
    if not (node["instance_id"] and host.snapshot.get("ec2")):
        verdicts.append(weigh(node, machine._replace(instance_id=None)))
        if node["machine_id"] and machine.machine_id and node["machine_id"] != machine.machine_id:
            return f"the Node {shown(node['name'])} has another machine id than {host.name}. Run nodename.kube.audit."
    for verdict in [verdict for verdict in verdicts if not verdict.ours]:
        reason = verdict.reason or "nothing ties the two together"
        return f"the Node {shown(node['name'])} is not {host.name}'s: {reason}. Run nodename.kube.audit."
    return ""


def other_machine(planned: Machine, host: Host) -> str:
    """An address can pass to another machine between a plan and its act."""
    if (planned.instance_id, planned.machine_id) == (host.instance_id, host.machine_id):
        return ""
    return (
        f"{host.name} no longer answers as the machine that was checked "
        f"({planned.instance_id or planned.machine_id}), but as {host.instance_id or host.machine_id}. "
        "Correct the inventory."
    )


def replaced(host: Host) -> str:
    """A host's turn can come hours after the checks, and it then reads the host anew."""
    if host.error or not host.earlier_machine:
        return ""
    instance_id, machine_id = host.earlier_machine
    return other_machine(Machine(instance_id or None, machine_id=machine_id), host)


def _why_down(node: Node) -> str:
    work = [name for name in node["reasons"] if name not in _HARMLESS] if node["unschedulable"] else []
    if work:
        return (
            f"the {work[0]} of the control plane {shown(node['name'])} has not finished, and two may not be down at "
            "once. Finish that one first or, if it was called off, uncordon its Node."
        )
    if not node["ready"]:
        return (
            f"the control plane {shown(node['name'])} is not Ready, and two may not be down at once. "
            "Repair it first, or take it out with nodename.kube.remove."
        )
    return ""


def second_control_plane(control_planes: Sequence[Node], own: Collection[str]) -> str:
    """Why the control plane with the names `own` may not go down. One that is down already may be worked on."""
    if not any(node["name"] in own and node["ready"] for node in control_planes):
        return ""
    return next(filter(None, (_why_down(node) for node in control_planes if node["name"] not in own)), "")


def last_control_plane(control_planes: Sequence[Node], own: Collection[str]) -> str:
    """Why the control plane with the names `own` may not leave the cluster."""
    if any(node["ready"] and node["name"] not in own for node in control_planes):
        return ""
    return (
        f"the cluster would lose its last control plane that is Ready, with {shown(min(own))}. Repair or add another."
    )


def quorum_at_stake(members: Sequence[Member], addresses: Collection[str]) -> str:
    """Why the etcd member at one of `addresses` may not stop for a while. One of only one or two has to."""
    voters = [member for member in members if not member.get("isLearner")]
    others = [
        member for member in voters if {urlsplit(url).hostname for url in member["peerURLs"]}.isdisjoint(addresses)
    ]
    down = [member for member in others if not member.get("healthy")]
    serves = any(member.get("healthy") for member in voters if member not in others)
    if serves and down and len(others) - len(down) <= len(voters) // 2:
        return (
            f"etcd would lose its quorum, as the member {named(down)} is not healthy. "
            "Repair that one first, or take it out with nodename.kube.remove or `etcdctl member remove`."
        )
    return ""


def last_apiserver(serving: Collection[str], own: str, control_planes: Sequence[Node]) -> str:
    """A Node stays Ready without its own API server. `serving` are the addresses of those that run."""
    if len(control_planes) > 1 and set(serving) == {own}:
        return "its API server is the only one that serves, and the API would go down with it. Repair another first."
    return ""


def no_claim(node: Node | None, name: str, host: Host) -> str:
    """Why a host may not have a certificate for a Node's name."""
    if not node:
        return (
            f"the cluster has no Node {shown(name)} that shows the name to be this host's. Reset it, and join it again."
        )
    return not_its_machine(node, host)


def copied_control_plane(host: Host, provider_id: str) -> str:
    """With the API down, no Node tells. An image brings the original's `provider_id` and its API server's address."""
    address = host.apiserver_address
    named = parse_provider_id(provider_id)["instance_id"] if host.instance_id else None
    if named == host.instance_id if named else address in host.addresses:
        return ""
    return (
        f"it may be a copy of another control plane, as its files are those of {named or address}. "
        "Leave it out with --limit, and run nodename.kube.audit once the API is back."
    )
