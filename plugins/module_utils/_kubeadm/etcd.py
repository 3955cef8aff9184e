"""Membership of the etcd cluster that kubeadm runs, through etcd's JSON gateway."""

from __future__ import annotations

import json
import re
import ssl
import urllib.request
from typing import Any, Collection, Sequence, TypedDict
from urllib.parse import urlsplit

from .._core import paths
from .._core.errors import NodenameError, shown
from .._core.results import Result
from .._core.wait import every, retry
from .._host.disk import Disk
from .._host.writer import current_text

# etcd refuses a change of members for some seconds after one has connected.
_REMOVE_SECONDS = 60


class Member(TypedDict, total=False):
    """As etcd lists it. One that has not started has no name."""

    ID: str
    name: str
    peerURLs: list[str]
    clientURLs: list[str]
    isLearner: bool


class MemberQuery(TypedDict):
    """What tells a host's member from the others: the arguments of `own_members`."""

    name: str
    addresses: list[str]
    others: list[str] | None


def _call(url: str, body: object = None) -> Any:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(f"{paths.PKI}/etcd/ca.crt")
    context.load_cert_chain(*(f"{paths.PKI}/etcd/healthcheck-client.{ending}" for ending in ("crt", "key")))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    with opener.open(url, None if body is None else json.dumps(body).encode(), timeout=10) as answer:
        return json.load(answer)


def _healthy(member: Member) -> bool:
    try:
        return any(_call(f"{url}/health").get("health") == "true" for url in member.get("clientURLs") or [])
    except (OSError, ValueError):
        return False


def check_quorum(staying: Sequence[Member], healthy: Sequence[str]) -> None:
    if len(healthy) <= len(staying) // 2:
        raise NodenameError(
            f"etcd would lose its quorum: of the {len(staying)} other members, {len(healthy)} are healthy "
            f"({', '.join(healthy) or 'none'}). Fix or add control planes first."
        )


def _hosts(member: Member) -> set[str]:
    return {urlsplit(url).hostname or "" for url in member["peerURLs"]}


def _named(members: Sequence[Member]) -> str:
    return ", ".join(f"{each.get('name') or 'unstarted'} at {' '.join(each['peerURLs'])}" for each in members)


def own_members(
    members: Sequence[Member], name: str, addresses: Collection[str], others: Collection[str] | None
) -> list[Member]:
    """The host's one member, or none if it has evidently gone.

    It may have gone only if `others` is given: the names and addresses of the other control planes, which must then
    account for every member.
    """
    own = [each for each in members if _hosts(each) & set(addresses)]
    elsewhere = [each for each in members if each.get("name") == name and each not in own]
    unknown = others is None or [each for each in members if not {each.get("name"), *_hosts(each)} & set(others)]
    if len(own) > 1 or elsewhere or (not own and unknown):
        raise NodenameError(
            f"no one etcd member matches {shown(name)} at {', '.join(addresses) or 'an unknown address'}. The members "
            f"are {_named(members)}. Correct its peer URL with `etcdctl member update`, or remove a stale member."
        )
    return own


def remove_member(name: str, addresses: Sequence[str], others: Sequence[str] | None, check: bool) -> Result:
    """Take a host's member out, if the rest keep their quorum. Runs on another control plane."""
    found = re.search(r"--advertise-client-urls=([^\s,]+)", current_text(Disk(), paths.ETCD_MANIFEST) or "")
    if not found:
        raise NodenameError(f"{paths.ETCD_MANIFEST} is missing on the control plane that serves this run.")
    url = found[1]
    leaving: list[Member] = []

    def attempt() -> Result:
        members = _call(f"{url}/v3/cluster/member/list", {})["members"]
        if leaving and leaving[0]["ID"] not in [each["ID"] for each in members]:  # only the answer was lost
            return {"changed": True}
        leaving[:] = own_members(members, name, addresses, others)
        staying = [each for each in members if each not in leaving and not each.get("isLearner")]
        check_quorum(staying, [each.get("name", "") for each in staying if _healthy(each)])
        for member in [] if check else leaving:
            _call(f"{url}/v3/cluster/member/remove", {"ID": member["ID"]})
        return {"changed": bool(leaving) and not check}

    try:
        return retry(attempt, lambda error: isinstance(error, (OSError, ValueError)), every(2, _REMOVE_SECONDS))
    except (OSError, ValueError) as error:
        raise NodenameError(f"etcd at {url} does not take requests: {error}. Repair it first.") from None
