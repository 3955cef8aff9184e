"""Membership of the etcd cluster that kubeadm runs, through etcd's JSON gateway."""

from __future__ import annotations

import json
import re
import ssl
import time
import urllib.request
from typing import Any, Collection, Mapping, Sequence
from urllib.parse import urlsplit

from .._core import paths
from .._core.errors import NodenameError, shown
from .._host.disk import Disk
from .._host.writer import current_text

# etcd refuses a change of members for some seconds after one has connected.
_REMOVE_PATIENCE = 60


def _call(url: str, body: object = None) -> Any:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(f"{paths.PKI}/etcd/ca.crt")
    context.load_cert_chain(*(f"{paths.PKI}/etcd/healthcheck-client.{ending}" for ending in ("crt", "key")))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    with opener.open(url, None if body is None else json.dumps(body).encode(), timeout=10) as answer:
        return json.load(answer)


def _healthy(member: Mapping[str, Any]) -> bool:
    try:
        return any(_call(f"{url}/health").get("health") == "true" for url in member.get("clientURLs") or [])
    except (OSError, ValueError):
        return False


def check_quorum(staying: Sequence[Mapping[str, Any]], healthy: Sequence[str]) -> None:
    if len(healthy) <= len(staying) // 2:
        raise NodenameError(
            f"etcd would lose its quorum: of the {len(staying)} other members, {len(healthy)} are healthy "
            f"({', '.join(healthy) or 'none'}). Mend or add control planes first."
        )


def _hosts(member: Mapping[str, Any]) -> set[str]:
    return {urlsplit(url).hostname or "" for url in member["peerURLs"]}


def _named(members: Sequence[Mapping[str, Any]]) -> str:
    return ", ".join(f"{each.get('name') or 'unstarted'} at {' '.join(each['peerURLs'])}" for each in members)


def own_members(
    members: Sequence[Mapping[str, Any]], name: str, addresses: Collection[str], others: Collection[str] | None
) -> list[Mapping[str, Any]]:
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


def remove_member(name: str, addresses: Sequence[str], others: Sequence[str] | None, check: bool) -> dict[str, Any]:
    """Take a host's member out, if the rest keep their quorum. Runs on another control plane."""
    found = re.search(r"--advertise-client-urls=([^\s,]+)", current_text(Disk(), paths.ETCD_MANIFEST) or "")
    if not found:
        raise NodenameError(f"{paths.ETCD_MANIFEST} is missing on the control plane that serves this run.")
    deadline = time.monotonic() + _REMOVE_PATIENCE
    leaving: list[Mapping[str, Any]] = []
    while True:
        try:
            members = _call(f"{found[1]}/v3/cluster/member/list", {})["members"]
            if leaving and leaving[0]["ID"] not in [each["ID"] for each in members]:  # only the answer was lost
                return {"changed": True}
            leaving = own_members(members, name, addresses, others)
            staying = [each for each in members if each not in leaving and not each.get("isLearner")]
            check_quorum(staying, [each.get("name", "") for each in staying if _healthy(each)])
            for member in [] if check else leaving:
                _call(f"{found[1]}/v3/cluster/member/remove", {"ID": member["ID"]})
            return {"changed": bool(leaving) and not check}
        except (OSError, ValueError) as error:
            if time.monotonic() > deadline:
                raise NodenameError(f"etcd at {found[1]} does not take requests: {error}. Mend it first.") from None
            time.sleep(2)
