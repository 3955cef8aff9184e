"""Start faster where code comes as source in a zip file and is compiled at every run: in a module, or nodename-boot."""

from __future__ import annotations

import gc
import os
import sys
import zipimport


class _Importer(zipimport.zipimporter):
    """Python's own compiles each file twice, the first time only to learn its name."""

    def get_filename(self, fullname: str) -> str:
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"


def speed_up() -> None:
    """Call this before the other imports, and only in a process of our own."""
    gc.freeze()  # what Ansible has loaded stays until the end, so no collection need look at it
    sys.path_hooks.insert(0, _Importer)
    sys.path_importer_cache.pop(os.path.dirname(__file__), None)
