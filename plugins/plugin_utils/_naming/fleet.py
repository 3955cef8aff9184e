"""Decide the names of a whole play, and check them against each other and against the live Nodes."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Iterator, Mapping, Optional, Sequence

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.provider_id import parse_provider_id, provider_id
from ...module_utils._core.text import capped, listed, sentences
from ...module_utils._kube.nodes import Node
from .._installers.registry import known_layout
from .._model.cluster import Cluster
from .._model.decision import Decision, Plan
from .._model.host import Host
from . import precedence
from .ownership import Ownership, State, ownership, require_own
from .unfinished import is_renaming, rename_is_intact

_DNS_SERVERS_USED = 3

# By host: its name and instance id.
Claims = Mapping[str, Sequence[Optional[str]]]


@dataclass
class Fleet:
    """`control_planes` are those of the whole inventory, in its order."""

    hosts: dict[str, Host]
    cluster: Cluster
    control_planes: list[str]
    decisions: dict[str, Decision] = field(default_factory=dict)
    plans: dict[str, Plan] = field(default_factory=dict)
    problems: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    # The hosts that the run goes on without, and why. It fails at its end if some of them were `missed`.
    left_out: dict[str, str] = field(default_factory=dict)
    missed: list[str] = field(default_factory=list)
    # What the later plays go by: the batch sizes that are set, and the hosts that are `changing`.
    batches: dict[str, list[str]] = field(default_factory=dict)
    # Plans that are no single host's, as JSON text.
    shared: dict[str, str] = field(default_factory=dict)

    @contextlib.contextmanager
    def about(self, host: str) -> Iterator[None]:
        """Collect a host's error, so that one run reports those of all hosts."""
        try:
            yield
        except NodenameError as error:
            self.report(host, str(error))

    def report(self, host: str, problem: str) -> None:
        self.problems.setdefault(" ".join(problem.split()), []).append(host)

    @contextlib.contextmanager
    def ruling_out(self, host: str) -> Iterator[None]:
        """As `about`, but a host with an error loses its decision, so that nothing builds on half a plan."""
        with self.about(host):
            try:
                yield
            except NodenameError:
                del self.decisions[host]
                raise

    def leave_out(self, host: str, why: str) -> None:
        self.left_out[host] = why
        del self.hosts[host]

    def note(self, host: str, text: str) -> None:
        self.notes.setdefault(text, []).append(host)

    def decided(self) -> list[tuple[Host, Decision]]:
        return [(self.hosts[name], decision) for name, decision in self.decisions.items()]

    def claims(self) -> Claims:
        return {name: [decision.name, decision.instance_id] for name, decision in self.decisions.items()}

    def stop_on_problems(self) -> None:
        lines = sentences(self.problems)
        if lines:
            raise NodenameError(" ".join([*capped(lines, "problem"), "Nothing was changed."]))


def duplicates(claims: Claims) -> Iterator[tuple[str, list[str], str, str]]:
    """The code, hosts, problem and remedy of each name or instance id that several hosts share."""
    kinds = (
        ("duplicate_name", "name", "Pin different names with kube_node_name, or choose another nodename_strategy."),
        ("duplicate_instance_id", "instance id", "List each machine once in the inventory."),
    )
    for position, (code, what, remedy) in enumerate(kinds):
        holders: dict[str, list[str]] = {}
        for host, claim in claims.items():
            if value := claim[position]:
                holders.setdefault(value, []).append(host)
        for value, hosts in holders.items():
            if len(hosts) > 1:
                yield code, hosts, f"duplicate {what} {shown(value)}, shared by {listed(hosts)}", remedy


def _check_name_is_free(host: Host, name: str, owned: Ownership, cluster: Cluster) -> None:
    """A host that has not joined needs proof that a Node of its name is its own, and may have no other."""
    node = cluster.node(name)
    if node and owned.state is not State.OWNS:
        require_own(host, node, proof=not host.unreachable)
    others = [each["name"] for each in cluster.by_instance.get(host.instance_id, []) if each["name"] != name]
    others += [owned.node["name"]] if owned.node and owned.node["name"] != name else []
    if others and not host.joined:
        raise NodenameError(
            f"it would be named {shown(name)}, but {host.instance_id or 'it'} already has the Node {shown(others[0])}. "
            f"Pin that name with kube_node_name, or run `kubectl delete node {others[0]}`."
        )


def decision_for(host: Host, cluster: Cluster, naming: precedence.Naming) -> Decision:
    layout = None if host.unreachable else known_layout(host)
    if layout and not layout.installer.is_ec2_node(host, layout.service):
        return Decision(naming.name, naming.source, route=cluster.route)
    ec2, node = host.ec2 if host.unreachable else host.require_ec2(), cluster.node(naming.name)
    decision = Decision(naming.name, naming.source, ec2.get("provider_id") or "", host.instance_id, cluster.route)
    decision.lacks_provider_id = cluster.live and not (node and node["provider_id"])
    return decision


def _provider_id_of(node: Node | None) -> str:
    """Built anew from its parts, since it becomes a flag."""
    if not node or not node["instance_id"]:
        return ""
    zone = parse_provider_id(node["provider_id"])["zone"]
    return provider_id(zone, node["instance_id"]) if zone else ""


def require_readable(host: Host) -> None:
    if host.error:
        remedy = " Bring it back, or leave it out with --limit." if host.unreachable else ""
        raise NodenameError(host.error + remedy)


def _decide_host(fleet: Fleet, host: Host, allow_unreachable: bool) -> Decision:
    owned = ownership(host, fleet.cluster)
    if host.unreachable and allow_unreachable:
        naming = precedence.decide_unreachable(host, fleet.cluster)
        fleet.note(host.name, f"unreachable, so its name {shown(naming.name)} comes from what the inventory knows.")
    else:
        require_readable(host)
        if is_renaming(host, fleet.cluster):
            raise NodenameError(
                f"a rename is unfinished. Run `ansible-playbook nodename.kube.rename -e nodename_hosts={host.name}`."
                + (" To call it off, uncordon its Node." if rename_is_intact(host, fleet.cluster) else "")
            )
        naming = precedence.decide(host, owned)
    _check_name_is_free(host, naming.name, owned, fleet.cluster)
    decision = decision_for(host, fleet.cluster, naming)
    if host.unreachable and not decision.provider_id:
        decision.provider_id = _provider_id_of(fleet.cluster.node(naming.name))
    return decision


def check_settings(fleet: Fleet, host: Host) -> None:
    """The settings that shape every host's name and flags, whether or not this host comes to use them."""
    settings = host.settings
    _ = settings.named_strategy, settings.cloud_provider, settings.kube_proxy
    if len(settings.cluster_dns) > _DNS_SERVERS_USED:
        unused = ", ".join(settings.cluster_dns[_DNS_SERVERS_USED:])
        fleet.note(host.name, f"pods get only the first three cluster DNS servers, so they never ask {unused}.")
    for variable in [variable for variable, pin in host.pins.items() if isinstance(pin, int)]:
        fleet.note(host.name, f"{variable} was read as a number, which loses leading zeros. Put it in quotes.")


def check_duplicates(fleet: Fleet, others: Claims) -> None:
    for _, hosts, problem, remedy in duplicates({**others, **fleet.claims()}):
        for host in filter(fleet.hosts.__contains__, hosts):
            with fleet.about(host):
                raise NodenameError(f"{problem}. {remedy}")


def decide_names(fleet: Fleet, others: Claims, allow_unreachable: bool = False) -> None:
    """`others` are the claims of hosts outside this batch."""
    for host in fleet.hosts.values():
        with fleet.about(host.name):
            decision = _decide_host(fleet, host, allow_unreachable)
            check_settings(fleet, host)
            fleet.decisions[host.name] = decision
    check_duplicates(fleet, others)


def check_nodes_exist(fleet: Fleet, fatal: bool) -> None:
    """A joined host without its Node is one whose drain another tool would skip."""
    cluster = fleet.cluster
    for host, decision in fleet.decided():
        with fleet.about(host.name):
            if host.unreachable or not host.fully_joined or not host.settings.check_nodes:
                continue
            if cluster.failures and not cluster.live:
                raise NodenameError(f"{cluster.silence} To go on without the check, set nodename_check_nodes=false.")
            if not cluster.live:
                if not host.settings.sandbox:
                    fleet.note(host.name, f"not checked against the live Nodes. {cluster.silence}")
            elif not cluster.node(decision.name):
                text = f"it is registered as {shown(decision.name)}, but the cluster has no such Node."
                if fatal:
                    raise NodenameError(
                        f"{text} Restart its kubelet, or reset the host; to go on, set nodename_check_nodes=false."
                    )
                fleet.note(host.name, f"{text} Its kubelet registers one when it starts under that name.")
