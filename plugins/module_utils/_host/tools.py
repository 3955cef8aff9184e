"""Find the Kubernetes programs on a host."""

from __future__ import annotations

import os
import shutil

from .._core import paths
from .disk import Disk


def find_program(name: str, bin_dir: str = "", root: str = "/") -> str | None:
    """Look in `bin_dir` and the usual folders, which sudo's PATH may lack, then on the PATH.

    The kubectl that comes with k3s or RKE2 is the last resort.
    """
    disk = Disk(root)
    folders = [disk.locate(folder) for folder in (bin_dir, *paths.BIN_FOLDERS) if folder]
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))
    if found or name != "kubectl":
        return found
    from .supervisor import program_folders  # compiled on every execution, if it stood above

    return shutil.which(name, path=os.pathsep.join(map(disk.locate, program_folders(disk))))
