"""The labs that tests run on."""

import contextlib
import os

from tests.cluster.lab import Lab, unavailable
from tests.support.kubernetes import require


def own_lab(tmp_path_factory, *options):
    """Use as a context manager."""
    reason = unavailable()
    require(not reason, reason)
    return Lab(tmp_path_factory.mktemp("lab"), *options)


def session_lab(tmp_path_factory, *options):
    """Use as a context manager. NODENAME_LAB names the folder of a lab that is already up, and is left running."""
    folder = os.environ.get("NODENAME_LAB")
    return contextlib.nullcontext(Lab.attach(folder)) if folder else own_lab(tmp_path_factory, *options)
