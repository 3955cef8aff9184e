"""A recent amazon.aws, beside whichever one the virtual environment has.

It comes out of a release of the `ansible` package, which pip can download whatever Python that release asks for.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.support.kubernetes import Unavailable, cache_dir, locked, require

# It holds amazon.aws 12.0.0, which needs ansible-core 2.18.
ANSIBLE = "15.0.0"
_COLLECTION = "ansible_collections/amazon/aws/"


def collections_path():
    """A folder for ANSIBLE_COLLECTIONS_PATH, filled if need be. Skips the test where that is impossible."""
    try:
        return install()
    except Unavailable as error:
        reason = str(error)
    return require(False, reason)


def install():
    """As `collections_path`, for use outside a test: raises Unavailable."""
    folder = cache_dir() / f"amazon-aws-of-ansible-{ANSIBLE}"
    done = folder / ".complete"
    with locked(cache_dir() / f"{folder.name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(_download(scratch)) as wheel:
                wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith(_COLLECTION)])
            done.touch()
    return folder


def _download(folder):
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python", f"--dest={folder}"]
    downloaded = subprocess.run(
        [sys.executable, "-m", "pip", "download", *options, f"ansible=={ANSIBLE}"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if downloaded.returncode:
        raise Unavailable(f"pip could not download ansible {ANSIBLE}: {downloaded.stderr.strip()[-500:]}")
    return next(Path(folder).glob("*.whl"))
