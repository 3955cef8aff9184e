"""Membership of the etcd cluster that kubeadm runs."""

from __future__ import annotations

import socket
from typing import Callable, Collection, Iterable, Sequence, TypedDict, TypeVar
from urllib.error import URLError
from urllib.parse import urlsplit

from .._core.errors import NodenameError, shown
from .._core.remote import remote
from .._core.results import Result
from .._core.wait import every, retry
from . import backup as backups
from . import gateway

T = TypeVar("T")
# etcd refuses a change of members for some seconds after one has connected.
_REMOVE_SECONDS = 60


class Member(TypedDict, total=False):
    """As etcd lists it, and whether it is `healthy`. One that has not started has no name.

    Only one that answers and is not healthy has a `trouble`.
    """

    ID: str
    name: str
    peerURLs: list[str]
    clientURLs: list[str]
    isLearner: bool
    healthy: bool
    trouble: str


class MemberQuery(TypedDict):
    """What tells a host's member from the others: the arguments of `own_members`."""

    name: str
    addresses: list[str]
    others: list[str] | None


def _health(url: str) -> Member:
    """A member that is out of space still votes, and while one alarm stands, every member reports it."""
    try:
        return {"healthy": gateway.call(f"{url}/health?exclude=NOSPACE").get("health") == "true"}
    except URLError:
        return {"healthy": False}
    # The others come after the handshake, so something with a certificate of this cluster runs there.
    except gateway.Refused as error:
        return {"healthy": False, "trouble": str(error)}
    except socket.timeout:
        return {"healthy": False, "trouble": "its health check does not finish"}
    except gateway.FAILURES:
        return {"healthy": False, "trouble": f"{url} speaks no HTTP"}


def _best_health(urls: Iterable[str]) -> Member:
    found: Member = {"healthy": False}
    for url in dict.fromkeys(urls):
        found = {**_health(url), **({"trouble": found["trouble"]} if "trouble" in found else {})}
        if found["healthy"]:
            return {"healthy": True}
    return found


def _members(url: str) -> list[Member]:
    """The list has no URLs that are only for HTTP. kubeadm gives all members the same flags, and so the same port."""
    answer = gateway.call(f"{url}/v3/cluster/member/list", {})
    members: list[Member] = answer["members"]
    for member in members:
        advertised = member.get("clientURLs") or []
        likely = [gateway.moved(url, urlsplit(each).hostname or "") for each in advertised]
        is_local = member["ID"] == answer["header"]["member_id"]
        member.update(_best_health([url] if is_local else [*likely, *advertised]))
    return members


def _troubles(members: Sequence[Member]) -> str:
    """What the members that answer have said, with the remedy where one is known."""
    said = " ".join(f"{each.get('name')}: {each['trouble']}." for each in members if each.get("trouble"))
    if "ALARM" in said:
        return f"{said} See `etcdctl alarm list`, and clear the alarm once its cause is gone."
    if "speaks no HTTP" in said:
        return f"{said} Let --{gateway.HTTP_URLS} listen on each member's own address, with one port for all."
    return f"{said} Fix or add control planes first.".lstrip()


def check_quorum(staying: Sequence[Member], healthy: Sequence[str]) -> None:
    if len(healthy) <= len(staying) // 2:
        raise NodenameError(
            f"etcd would lose its quorum: of the {len(staying)} other members, {len(healthy)} are healthy "
            f"({', '.join(healthy) or 'none'}). {_troubles(staying)}"
        )


def _hosts(member: Member) -> set[str]:
    return {urlsplit(url).hostname or "" for url in member["peerURLs"]}


def named(members: Sequence[Member]) -> str:
    return ", ".join(f"{each.get('name') or 'unstarted'} at {' '.join(each['peerURLs'])}" for each in members)


def _no_one_member(members: Sequence[Member], name: str, addresses: Collection[str]) -> NodenameError:
    return NodenameError(
        f"no one etcd member matches {shown(name)} at {', '.join(addresses) or 'an unknown address'}. The members "
        f"are {named(members)}. Correct its peer URL with `etcdctl member update`, or remove a stale member."
    )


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
        raise _no_one_member(members, name, addresses)
    return own


def dead_members(
    members: Sequence[Member], name: str, addresses: Collection[str], others: Collection[str] | None
) -> list[Member]:
    """A dead machine's one member, if it has any. Its address may have passed to one of the `others` since."""
    here = [each for each in members if _hosts(each) & set(addresses)]
    own = [
        each for each in here if each.get("name") == name or not {each.get("name"), *_hosts(each)} & set(others or ())
    ]
    if len(own) > 1 or any(each.get("name") == name and each not in own for each in members):
        raise _no_one_member(members, name, addresses)
    if any(each.get("healthy") or each.get("trouble") for each in own):
        state = "is healthy" if own[0].get("healthy") else "answers"
        raise NodenameError(
            f"the etcd member {named(own)} {state}, so its machine is not gone. Find out what runs at that address."
        )
    return own


def leaving_members(
    members: Sequence[Member], query: MemberQuery, dead: bool, checked: Collection[str] | None = None
) -> list[Member]:
    """The member that a query means, if any, provided that the rest keep their quorum without it.

    A name and an address pass to a successor, so it must also have one of the ids that were `checked`, if any were.
    """
    leaving = (dead_members if dead else own_members)(members, **query)
    if new := [each for each in leaving if checked is not None and each["ID"] not in checked]:
        raise NodenameError(
            f"the etcd member {named(new)} has just joined, and is not the one that was checked. It stays. "
            "Find out what runs at that address, and run again."
        )
    staying = [each for each in members if each not in leaving and not each.get("isLearner")]
    if leaving or not dead:
        check_quorum(staying, [each.get("name", "") for each in staying if each.get("healthy")])
    return leaving


def _patiently(attempt: Callable[[str], T]) -> T:
    url = gateway.local_url()
    try:
        pauses = every(2, _REMOVE_SECONDS)
        return retry(lambda: attempt(url), lambda error: isinstance(error, gateway.FAILURES), pauses)
    except gateway.FAILURES as error:
        raise NodenameError(f"etcd at {url} does not take requests: {error}. Repair it first.") from None


@remote("host_kubeadm")
def list_members() -> Result:
    return {"members": _patiently(_members)}


@remote("host_kubeadm")
def remove_member(query: MemberQuery, dead: bool, backup: backups.Backup, checked: list[str] | None = None) -> Result:
    """Take a member out, after a snapshot. Runs on another control plane."""
    leaving = _patiently(lambda url: leaving_members(_members(url), query, dead, checked))
    if not leaving:
        return {"changed": False}
    saved = backups.save(backup)

    def attempt(url: str) -> Result:
        members = _members(url)
        # If it is not listed, only the answer to an earlier attempt was lost.
        if leaving[0]["ID"] in [each["ID"] for each in members]:
            for member in leaving_members(members, query, dead, checked):
                gateway.call(f"{url}/v3/cluster/member/remove", {"ID": member["ID"]})
        return {**saved, "changed": True}

    return _patiently(attempt)
