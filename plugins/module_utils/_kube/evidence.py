"""What speaks for and against one Node being one machine's. The host repeats this just before it joins."""

from __future__ import annotations

import ipaddress
from typing import Iterable, NamedTuple, Sequence

from .._core.errors import NodenameError, shown
from .nodes import Node


class Machine(NamedTuple):
    """`names` are those in its certificate and its kubelet's flags."""

    instance_id: str | None = None
    addresses: Sequence[str] = ()
    machine_id: str = ""
    names: Sequence[str] = ()


class Verdict(NamedTuple):
    """`ours` is None where nothing decides."""

    ours: bool | None
    reason: str = ""


def _parsed(addresses: Iterable[str]) -> set[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    found = set()
    for address in addresses:
        try:
            found.add(ipaddress.ip_address(address))
        except ValueError:  # a Node may report any text
            continue
    return found


def _listed(addresses: Iterable[object]) -> str:
    return ", ".join(sorted(map(str, addresses))[:4])


def weigh(node: Node, machine: Machine) -> Verdict:
    """Images copy certificates, flags and machine ids. They copy neither an instance id nor an address."""
    if node["instance_id"] and machine.instance_id:
        if node["instance_id"] == machine.instance_id:
            return Verdict(True, f"its providerID names this host's instance, {machine.instance_id}")
        return Verdict(False, f"its providerID names {node['instance_id']}, and this host is {machine.instance_id}")
    theirs, own = _parsed(node["addresses"]), _parsed(machine.addresses)
    same_id = node["machine_id"] == machine.machine_id if node["machine_id"] and machine.machine_id else None
    if theirs & own:
        if node["name"] in machine.names or same_id:
            return Verdict(True, f"it has this host's address {_listed(theirs & own)}")
        return Verdict(None)
    if {each.version for each in theirs} & {each.version for each in own}:
        state = "is Ready at" if node["ready"] else "was last seen at"
        return Verdict(False, f"it {state} {_listed(theirs)}, and this host has {_listed(own)}")
    if same_id is False:
        return Verdict(False, f"its machine id is {node['machine_id']}, and this host's is {machine.machine_id}")
    return Verdict(None)


def taken(node: Node, verdict: Verdict, may_replace: bool = False) -> str:
    """Why a host may not have a Node's name. Deleting a Ready Node would harm its machine."""
    other = (
        ", or let install replace it with nodename_replace_dead=true" if may_replace else " where you have a kubeconfig"
    )
    remedy = (
        f"If that machine is gone, run nodename.kube.remove with nodename_targets={node['name']}{other}; "
        "else pin another kube_node_name."
    )
    return (
        f"the name {shown(node['name'])} belongs to the Node of {node['instance_id'] or 'another machine'}: "
        f"{verdict.reason or 'nothing ties it to this host'}. "
        f"{'That Node is Ready, so leave it alone and pin another kube_node_name.' if node['ready'] else remedy}"
    )


def require_joinable(node: Node, machine: Machine, proven: bool) -> None:
    """`proven` says that the run has made the Node, or has seen that it is the host's."""
    verdict = weigh(node, machine)
    if verdict.ours is False or not (verdict.ours or proven):
        raise NodenameError(taken(node, verdict))
