"""Whether an instance that boots now, or soon, could join with the published parameter."""

from __future__ import annotations

from typing import Iterator

from .._boot.parameter import Invitation
from .._model import versions
from .._model.findings import Finding, finding

_FIX = "ansible-playbook nodename.kube.publish_join"


def published(name: str, held: Invitation | str, running: str, ttl: int, now: float) -> Iterator[Finding]:
    """`held` may be why it could not be read. A timer renews a token at half its life, and so has missed a quarter."""
    if isinstance(held, str):
        yield finding("not_checked", "", f"The published token was not checked: {held}", "warning")
        return
    if held.expires - now < ttl / 4:
        when = f"{'lapsed' if held.expires <= now else 'lapses'} at {held.until}"
        effect = "After that no new instance can join."
        yield finding("join_token_expiring", "", f"The token in {name} {when}. {effect} Fix: {_FIX}, from a timer")
    if running and versions.release(running) != held.kube_version:
        stale = f"{name} gives the version {held.kube_version}, and the cluster runs {versions.release(running)}."
        yield finding("join_version_outdated", "", f"{stale} Fix: {_FIX}, and build a new image")
