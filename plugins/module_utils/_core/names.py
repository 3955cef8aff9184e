"""Hostnames as EC2 reports them, and the rules for a Kubernetes node name."""

from __future__ import annotations

import ipaddress
import re
from typing import TypedDict

from .errors import NodenameError, shown
from .provider_id import is_instance_id, provider_id, valid_instance_id

# The name also fills the kubernetes.io/hostname label, which is shorter than a DNS name.
MAX_NAME_LENGTH = 63
MAX_HOSTNAME_LENGTH = 4096

_SEPARATORS = re.compile(r"(?:[\s,]|\\032)+")
_LABEL = re.compile(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?")
_REGION = re.compile(r"[a-z]{2,8}(?:-[a-z]{1,16}){1,3}-[0-9]{1,2}")
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")
_IP_NAME = re.compile(rf"ip(?:-{_OCTET}){{4}}")
# What the distributions' /etc/hosts call the loopback address, under any domain.
_LOOPBACK = re.compile(r"(?:localhost[46]?|ipv?[46]-(?:localhost|loopback))(?:\..*)?")


class HostnameParts(TypedDict):
    hostname: str
    short: str
    domains: list[str]
    names: list[str]


class Ec2Names(TypedDict, total=False):
    """The `ec2_hostnames` fact. From the EC2 API it has the last four keys too, and None for what is unknown."""

    hostname: str | None
    short: str | None
    domains: list[str]
    names: list[str]
    raw: str | None
    instance_id: str
    region: str
    availability_zone: str | None
    private_ipv4: str | None
    private_ipv6: str | None
    hostname_type: str | None
    private_dns_name: str | None
    provider_id: str | None
    # These two come only from `ec2_api.look_up`, and are not in the fact.
    cluster_ids: list[str]
    primary_addresses: list[str]
    reached_by: list[str]
    state: str | None
    vpc_id: str | None
    dhcp_domains: list[str] | None
    hostname_differs: bool | None


def normalise(text: str) -> str:
    """Trim, lower-case and drop a final dot. Nothing is validated."""
    name = text.strip().lower()
    return name[:-1] if name.endswith(".") else name


def split_names(text: str) -> list[str]:
    """The distinct names in a list separated by whitespace, commas or `\\032`, normalised and in order."""
    return list(dict.fromkeys(filter(None, map(normalise, _SEPARATORS.split(text)))))


def split_hostname(raw: object) -> HostnameParts:
    """Take apart one hostname followed by bare domains, as EC2 reports it under several DHCP domains."""
    words = split_names(_text(raw, "hostname"))
    if not words:
        raise NodenameError("The hostname is empty. Check the variable or metadata item that it comes from.")
    hostname, *others = words
    short, _, domain = (hostname, "", "") if _IPV4.fullmatch(hostname) else hostname.partition(".")
    if not short:
        raise NodenameError(f"The hostname {shown(raw)} starts with a dot. Put the host's own label first.")
    domains = list(dict.fromkeys(filter(None, [domain, *(_bare_domain(word, short) for word in others)])))
    names = list(dict.fromkeys([hostname, *(f"{short}.{each}" for each in domains)]))
    return {"hostname": hostname, "short": short, "domains": domains, "names": names}


def valid_name(value: object) -> str:
    """One node name, normalised, or an error that says why no Node should get it."""
    name = existing_name(value)
    if _LOOPBACK.fullmatch(name):
        raise NodenameError(
            f"The node name {shown(value)} is not allowed, as every host is {name.partition('.')[0]}. "
            "Set kube_node_name to a name of its own, or choose another nodename_strategy."
        )
    return name


def existing_name(value: object) -> str:
    """As `valid_name`, for the name that a Node already has: one called localhost can be drained and renamed."""
    name = normalise(_text(value, "node name"))
    problem = _name_problem(name)
    if problem:
        raise NodenameError(f"The node name {shown(value)} {problem}")
    return name


def node_name(raw: object) -> str:
    """The first name of a value that may list several domains, as a valid node name."""
    return valid_name(split_hostname(raw)["hostname"])


def is_region(value: object) -> bool:
    """Whether the value is shaped like the name of an AWS region."""
    return isinstance(value, str) and _REGION.fullmatch(value) is not None


def valid_region(value: object) -> str:
    """The value itself, if it is shaped like the name of an AWS region."""
    if not is_region(value):
        raise NodenameError(f"{shown(value)} is not an AWS region: expected a name such as eu-west-1.")
    return str(value)


def canonical_ipv6(value: object) -> str | None:
    """An IPv6 address in its canonical form, or None for anything else."""
    # From Python 3.9, ipaddress takes any text after a % as a zone.
    if not isinstance(value, str) or "%" in value:
        return None
    try:
        return str(ipaddress.IPv6Address(value))
    except ValueError:
        return None


def private_addresses(private_ip: str | None, private_ipv6: str | None = None) -> Ec2Names:
    """`private_ipv4`, and `private_ipv6` if there is one. An IPv6-only instance's private IP is its IPv6 address."""
    ipv4 = _valid_ipv4(private_ip) if private_ip and not canonical_ipv6(private_ip) else None
    ipv6 = canonical_ipv6(private_ipv6) or canonical_ipv6(private_ip)
    return {"private_ipv4": ipv4, **({"private_ipv6": ipv6} if ipv6 else {})}


def private_dns_name(local_hostname: str, region: str, private_ipv4: str | None, instance_id: str) -> str:
    """EC2's own name for an instance, which no DHCP option changes."""
    suffix = "ec2.internal" if valid_region(region) == "us-east-1" else f"{region}.compute.internal"
    if _hostname_type(local_hostname, valid_instance_id(instance_id)) == "resource-name":
        return f"{instance_id}.{suffix}"
    if not private_ipv4 or canonical_ipv6(private_ipv4):
        raise NodenameError(
            f"{instance_id} has no private IPv4 address, yet its hostname {shown(local_hostname)} is not its id. "
            "Set the instance's hostname type to resource-name."
        )
    return f"ip-{_valid_ipv4(private_ipv4).replace('.', '-')}.{suffix}"


def ec2_hostnames(
    raw: str,
    instance_id: str,
    region: str,
    availability_zone: str,
    private_ipv4: str | None,
    private_ipv6: str | None = None,
) -> Ec2Names:
    """The `ec2_hostnames` fact.

    The DHCP domains are reported as they are. They are validated only if a strategy makes a name of them.
    """
    return {
        **split_hostname(raw),
        "raw": raw,
        "instance_id": instance_id,
        "region": region,
        "availability_zone": availability_zone,
        **private_addresses(private_ipv4, private_ipv6),
        "hostname_type": _hostname_type(raw, instance_id),
        "private_dns_name": private_dns_name(raw, region, private_ipv4, instance_id),
        "provider_id": provider_id(availability_zone, instance_id),
    }


def _text(value: object, what: str) -> str:
    """A scalar from YAML or the command line as text, without the quotes left around it."""
    if value is None:
        raise NodenameError(f"The {what} is empty (null). Give it a value.")
    if isinstance(value, (bool, float)):
        kind = "a boolean" if isinstance(value, bool) else "a decimal number"
        raise NodenameError(f"The {what} {shown(value)} was read as {kind}. Put it in quotes.")
    if not isinstance(value, (str, int)):
        kind = "a list" if isinstance(value, (list, tuple)) else "a mapping" if isinstance(value, dict) else "not text"
        raise NodenameError(f"The {what} {shown(value)} is {kind}. Give one string.")
    text = str(value)
    if len(text) > MAX_HOSTNAME_LENGTH:
        raise NodenameError(
            f"The {what} {shown(text)} is too long: the limit is {MAX_NAME_LENGTH} characters for a node name "
            f"and {MAX_HOSTNAME_LENGTH} for a hostname with its domains."
        )
    return text.lstrip("\ufeff").strip().strip("'\"")


def _bare_domain(word: str, short: str) -> str:
    """Drop a repeated host label, as `hostname -A` prints. Any label but EC2's own could start a real domain."""
    label, _, domain = word.partition(".")
    repeated = label == short and (is_instance_id(short) or _IP_NAME.fullmatch(short))
    return domain if repeated else word


def _name_problem(name: str) -> str | None:
    if not name:
        return "is empty. Give it a value."
    if _SEPARATORS.search(name):
        return "holds whitespace or several names. Give one name; the filter nodename.kube.node_name takes the first."
    if len(name) > MAX_NAME_LENGTH:
        return (
            f"has {len(name)} characters, and the kubernetes.io/hostname label holds at most {MAX_NAME_LENGTH}. "
            "Choose a shorter name or another nodename_strategy."
        )
    if not all(_LABEL.fullmatch(label) for label in name.split(".")):
        return (
            "is not an RFC 1123 subdomain. Use only a-z, 0-9, '-' and '.', "
            "with a letter or digit at both ends of each part."
        )
    return None


def _hostname_type(local_hostname: str, instance_id: str) -> str:
    return "resource-name" if split_hostname(local_hostname)["short"] == instance_id else "ip-name"


def _valid_ipv4(text: str) -> str:
    if not _IPV4.fullmatch(text):
        raise NodenameError(f"{shown(text)} is not a private IPv4 address: expected one such as 10.0.0.5.")
    return text
