"""Which name a host gets: its pin, else its registered name, else the strategy's. Nothing else decides a name."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Mapping, NamedTuple

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.names import existing_name, normalise, valid_name
from ...module_utils._core.provider_id import parse_provider_id
from .._model.cluster import Cluster
from .._model.host import Host
from .identity import OVERRIDE
from .ownership import Claim, Ownership, State

PINS = ("kube_node_name", "kube_override_hostname")


class Naming(NamedTuple):
    name: str
    source: str


def _valid(value: object, origin: str, check: Callable[[object], str] = valid_name) -> str:
    try:
        return check(value)
    except NodenameError as error:
        raise NodenameError(f"{origin} gives no valid name. {error}") from None


def pinned_name(pins: Mapping[str, Any]) -> str | None:
    names = {variable: _valid(value, variable) for variable, value in pins.items()}
    if len(set(names.values())) > 1:
        both = " and ".join(f"{variable} is {shown(name)}" for variable, name in names.items())
        raise NodenameError(f"its pins differ: {both}. Remove one, or make them the same.")
    return next(iter(names.values()), None)


def require_ec2(host: Host) -> dict[str, Any]:
    error = host.snapshot.get("ec2_error") or host.known.get("ec2_error")
    if error:
        raise NodenameError(error)
    return host.ec2


def _local_hostname(ec2: Mapping[str, Any], domain: str) -> Any:
    if not domain:
        return ec2["hostname"]
    wanted = normalise(domain).lstrip(".")
    if wanted not in ec2["domains"]:
        raise NodenameError(
            f"nodename_domain is {shown(domain)}, but the hostname {shown(ec2['raw'])} does not list it. "
            f"Choose among its domains ({', '.join(ec2['domains']) or 'none'}), or mend the VPC's DHCP options."
        )
    return f"{ec2['short']}.{wanted}"


def strategy_name(host: Host) -> str:
    strategy = host.settings.strategy
    if strategy == "inventory":
        return _valid(host.name, "the strategy inventory")
    ec2 = require_ec2(host)
    keys = {"private_dns": "private_dns_name", "short": "short", "instance_id": "instance_id"}
    value = ec2[keys[strategy]] if strategy in keys else _local_hostname(ec2, host.settings.domain)
    return _valid(value, f"the strategy {strategy}")


def eks_name(host: Host) -> str:
    """The one name that an EKS node's IAM identity may register."""
    ec2 = require_ec2(host)
    if not ec2:
        raise NodenameError("it is an EKS node, but nodename_ec2 is false. Set it to true.")
    by_id = host.layout.service.option(OVERRIDE) == ec2["instance_id"]
    identity = host.settings.eks_identity or ("instance_id" if by_id else "private_dns")
    return str(ec2["instance_id" if identity == "instance_id" else "private_dns_name"])


def is_eks(host: Host) -> bool:
    try:
        return host.layout.name == "eks"
    except NodenameError:  # a layout matters only to those who write to it, and they report it
        return False


def in_tree_name(host: Host) -> str:
    """With the in-tree AWS provider, the kubelet takes EC2's name whatever its override says."""
    process = host.snapshot.get("process")
    providers = process["flags"]["cloud-provider"][-1:] if process else []
    with contextlib.suppress(NodenameError):
        providers = [*providers, host.layout.service.option("cloud-provider")]
    return str(host.ec2.get("private_dns_name") or "") if "aws" in providers else ""


def wanted_name(host: Host) -> Naming:
    """The name that the host would get if it had not joined."""
    pin = pinned_name(host.pins)
    naming = Naming(pin, "pinned") if pin else Naming(strategy_name(host), host.settings.strategy)
    if is_eks(host) and naming.name != eks_name(host):
        raise NodenameError(
            f"its EKS IAM identity can register only {shown(eks_name(host))}, not {shown(naming.name)}. Remove the pin "
            "and use the strategy private_dns; or, where the node role is mapped to its session name, "
            "set both nodename_strategy and nodename_eks_identity to instance_id."
        )
    if (needed := in_tree_name(host)) not in ("", naming.name) and not host.settings.cloud_provider:
        raise NodenameError(
            f"its kubelet has --cloud-provider=aws, so it registers as {shown(needed)} and not as "
            f"{shown(naming.name)}. Use the strategy private_dns without a pin, or an external cloud provider."
        )
    return naming


def _keep(host: Host, registered: str, origin: str) -> Naming:
    pin = pinned_name(host.pins)
    if pin and pin != registered:
        raise NodenameError(
            f"it is pinned to {shown(pin)}, but registered as {shown(registered)} ({origin}). Correct the pin, or "
            f"run `ansible-playbook nodename.kube.rename -e nodename_hosts={host.name}`."
        )
    return Naming(registered, "pinned" if pin else "registered")


def _by_iam(host: Host, owned: Ownership) -> bool:
    """Whether an EKS host goes by its IAM identity: it has neither a certificate nor a Node that says otherwise."""
    return is_eks(host) and not host.registered and owned.state in (State.NODE_MISSING, State.NOT_ASKED)


def held_name(host: Host, owned: Ownership) -> Claim | None:
    """The name that a joined host keeps."""
    if owned.state is State.NOT_JOINED:
        return None
    if _by_iam(host, owned):
        return Claim(eks_name(host), "its IAM identity")
    if not owned.claim:
        raise NodenameError(
            f"it has a kubelet that has joined ({host.snapshot['unit']}.service), but no certificate, flag or hostname "
            "tells its name. Set nodename_kubeconfig, so that its Node can be found."
        )
    return owned.claim


def _refuse_blind_move(host: Host, owned: Ownership, name: str) -> None:
    """The node role may be mapped to any name, and only the cluster can tell that a running kubelet has no Node."""
    running = host.snapshot["process"] and owned.state is State.NOT_ASKED
    if running and owned.claim and owned.claim.name != name and not host.settings.eks_identity:
        raise NodenameError(
            f"its kubelet runs as {shown(owned.claim.name)} and would be moved to {shown(name)}, but the cluster could "
            "not be asked whether it has a Node. Set nodename_kubeconfig, or nodename_eks_identity to vouch for it."
        )


def decide(host: Host, owned: Ownership) -> Naming:
    held = held_name(host, owned.agreed())
    if not held:
        return wanted_name(host)
    if _by_iam(host, owned):
        naming = wanted_name(host)
        _refuse_blind_move(host, owned, naming.name)
        return naming
    origin = host.snapshot["certificate"]["file"] if host.registered else held.origin
    return _keep(host, _valid(held.name, origin, existing_name), origin)


def identifier(host: Host) -> dict[str, Any]:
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
        return Naming(pin, "pinned")
    try:
        cluster.require()
        match = cluster.index.match(identifier(host))
    except NodenameError as error:
        raise NodenameError(
            f"{host.error} Its Node could not be found from the inventory either. {error} "
            "Pin its kube_node_name, or leave it out with --limit."
        ) from None
    return _keep(host, match["name"], f"the Node that matches by {match['matched_by']}")


def kubelet_flags(host: Host, provider: str) -> list[str]:
    dns = ",".join(host.settings.cluster_dns)
    return [f"--{flag}={value}" for flag, value in (("provider-id", provider), ("cluster-dns", dns)) if value]


def names_instance(provider: str, instance_id: str | None) -> bool:
    """Whether a providerID may stay on this instance: it names it, or is another provider's."""
    try:
        parsed = parse_provider_id(provider)
    except NodenameError:
        return False
    return parsed["kind"] == "other" or (parsed["kind"] == "ec2" and parsed["instance_id"] == instance_id)
