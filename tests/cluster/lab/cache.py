"""Keep what is slow to build between runs."""

import hashlib
import shutil
import time
from pathlib import Path

from tests.support.kubernetes import cache_dir, locked

# A build with other inputs may belong to another checkout's running lab, so it is kept for a while.
KEEP_SECONDS = 24 * 3600


def cached(name, recipe, inputs, build):
    """The folder that `build(folder)` fills; built again when the file `recipe` or one of `inputs` has changed."""
    key = hashlib.sha256(Path(recipe).read_bytes())
    for path in sorted(map(Path, inputs)):
        key.update(f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}\n".encode())
    parent = cache_dir() / name
    folder = parent / key.hexdigest()[:16]
    with locked(cache_dir() / f"{name}.lock"):
        if not folder.exists():
            partial = parent / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            build(partial)
            partial.rename(folder)
        folder.touch()
        for other in parent.iterdir():
            if other.stat().st_mtime < time.time() - KEEP_SECONDS:
                shutil.rmtree(other)
    return folder
