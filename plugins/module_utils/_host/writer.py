"""Write the files that the controller planned, and restart the kubelet in a way that can be undone."""

from __future__ import annotations

import http.client
import json
import os
import re
import tempfile
import time
from typing import Mapping, Sequence, TypedDict

from .._core import paths
from .._core.errors import NodenameError
from .._core.programs import log_tail, run, version_of
from .._core.remote import remote
from .._core.results import Result
from .._core.secrets import reveal
from .._core.wait import every, wait_until
from .disk import Disk, digest
from .tools import find_program

JOURNAL_SCHEMA = 1
_KUBELET = "kubelet"
# A kubelet with a bad setting can answer its health check for a moment before it exits.
_STEADY_SECONDS = 5
_FIRST_TO_VALIDATE = 28


class PlannedFile(TypedDict):
    """`digest` is of the text that the controller saw, or None for a new file. Without a `mode` the old one stays."""

    path: str
    digest: str | None
    mode: int | None


def current_text(disk: Disk, path: str) -> str | None:
    try:
        return disk.read(path)
    except (OSError, ValueError) as error:
        raise NodenameError(f"cannot read {path}: {error}. Fix the file or its permissions.") from None


def prepare(
    disk: Disk, files: Sequence[PlannedFile], texts: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str | None]]:
    """The new and the old text of each file, once sure that none changed since the controller saw it."""
    new, old = {}, {}
    for file in files:
        path = file["path"]
        old[path] = text = current_text(disk, path)
        new[path] = reveal(texts[path], text or "")
        if text != new[path] and (None if text is None else digest(text)) != file["digest"]:
            raise NodenameError(f"{path} changed after it was read, so it was left alone. Run again.")
    return new, old


def validate_kubeadm(kubeadm: str, text: str, version: str) -> list[str]:
    """Run `kubeadm config validate`. Returns a note if this kubeadm cannot judge that version."""
    own = version_of(kubeadm)
    if own.split(".")[:2] != version.split(".")[:2] or int(own.split(".")[1]) < _FIRST_TO_VALIDATE:
        return [f"the kubeadm file for {version} was not validated, since {kubeadm} is {own or 'of unknown version'}."]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        try:
            run([kubeadm, "config", "validate", "--config", file.name])
        except NodenameError as error:
            raise NodenameError(f"{error} Check nodename_kubeadm_overrides and the join settings.") from None
    return []


def _healthy_pid(port: int, unit: str) -> str | None:
    state = run(["systemctl", "show", unit, "--property=MainPID,SubState"])
    pid = re.search(r"MainPID=([1-9]\d*)", state)
    if not pid or "SubState=running" not in state:
        return None
    if not port:
        return pid[1]
    connection = http.client.HTTPConnection("localhost", port, timeout=2)
    try:
        connection.request("GET", "/healthz")
        return pid[1] if connection.getresponse().status == http.client.OK else None
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def _restart_kubelet(port: int, timeout: float, unit: str) -> bool:
    """Whether one and the same new process stayed healthy."""
    run(["systemctl", "daemon-reload"])
    run(["systemctl", "reset-failed", unit], check=False)
    # systemctl would wait until a supervisor says that it is ready, which its unit lets take for ever.
    old, options = (None, []) if unit == _KUBELET else (_healthy_pid(0, unit), ["--no-block"])
    run(["systemctl", "restart", *options, unit], check=False)
    seen, since = None, 0.0

    def steady() -> bool:
        nonlocal seen, since
        pid = _healthy_pid(port, unit)
        if pid != seen:
            seen, since = pid, time.monotonic()
        return pid not in (None, old) and time.monotonic() - since >= _STEADY_SECONDS

    return wait_until(steady, bool, every(0.2, timeout))


def journalled(disk: Disk, journal_path: str) -> dict[str, str | None]:
    """The files as they were before a write whose restart is still owed, but for those that were edited since."""
    text = current_text(disk, journal_path)
    if text is None:
        return {}
    try:
        journal = json.loads(text)
        if journal["schema"] == JOURNAL_SCHEMA:
            written = journal.get("written", {})
            edited = [path for path, held in written.items() if digest(current_text(disk, path) or "") != held]
            return {path: text for path, text in journal["previous"].items() if path not in edited}
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise NodenameError(f"{journal_path} is damaged or from a later release. Use that release, or delete the file.")


def write_journalled(
    disk: Disk, journal_path: str, new: Mapping[str, str], old: Mapping[str, str | None]
) -> dict[str, str | None]:
    """Returns the texts to go back to."""
    previous = {**old, **journalled(disk, journal_path)}
    written = {path: digest(new[path] if path in new else current_text(disk, path) or "") for path in previous}
    journal = json.dumps({"schema": JOURNAL_SCHEMA, "previous": previous, "written": written})
    # The journal takes its place first, and only once every file has been staged.
    disk.write({journal_path: journal, **new}, {journal_path: 0o600})
    return previous


def restore(disk: Disk, previous: Mapping[str, str | None]) -> None:
    disk.write({path: text for path, text in previous.items() if text is not None})
    for path in (path for path, text in previous.items() if text is None):
        disk.remove(path)


def write_and_restart(
    disk: Disk, new: Mapping[str, str], old: Mapping[str, str | None], port: int, timeout: float, unit: str = _KUBELET
) -> None:
    """`unit` is the one that runs the kubelet."""
    previous = write_journalled(disk, paths.RESTART_JOURNAL, new, old)
    if _restart_kubelet(port, timeout, unit):
        disk.remove(paths.RESTART_JOURNAL)
        return
    log = log_tail(unit)
    restore(disk, previous)
    outcome = "runs again" if _restart_kubelet(port, timeout, unit) else "is still down"
    disk.remove(paths.RESTART_JOURNAL)
    raise NodenameError(
        f"the kubelet did not come back within {timeout:g} s. Its previous files were restored "
        f"({', '.join(previous) or 'none had changed'}) and it {outcome}. Read `journalctl -u {unit}`: {log}"
    )


def restart_if_running(unit: str) -> None:
    if os.path.isdir("/run/systemd/system") and run(["systemctl", "is-active", unit], check=False).strip() == "active":
        run(["systemctl", "daemon-reload"])
        run(["systemctl", "restart", unit])


@remote("host_files", secrets=["texts"])
def write_files(
    disk: Disk, root: str, files: Sequence[PlannedFile], texts: Mapping[str, str], reader: str = ""
) -> Result:
    """`reader` is a unit that is restarted if it runs."""
    folder = Disk(root)
    folder.write(prepare(folder, files, texts)[0], {each["path"]: each["mode"] for each in files if each["mode"]})
    if reader:
        restart_if_running(reader)
    return {"changed": True}


@remote("host_files", secrets=["texts"])
def restart_kubelet(
    disk: Disk, files: Sequence[PlannedFile], texts: Mapping[str, str], unit: str, healthz_port: int, timeout: int
) -> Result:
    write_and_restart(disk, *prepare(disk, files, texts), healthz_port, timeout, unit)
    return {"changed": True}


@remote("host_files")
def remove_files(disk: Disk, names: Sequence[str]) -> Result:
    for name in names:
        disk.remove(name)
    return {"changed": True}


@remote("host_files", secrets=["text"])
def validate(root: str, text: str, version: str, bin_dir: str) -> Result:
    """Have the host's kubeadm check a configuration, if it has one."""
    kubeadm = find_program("kubeadm", bin_dir, root)
    return {"notes": validate_kubeadm(kubeadm, text, version) if kubeadm else []}
