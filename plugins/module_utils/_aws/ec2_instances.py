"""What to ask the EC2 API and what its answers mean. `_ec2_api` makes the calls."""

from __future__ import annotations

import contextlib
from typing import Any, Iterable, Mapping, TypedDict

from .._core.errors import NodenameError, shown
from .._core.names import Ec2Names, canonical_ipv6, normalise, private_dns_name, split_hostname, split_names, valid_name
from .._core.provider_id import provider_id, valid_instance_id

# EC2's limit, over all the filters of one call.
MAX_FILTER_VALUES = 200
MAX_INSTANCES = 50_000
_CLUSTER_TAG, _OLD_CLUSTER_TAG = "kubernetes.io/cluster/", "KubernetesCluster"


# As the API gives it.
Ec2Object = Mapping[str, Any]


class Filter(TypedDict):
    Name: str
    Values: list[str]


def distinct_ids(values: Iterable[object]) -> list[str]:
    """Valid instance ids, in order. Anything else could be a wildcard in a filter."""
    ids = list(values)
    if len(ids) > MAX_INSTANCES:
        raise NodenameError(f"{len(ids)} instance ids are more than the limit of {MAX_INSTANCES}. Ask in parts.")
    return list(dict.fromkeys(valid_instance_id(normalise(str(value))) for value in ids))


def instance_queries(ids: list[str], filters: Mapping[str, object]) -> list[list[Filter]]:
    """The `Filters` of each DescribeInstances query. There is none when nothing was asked for."""
    common: list[Filter] = [
        {"Name": str(name), "Values": _filter_values(name, value)} for name, value in filters.items()
    ]
    if ids and "instance-id" in filters:
        raise NodenameError("Both instance_ids and the filter instance-id are set. Use instance_ids alone.")
    room = MAX_FILTER_VALUES - sum(len(each["Values"]) for each in common)
    if room < (1 if ids else 0):
        raise NodenameError(
            f"The filters hold too many values: EC2 takes {MAX_FILTER_VALUES} in a call, instance ids included. "
            "Use fewer, and give ids as instance_ids."
        )
    if ids:
        return [[batch, *common] for batch in batches("instance-id", ids, room)]
    return [common] if common else []


def batches(name: str, values: list[str], size: int = MAX_FILTER_VALUES) -> list[Filter]:
    """Filters of at most `size` values each."""
    return [{"Name": name, "Values": values[start : start + size]} for start in range(0, len(values), size)]


def awaits_name(instance: Ec2Object) -> bool:
    """Whether an instance has no PrivateDnsName but may be about to get one."""
    unnamed = not instance.get("PrivateDnsName") and not _is_ipv6_only(instance)
    return unnamed and _state(instance) in ("pending", "running")


def dhcp_domains(options: Ec2Object) -> list[str]:
    """The domains of a DHCP options set, whether they were entered as one value or several."""
    settings = [each for each in options.get("DhcpConfigurations", []) if each.get("Key") == "domain-name"]
    return split_names(" ".join(value.get("Value", "") for each in settings for value in each.get("Values", [])))


def instance_names(instance: Ec2Object, region: str) -> Ec2Names:
    """The keys of the `ec2_hostnames` fact, and `state`. What is unknown or unusable is None."""
    instance_id = instance["InstanceId"]
    zone = instance.get("Placement", {}).get("AvailabilityZone") or None
    name = provider = None
    with contextlib.suppress(NodenameError):
        name = valid_name(instance.get("PrivateDnsName") or _implied_name(instance, region))
    with contextlib.suppress(NodenameError):
        provider = provider_id(zone or "", instance_id)
    hostname, ipv6 = _hostname(name), _ipv6(instance)
    addresses: Ec2Names = {"private_ipv6": ipv6} if ipv6 else {}
    type_of_name = name and ("resource-name" if hostname["short"] == instance_id else "ip-name")
    return {
        **hostname,
        "instance_id": instance_id,
        "region": region,
        "availability_zone": zone,
        "private_ipv4": _ipv4(instance),
        **addresses,
        "hostname_type": type_of_name or instance.get("PrivateDnsNameOptions", {}).get("HostnameType"),
        "private_dns_name": name,
        "provider_id": provider,
        "state": _state(instance),
    }


def instance_details(instance: Ec2Object, region: str) -> Ec2Names:
    """Its names, the clusters that it is tagged for, its primary interface's addresses, and all that leads to it."""
    tags = {tag["Key"]: tag.get("Value", "") for tag in instance.get("Tags", [])}
    ids = [key[len(_CLUSTER_TAG) :] for key in tags if key.startswith(_CLUSTER_TAG)]
    addresses = [
        *(each.get("PrivateIpAddress") for each in _of_primary_interface(instance, "PrivateIpAddresses")),
        *(canonical_ipv6(each.get("Ipv6Address")) for each in _of_primary_interface(instance, "Ipv6Addresses")),
    ]
    return {
        **instance_names(instance, region),
        "cluster_ids": sorted({*ids, tags.get(_OLD_CLUSTER_TAG, "")} - {""}),
        "primary_addresses": list(filter(None, addresses)),
        "reached_by": _reached_by(instance),
    }


def _reached_by(instance: Ec2Object) -> list[str]:
    """Every DNS name and address that EC2 lists for it, private or public, on any interface."""
    interfaces = instance.get("NetworkInterfaces", [])
    entries = [
        each for part in interfaces for key in ("PrivateIpAddresses", "Ipv6Addresses") for each in part.get(key, [])
    ]
    holders = [instance, *interfaces, *entries]
    holders += [each["Association"] for each in holders if "Association" in each]
    keys = ("PrivateDnsName", "PublicDnsName", "PrivateIpAddress", "PublicIpAddress", "PublicIp", "Ipv6Address")
    return sorted({canonical_ipv6(each[key]) or each[key].lower() for each in holders for key in keys if each.get(key)})


def with_dhcp(names: Ec2Names, vpc_id: str | None, domains: list[str] | None) -> Ec2Names:
    """An instance's names, with the hostname that its VPC's DHCP domains (None if unknown) give it."""
    hostname = _hostname(None)
    if names["short"] and domains is not None:
        with contextlib.suppress(NodenameError):
            hostname = _hostname(f"{names['short']}.{' '.join(domains)}" if domains else names["short"])
    differs = hostname["hostname"] != names["private_dns_name"] if hostname["hostname"] else None
    return {**names, **hostname, "vpc_id": vpc_id, "dhcp_domains": domains, "hostname_differs": differs}


def _hostname(raw: str | None) -> Ec2Names:
    if not raw:
        return {"hostname": None, "short": None, "domains": [], "names": [], "raw": raw}
    parts = split_hostname(raw)
    return Ec2Names(
        hostname=parts["hostname"], short=parts["short"], domains=parts["domains"], names=parts["names"], raw=raw
    )


def _ipv4(instance: Ec2Object) -> str | None:
    address: str | None = instance.get("PrivateIpAddress")
    return address if address and not canonical_ipv6(address) else None


def _of_primary_interface(instance: Ec2Object, key: str) -> list[Ec2Object]:
    return [
        address
        for interface in instance.get("NetworkInterfaces", [])
        if not any(interface.get("Attachment", {}).get(index) for index in ("DeviceIndex", "NetworkCardIndex"))
        for address in interface.get(key, [])
    ]


def _ipv6(instance: Ec2Object) -> str | None:
    """The instance's own IPv6 address, else the primary or first one of its first network interface."""
    listed = _of_primary_interface(instance, "Ipv6Addresses")
    holders = [instance, *sorted(listed, key=lambda address: not address.get("IsPrimaryIpv6"))]
    addresses = [*(holder.get("Ipv6Address") for holder in holders), instance.get("PrivateIpAddress")]
    return next(filter(None, map(canonical_ipv6, addresses)), None)


def _is_ipv6_only(instance: Ec2Object) -> bool:
    return not _ipv4(instance) and bool(_ipv6(instance))


def _implied_name(instance: Ec2Object, region: str) -> str | None:
    """An IPv6-only instance is always named after its id, whether or not the API says so."""
    instance_id = instance["InstanceId"]
    return private_dns_name(instance_id, region, None, instance_id) if _is_ipv6_only(instance) else None


def _state(instance: Ec2Object) -> str | None:
    state: str | None = instance.get("State", {}).get("Name")
    return state


def _filter_values(name: str, value: object) -> list[str]:
    values = value if isinstance(value, (list, tuple)) else [value]
    if not values or not all(isinstance(each, (str, int)) for each in values):
        raise NodenameError(f"The filter {shown(name)} is {shown(value)}. Give a string, or a list of one or more.")
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]
