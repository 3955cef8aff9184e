"""Save a snapshot of etcd on this control plane, verify it, and delete the oldest ones."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import tempfile
from datetime import datetime, timezone
from pathlib import Path
from typing import IO, Iterable, TypedDict

from .._core.errors import NodenameError
from .._core.remote import remote
from .._core.results import Result
from .._core.wait import every, retry
from . import gateway

_OWN_NAME = re.compile(r"etcd-\d{8}T\d{6}\.\d{6}Z-[a-z]+\.db")
_UNFINISHED = ".etcd-unfinished-"
# A database's first page holds this number, after a header of 16 bytes.
_MAGIC = (0xED0CDAED).to_bytes(4, "little")
_DIGEST_BYTES = 32
_BLOCK = 1 << 20
_RETRY_SECONDS = 20


class Backup(TypedDict):
    """`reason` is the playbook, which the file's name ends with."""

    folder: str
    keep: int
    reason: str


def _receive(lines: Iterable[bytes], file: IO[bytes]) -> None:
    for line in filter(bytes.strip, lines):
        message = json.loads(line)
        if "result" not in message:
            raise ValueError(f"etcd said {message}")
        file.write(base64.b64decode(message["result"].get("blob", "")))
    file.flush()
    os.fsync(file.fileno())


def _verify(file: IO[bytes]) -> None:
    """etcd ends a snapshot with the SHA-256 of all that comes before."""
    size, digest = file.seek(0, os.SEEK_END) - _DIGEST_BYTES, hashlib.sha256()
    file.seek(16)
    if file.read(len(_MAGIC)) != _MAGIC:
        raise ValueError("what it sent is no database")
    file.seek(0)
    for start in range(0, size, _BLOCK):
        digest.update(file.read(min(_BLOCK, size - start)))
    if file.read() != digest.digest():
        raise ValueError("its checksum is wrong")


def store(lines: Iterable[bytes], backup: Backup) -> Path:
    """`lines` are the gateway's answer. No older snapshot is deleted before this one is known to be whole."""
    folder = Path(backup["folder"])
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left in folder.glob(f"{_UNFINISHED}*"):
        left.unlink()
    path = folder / f"etcd-{datetime.now(timezone.utc):%Y%m%dT%H%M%S.%f}Z-{backup['reason']}.db"
    with tempfile.NamedTemporaryFile(dir=folder, prefix=_UNFINISHED) as file:
        _receive(lines, file)
        _verify(file)
        os.link(file.name, path)
    others = sorted(
        (each for each in folder.iterdir() if _OWN_NAME.fullmatch(each.name) and each != path), reverse=True
    )
    for old in others[backup["keep"] - 1 :]:
        old.unlink()
    return path


@remote("host_kubeadm")
def save(backup: Backup) -> Result:
    if not backup["keep"]:
        return {}
    url = gateway.local_url()

    def attempt() -> Path:
        with gateway.request(f"{url}/v3/maintenance/snapshot", {}) as answer:
            return store(answer, backup)

    try:
        path = retry(attempt, lambda error: isinstance(error, gateway.FAILURES), every(2, _RETRY_SECONDS))
    except gateway.FAILURES as error:
        raise NodenameError(
            f"cannot save a snapshot of etcd at {url} in {backup['folder']}: {error}. Repair that, or set another "
            "nodename_etcd_snapshot_dir. To go on without a snapshot, set nodename_etcd_snapshots=0."
        ) from None
    return {"changed": True, "snapshot": str(path)}
