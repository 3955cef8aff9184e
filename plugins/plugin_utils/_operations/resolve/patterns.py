"""Host patterns that choose what is to be destroyed. Ansible only warns of a part that matches nothing."""

from __future__ import annotations

from ....module_utils._core.errors import NodenameError, shown
from ..._engine.context import Context


def named_hosts(context: Context, pattern: object) -> list[str]:
    """A mistyped exclusion would choose the very host that was to be spared."""
    text = ",".join(map(str, pattern)) if isinstance(pattern, list) else str(pattern)
    hosts, by_part = context.runner.match_hosts(text)
    for part in [part for part, matched in by_part.items() if not matched and part not in context.groups]:
        raise NodenameError(
            f"nodename_hosts is {shown(text)}, but {shown(part)} matches no host and is no group. "
            "Correct it. Nothing was changed."
        )
    if not hosts:
        raise NodenameError(f"nodename_hosts ({shown(text)}) matches no host. Correct it. Nothing was changed.")
    return hosts
