"""`up FOLDER` lays out the scenario's hosts and serves their metadata in the background. `down FOLDER` ends that."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.layouts import LAYOUTS, lay
from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox


def serve(folder):
    with (folder / "pid").open("w") as pid, MetadataServer({}) as metadata:
        fcntl.flock(pid, fcntl.LOCK_EX)
        print(os.getpid(), file=pid, flush=True)
        sandbox = Sandbox(folder, metadata)
        for name, files in LAYOUTS.items():
            lay(sandbox.add(name), files())
        (folder / "endpoint").write_text(metadata.endpoint())
        print("ready", flush=True)
        signal.pause()


def up(folder):
    down(folder)
    folder.mkdir(parents=True)
    with (folder / "log").open("w") as log:
        argv = [sys.executable, __file__, "serve", folder]
        server = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, start_new_session=True
        )
    if not server.stdout.readline():
        sys.exit((folder / "log").read_text())


def down(folder):
    """The server locks its pid file, so an id that has passed to another process is left alone."""
    with contextlib.suppress(FileNotFoundError), (folder / "pid").open() as pid:
        try:
            fcntl.flock(pid, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.kill(int(pid.read()), signal.SIGTERM)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    {"up": up, "down": down, "serve": serve}[sys.argv[1]](Path(sys.argv[2]))
