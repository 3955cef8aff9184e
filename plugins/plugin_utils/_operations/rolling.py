"""What the workflows that take hosts down in turn have in common. The role rolling has the procedure."""

from __future__ import annotations

import os

from ...module_utils._core.errors import NodenameError, shown
from .._model.settings import Settings
from .._naming.fleet import Fleet
from .guard import rules

_HOOKS = ("before_drain", "before_uncordon", "after_uncordon")


def hooks_of(settings: Settings) -> dict[str, str]:
    """The user's task files, by when they run."""
    given = {when: getattr(settings, f"tasks_{when}") for when in _HOOKS}
    return {when: os.path.abspath(os.path.expanduser(path)) for when, path in given.items() if path}


def require_hooks(settings: Settings) -> None:
    for when, path in hooks_of(settings).items():
        if not os.path.isfile(path):
            raise NodenameError(f"nodename_tasks_{when} names {shown(path)}, which is no file. Correct the path.")


def check_hosts(fleet: Fleet) -> None:
    """Each must be the instance that the inventory names, and have its task files."""
    for host in fleet.hosts.values():
        with fleet.about(host.name):
            require_hooks(host.settings)
        if problem := rules.misnamed(host):
            fleet.report(host.name, problem)
