"""A module's side of a call from the controller."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Mapping

from .._core.errors import NodenameError
from .._core.remote import REMOTE
from .._core.results import Result
from .disk import Disk
from .lock import Busy, working

CALL_SPEC = {
    "operation": {"type": "str", "required": True},
    "params": {"type": "dict", "default": {}},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "bin_dir": {"type": "str", "default": ""},
    "lock": {"type": "dict"},
}


def perform(call: Mapping[str, Any], first: object) -> object:
    """`first` is for a function whose first argument the module supplies."""
    found = REMOTE[call["operation"]]
    return found.function(*([first] if found.given else []), **call["params"], **call["secrets"])


def serve(call: Mapping[str, Any], work: Callable[[int | None], object] | None = None) -> Result:
    """The module's result. `work` is given the host's kernel lock, if the call takes the lock."""
    try:
        with working(Disk(), call["lock"]) if call.get("lock") else contextlib.nullcontext() as held:
            return {"value": work(held) if work else perform(call, Disk())}
    except Busy as busy:
        return {"busy": busy.holder}
    except NodenameError as error:
        return {"failed": True, "msg": str(error), "kind": type(error).__name__}
    except OSError as error:
        return {"failed": True, "msg": f"cannot use the disk: {error}. Make room or make it writable, then run again."}
