"""Host patterns that choose what is to be changed. Ansible only warns of a part that matches nothing."""

from __future__ import annotations

from ....module_utils._core.errors import NodenameError, shown
from ..._engine.context import Context


def _hosts(context: Context, setting: str, pattern: object, checked: str) -> list[str]:
    """Each part that starts with `checked` must match a host or name a group."""
    text = ",".join(map(str, pattern)) if isinstance(pattern, list) else str(pattern)
    hosts, by_part = context.runner.match_hosts(text)
    for part in [part.lstrip("!&") for part, matched in by_part.items() if not matched and part.startswith(checked)]:
        if part not in context.groups:
            raise NodenameError(
                f"{setting} is {shown(text)}, but {shown(part)} matches no host and is no group. "
                "Correct it. Nothing was changed."
            )
    return hosts


def named_hosts(context: Context, pattern: object) -> list[str]:
    hosts = _hosts(context, "nodename_hosts", pattern, "")
    if not hosts:
        raise NodenameError(f"nodename_hosts ({shown(pattern)}) matches no host. Correct it. Nothing was changed.")
    return hosts


def require_exclusions(context: Context) -> None:
    """A mistyped exclusion would choose the very host that was to be spared."""
    given = {
        "nodename_hosts": context.variables.get("nodename_hosts"),
        "--limit": context.variables.get("ansible_limit"),
    }
    for setting, pattern in given.items():
        if "!" in str(pattern) and not context.runner.is_from_inventory(setting):
            _hosts(context, setting, pattern, "!")
