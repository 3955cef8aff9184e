"""Save the cluster's admin kubeconfig on the controller. No message and no result holds any of its text."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import yaml

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._core.secrets import hidden
from ...module_utils._host.disk import Disk
from ...module_utils._host.writer import current_text
from ...module_utils._kubeadm import phases
from .._engine.calls import ConnectionFailed, ModuleFailed
from .._engine.context import Context
from .._engine.step import Effect, Place, step
from .._engine.variables import Variable
from .._model.cluster import through_host
from .._model.decision import Plan

MODE = 0o600


@dataclass
class KubeconfigPlan(Plan):
    saves_kubeconfig: bool = False
    # Whether the cluster has yet to be started, by this host or another.
    new_cluster: bool = False


class Saved(TypedDict, total=False):
    changed: bool
    path: str


SAVED = Variable("__resolve_kubeconfig", Saved)


def _parsed(text: str) -> Any:
    """YAML's own error would quote the file."""
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def _identity(config: Any) -> tuple[list[str], list[str]] | None:
    """Its clusters' authorities and its users' names. An address says little, since tunnels change it."""
    try:
        authorities = [each["cluster"]["certificate-authority-data"] for each in config["clusters"]]
        return authorities, [each["name"] for each in config["users"]]
    except (KeyError, TypeError):
        return None


def updated(old: str, admin: str) -> str | None:
    """What a file is to hold, or None if it is no earlier copy. A copy keeps all but its credentials."""
    if not old.strip() or old == admin:
        return admin
    held, wanted = _parsed(old), _parsed(admin)
    if _identity(held) is None or _identity(held) != _identity(wanted):
        return None
    return old if held["users"] == wanted["users"] else str(yaml.safe_dump({**held, "users": wanted["users"]}))


def _require_writable(path: Path) -> None:
    folder = next(parent for parent in path.parents if os.path.exists(parent))
    if os.path.exists(path) and not path.is_file():
        raise NodenameError(f"nodename_save_kubeconfig is {path}, which is not a plain file. Name a file.")
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise NodenameError(f"nodename_save_kubeconfig is {path}, but {folder} is no writable folder. Choose another.")


def save(path: Path, admin: str, write: bool) -> bool:
    """Whether the file changes. `admin` is empty for a cluster that has yet to be started."""
    _require_writable(path)
    old = current_text(Disk(), str(path))
    text = updated(old or "", admin)
    if text is None:
        raise NodenameError(
            f"nodename_save_kubeconfig is {path}, which holds something other than this cluster's admin kubeconfig. "
            "Move that file away, or name another."
        )
    if admin and text == old and stat.S_IMODE(path.stat().st_mode) == MODE:
        return False
    if write:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if old is not None:  # its replacement starts out with its mode
                path.chmod(MODE)
        except OSError as error:
            raise NodenameError(f"cannot write {path}: {error.strerror}. Make it writable, then run again.") from None
        Disk().write({str(path): text}, {str(path): MODE})
    return True


def _fetch(context: Context, write: bool) -> Result:
    path, route = Path(os.path.realpath(os.path.expanduser(context.settings.save_kubeconfig))), context.decision.route
    if not through_host(route):
        raise NodenameError(
            "nodename_save_kubeconfig is set, but no control plane in the inventory has one. List one, or unset it."
        )
    admin = context.machine.run(phases.read_files, [paths.ADMIN_KUBECONFIG]).get(paths.ADMIN_KUBECONFIG, "")
    if not admin and (write or not context.plan(KubeconfigPlan).new_cluster):
        raise NodenameError(f"{route} has no {paths.ADMIN_KUBECONFIG}. Restore it, or unset nodename_save_kubeconfig.")
    differs = save(path, admin, write)
    return {"changed": differs and (write or context.check), "path": str(path)}


@step("kubeconfig.save", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def fetch_kubeconfig(context: Context, write: bool) -> Result:
    """Without `write` it only makes sure that it can. The task hides its result, so the next step shows an error."""
    try:
        return _fetch(context, write and not context.check)
    except (ModuleFailed, ConnectionFailed) as error:
        # What a broken connection has received so far may be a part of the key.
        said = error.result.get("msg", "") if isinstance(error, ModuleFailed) else "the connection failed."
        reason = hidden(str(said).partition("\n")[0])
        return {"error": f"Cannot read {paths.ADMIN_KUBECONFIG} on {context.delegate}: {reason}"}
    except NodenameError as error:
        return {"error": str(error)}
