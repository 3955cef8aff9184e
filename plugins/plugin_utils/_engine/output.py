"""What steps hand to the user: diffs, and files on the controller."""

from __future__ import annotations

import json
import os
import stat
from pathlib import Path

from ...module_utils._core.secrets import hidden
from ...module_utils._host.disk import Disk
from .._audit.report import Report
from .context import Context


def diff(title: str, before: str, after: str) -> dict[str, str]:
    return {"before_header": title, "after_header": title, "before": hidden(before), "after": hidden(after)}


def write_on_controller(path: Path, text: str) -> None:
    """A new file gets the user's umask."""
    mask = os.umask(0o077)
    os.umask(mask)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666 & ~mask
    Disk().write({str(path.absolute()): text}, {str(path.absolute()): mode})


def save(path: str, text: str) -> None:
    """A report is output, like a table: it is written in check mode too, and is no change."""
    write_on_controller(Path(path).expanduser(), text)


def save_report(context: Context, report: Report, **more: object) -> None:
    if context.settings.report:
        save(context.settings.report, json.dumps({**report.data(), **more}, indent=2) + "\n")
