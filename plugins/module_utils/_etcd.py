"""Membership of the etcd cluster that kubeadm runs, through etcd's JSON gateway."""

from __future__ import annotations

import json
import re
import ssl
import time
import urllib.request
from typing import Any, Mapping, Sequence

from . import _paths
from ._disk import Disk
from ._errors import NodenameError
from ._writer import current_text

# etcd refuses a change of members for some seconds after one has connected.
_REMOVE_PATIENCE = 60


def _call(url: str, body: object = None) -> Any:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(f"{_paths.PKI}/etcd/ca.crt")
    context.load_cert_chain(*(f"{_paths.PKI}/etcd/healthcheck-client.{ending}" for ending in ("crt", "key")))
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


def remove_member(address: str, check: bool) -> dict[str, Any]:
    """Take the member at `address` out, if the others keep their quorum. Runs on another control plane."""
    found = re.search(r"--advertise-client-urls=([^\s,]+)", current_text(Disk(), _paths.ETCD_MANIFEST) or "")
    if not found:
        raise NodenameError(f"{_paths.ETCD_MANIFEST} is missing on the control plane that serves this run.")
    deadline = time.monotonic() + _REMOVE_PATIENCE
    while True:
        try:
            members = _call(f"{found[1]}/v3/cluster/member/list", {})["members"]
            leaving = [each for each in members if any(f"//{address}:" in url for url in each["peerURLs"])]
            staying = [each for each in members if each not in leaving and not each.get("isLearner")]
            check_quorum(staying, [each.get("name", "") for each in staying if _healthy(each)])
            for member in [] if check else leaving:
                _call(f"{found[1]}/v3/cluster/member/remove", {"ID": member["ID"]})
            return {"changed": bool(leaving) and not check}
        except (OSError, ValueError) as error:
            if time.monotonic() > deadline:
                raise NodenameError(f"etcd at {found[1]} does not take requests: {error}. Mend it first.") from None
            time.sleep(2)
