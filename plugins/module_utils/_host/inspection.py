"""One look at a host: its files and its instance."""

from __future__ import annotations

from typing import Sequence

from .._aws.imds import read_instance
from .._core.errors import NodenameError
from .._core.remote import remote
from .snapshot import take
from .snapshot_types import Probe, Snapshot


@remote("host_snapshot")
def inspect(root: str, probe: Probe, tools: Sequence[str], bin_dir: str, imds: str | None) -> Snapshot:
    """`imds` is the metadata service's endpoint, empty for the usual one, or None to leave it alone."""
    snapshot = take(root, probe, tools, bin_dir)
    try:
        snapshot["ec2"], snapshot["account"] = (None, "") if imds is None else read_instance(imds)
    except NodenameError as error:
        snapshot["ec2_error"] = str(error)
    return snapshot
