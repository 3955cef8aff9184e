"""ansible-rulebook, in a virtual environment of its own, so that its pins stay out of the project's."""

import shutil
import subprocess
import sys

from tests.support.kubernetes import Unavailable, cache_dir, locked, require

VERSION = "1.3.2"


def program():
    """The path of ansible-rulebook, installed if need be. Skips the test where that is impossible."""
    require(shutil.which("java"), "ansible-rulebook needs Java 17 or later")
    try:
        return install()
    except Unavailable as error:
        reason = str(error)
    return require(False, reason)


def install():
    """As `program`, for use outside a test: raises Unavailable."""
    folder = cache_dir() / f"ansible-rulebook-{VERSION}-python{sys.version_info.major}.{sys.version_info.minor}"
    done = folder / ".complete"
    with locked(cache_dir() / f"{folder.name}.lock"):
        if not done.exists():
            _run(sys.executable, "-m", "venv", "--clear", folder)
            _run(folder / "bin/python", "-m", "pip", "install", "--quiet", f"ansible-rulebook=={VERSION}", "boto3")
            done.touch()
    return folder / "bin/ansible-rulebook"


def _run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"ansible-rulebook {VERSION} could not be installed: {done.stderr.strip()[-500:]}")
