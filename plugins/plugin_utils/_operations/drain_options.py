"""Turn the drain settings into the options of the cluster's operation `drain`."""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._kube.drain import Attempt
from ...module_utils._kube.kubectl import SINGLE_ATTEMPT_TIMEOUT
from .._model.settings import Settings


class _Always(TypedDict):
    attempts: list[Attempt]
    selector: str
    exclude_lb: bool


class DrainOptions(_Always, total=False):
    taint: str
    skip_not_ready: bool
    undo: bool
    fatal: bool


def _attempts(count: int, timeout: int, grace_period: int, delay: int, evict: bool) -> list[Attempt]:
    return [Attempt(timeout=timeout, grace_period=grace_period, delay=delay, evict=evict)] * (max(count, 0) + 1)


def attempts(settings: Settings) -> list[Attempt]:
    found = _attempts(
        settings.drain_retries, settings.drain_timeout, settings.drain_grace_period, settings.drain_delay, True
    )
    if settings.fallback:
        grace_period, delay = settings.fallback_grace_period, settings.fallback_delay
        found += _attempts(settings.fallback_retries, settings.fallback_timeout, grace_period, delay, False)
    return found if settings.drain_nodes else []


def longest(settings: Settings) -> int:
    """Seconds that one Node's drain may take. One without a timeout is cut off after an hour."""
    return int(sum((each["timeout"] or SINGLE_ATTEMPT_TIMEOUT) + each["delay"] for each in attempts(settings)))


def options(settings: Settings) -> DrainOptions:
    return {
        "attempts": attempts(settings),
        "selector": settings.drain_selector,
        "exclude_lb": settings.drain_exclude_lb,
    }


def before_reset(settings: Settings) -> DrainOptions:
    """A reset must not follow a drain that failed, whatever the settings for upgrades say."""
    return {**options(settings), "undo": True}


def before_maintenance(settings: Settings, was_ready: bool = False) -> DrainOptions:
    """A restart of the API can make a healthy Node look down for a moment, so one that `was_ready` is drained."""
    return {
        **options(settings),
        "taint": settings.drain_taint,
        "skip_not_ready": not (settings.always_cordon or was_ready),
        "undo": settings.uncordon_after_failure,
        "fatal": settings.fail_if_drain_fails,
    }
