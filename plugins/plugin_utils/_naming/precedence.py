"""Which name a host gets: its pin, else its registered name, else the strategy's. Nothing else decides a name."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.names import Ec2Names, existing_name, normalise, valid_name
from ...module_utils._core.provider_id import is_hyperpod, parse_provider_id
from .._installers.base import RequiredName
from .._installers.registry import known_layout
from .._model.cluster import Cluster
from .._model.host import Host
from .ownership import Ownership, State


class Naming(NamedTuple):
    """`source` is pinned, registered or the strategy. `origin` says it in words."""

    name: str
    source: str
    origin: str


def _valid(value: object, origin: str, check: Callable[[object], str] = valid_name) -> str:
    try:
        return check(value)
    except NodenameError as error:
        raise NodenameError(f"{origin} gives no valid name. {error}") from None


def pinned_name(pins: Mapping[str, object]) -> str | None:
    names = {variable: _valid(value, variable) for variable, value in pins.items()}
    if len(set(names.values())) > 1:
        both = " and ".join(f"{variable} is {shown(name)}" for variable, name in names.items())
        raise NodenameError(f"its pins differ: {both}. Remove one, or make them the same.")
    return next(iter(names.values()), None)


def _local_hostname(ec2: Ec2Names, domain: str) -> str | None:
    if not domain:
        return ec2["hostname"]
    wanted = normalise(domain).lstrip(".")
    if wanted not in ec2["domains"]:
        raise NodenameError(
            f"nodename_domain is {shown(domain)}, but the hostname {shown(ec2['raw'])} does not list it. "
            f"Choose among its domains ({', '.join(ec2['domains']) or 'none'}), or fix the VPC's DHCP options."
        )
    return f"{ec2['short']}.{wanted}"


def strategy_name(host: Host) -> str:
    strategy = host.settings.strategy
    if strategy == "inventory":
        return _valid(host.name, "the strategy inventory")
    ec2 = host.require_ec2()
    values = {"private_dns": ec2["private_dns_name"], "short": ec2["short"], "instance_id": ec2["instance_id"]}
    value = values[strategy] if strategy in values else _local_hostname(ec2, host.settings.domain)
    return _valid(value, f"the strategy {strategy}")


def in_tree_name(host: Host) -> str:
    """With the in-tree AWS provider, the kubelet takes EC2's name whatever its override says."""
    process = host.snapshot.get("process")
    running = process["flags"]["cloud-provider"][-1:] if process else []
    in_tree = "aws" in (*running, known_layout(host).service.option("cloud-provider"))
    return (host.ec2.get("private_dns_name") or "") if in_tree else ""


def _required(host: Host) -> RequiredName | None:
    layout = known_layout(host)
    return layout.installer.required_name(host, layout.service)


def _required_now(host: Host, owned: Ownership) -> RequiredName | None:
    """What a joined host's credentials require, if neither a certificate nor a Node says otherwise."""
    return _required(host) if not host.registered and owned.state in (State.NODE_MISSING, State.NOT_ASKED) else None


def wanted_name(host: Host) -> Naming:
    """The name that the host would get if it had not joined: its pin, else the strategy's."""
    if pin := pinned_name(host.pins):
        naming = Naming(pin, "pinned", "its pin")
    elif (required := _required(host)) and required.assigned:
        naming = Naming(_valid(required.name, required.origin), "registered", required.origin)
    else:
        naming = Naming(strategy_name(host), host.settings.strategy, f"the strategy {host.settings.strategy}")
    if (required := _required(host)) and required.name != naming.name:
        raise NodenameError(required.refusal.format(shown(naming.name)))
    if (needed := in_tree_name(host)) not in ("", naming.name) and not host.settings.cloud_provider:
        raise NodenameError(
            f"its kubelet has --cloud-provider=aws, so it registers as {shown(needed)} and not as "
            f"{shown(naming.name)}. Use the strategy private_dns without a pin, or an external cloud provider."
        )
    return naming


def _kept(host: Host, name: str, origin: str) -> Naming:
    pinned = name in (normalise(str(pin).strip().strip("'\"")) for pin in host.pins.values())
    return Naming(name, "pinned" if pinned else "registered", origin)


def choose(host: Host, owned: Ownership) -> Naming:
    """The precedence: a joined host keeps the name that it holds, and another gets the one that it is to have."""
    if owned.state is State.NOT_JOINED:
        return wanted_name(host)
    held = _required_now(host, owned) or owned.claim
    if not held:
        raise NodenameError(
            f"it has a kubelet that has joined ({host.snapshot['unit']}.service), but no certificate, flag or hostname "
            "tells its name. Set nodename_kubeconfig, so that its Node can be found."
        )
    return _kept(host, held.name, held.origin)


def _checked(host: Host, naming: Naming) -> Naming:
    origin = host.certificate_file or naming.origin
    name, pin = _valid(naming.name, origin, existing_name), pinned_name(host.pins)
    if pin and pin != name:
        raise NodenameError(
            f"it is pinned to {shown(pin)}, but registered as {shown(name)} ({origin}). Correct the pin, or "
            f"run `ansible-playbook nodename.kube.rename -e nodename_hosts={host.name}`."
        )
    return naming._replace(name=name, source="pinned" if pin else "registered")


def decide(host: Host, owned: Ownership) -> Naming:
    """`choose`, for those who act on the name: a conflict, a pin that differs or a blind move is an error."""
    naming = choose(host, owned.agreed())
    required = _required_now(host, owned)
    if not required:
        return _checked(host, naming) if host.joined else naming
    # Credentials may be mapped to any name, and only the cluster can tell that a running kubelet has no Node.
    running = owned.claim if host.snapshot["process"] and owned.state is State.NOT_ASKED else None
    if running and running.name != required.name and required.if_unconfirmed:
        raise NodenameError(
            f"its kubelet runs as {shown(running.name)} and would be moved to {shown(required.name)}, but the cluster "
            f"could not be asked whether it has a Node. {required.if_unconfirmed}"
        )
    return wanted_name(host)


def identifier(host: Host) -> dict[str, object]:
    """All that is known of a machine, for matching it to a Node when its certificate cannot be read."""
    names = [host.name, *host.known.get("names", []), host.ec2.get("private_dns_name"), *host.ec2.get("names", [])]
    addresses = [host.ec2.get("private_ipv4"), host.ec2.get("private_ipv6")]
    return {
        "instance_id": host.instance_id,
        "names": list(filter(None, names)),
        "addresses": list(filter(None, addresses)),
    }


def decide_unreachable(host: Host, cluster: Cluster) -> Naming:
    """A pin that no Node contradicts, or the name of the one Node that fits what the inventory knows."""
    pin = pinned_name(host.pins)
    owned = cluster.by_instance.get(host.instance_id, [])
    if pin and (cluster.node(pin) or len(owned) != 1):
        return Naming(pin, "pinned", "its pin")
    try:
        cluster.require()
        match = cluster.index.match(identifier(host))
    except NodenameError as error:
        raise NodenameError(
            f"{host.error} Its Node could not be found from the inventory either. {error} "
            "Pin its kube_node_name, or leave it out with --limit."
        ) from None
    return _checked(host, _kept(host, match["name"], f"the Node that matches by {match['matched_by']}"))


def kubelet_flags(host: Host, provider: str) -> list[str]:
    dns = ",".join(host.settings.cluster_dns)
    return [f"--{flag}={value}" for flag, value in (("provider-id", provider), ("cluster-dns", dns)) if value]


def names_instance(provider: str, instance_id: str | None) -> bool:
    """Whether a providerID may stay on this instance: it names it, or is another provider's."""
    if is_hyperpod(provider):
        return True
    try:
        parsed = parse_provider_id(provider)
    except NodenameError:
        return False
    return parsed["kind"] == "other" or (parsed["kind"] == "ec2" and parsed["instance_id"] == instance_id)
