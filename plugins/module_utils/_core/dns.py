"""Cluster DNS servers, from the ways people write them to the list that the kubelet needs."""

from __future__ import annotations

import ipaddress
import re
from typing import Any, Sequence

from .errors import NodenameError, shown

MAX_LIST_LENGTH = 4096
# Where kubeadm puts the DNS Service, counted from the start of the service range.
SERVICE_OFFSET = 10

_WORD = re.compile(r"""[^\s,;\[\]"'\ufeff]+""")
_LEADING_ZERO = re.compile(r"(?:^|[.:])0[0-9]+\.|\.0[0-9]")


def cluster_dns(value: object, service_cidr: object = None) -> list[str]:
    """Distinct addresses in canonical form and in order; if there are none, the service range's DNS address."""
    servers = list(dict.fromkeys(_address(word) for word in _words(value, "cluster DNS")))
    return servers or [_service_address(cidr) for cidr in _words(service_cidr, "service range")[:1]]


def _words(value: object, what: str) -> list[str]:
    if value is None:
        return []
    items: Sequence[Any] = value if isinstance(value, (list, tuple)) else [value]
    for item in items:
        if not isinstance(item, str):
            raise NodenameError(
                f"The {what} entry {shown(item)} is not text. Give a list or a comma-separated string, "
                "and put IPv6 addresses in quotes."
            )
    text = ",".join(items)
    if len(text) > MAX_LIST_LENGTH:
        raise NodenameError(f"The {what} {shown(text)} is longer than {MAX_LIST_LENGTH} characters.")
    return _WORD.findall(text)


def _address(word: str) -> str:
    # Python versions disagree on scopes and leading zeros, so these are not left to ipaddress.
    if "%" in word:
        raise NodenameError(f"The cluster DNS server {shown(word)} has a scope, which the kubelet refuses. Remove it.")
    if _LEADING_ZERO.search(word):
        raise NodenameError(f"The cluster DNS server {shown(word)} has a leading zero, which is ambiguous. Remove it.")
    try:
        address = ipaddress.ip_address(word)
    except ValueError:
        raise NodenameError(
            f"The cluster DNS server {shown(word)} is not an IP address. "
            "Give addresses such as 10.96.0.10 or fd00::a, with no port or prefix length."
        ) from None
    # The kubelet reads ::ffff:10.96.0.10 as 10.96.0.10.
    return str(getattr(address, "ipv4_mapped", None) or address)


def _service_address(cidr: str) -> str:
    malformed = NodenameError(f"The service range {shown(cidr)} is not in CIDR form. Give one such as 10.96.0.0/12.")
    if "/" not in cidr or "%" in cidr or _LEADING_ZERO.search(cidr):
        raise malformed
    try:
        network = ipaddress.ip_network(cidr, strict=False)
    except ValueError:
        raise malformed from None
    if network.num_addresses <= SERVICE_OFFSET:
        raise NodenameError(
            f"The service range {shown(cidr)} is too small to hold a DNS address at offset {SERVICE_OFFSET}. "
            "Widen it, or name the DNS servers."
        )
    return str(network[SERVICE_OFFSET])
