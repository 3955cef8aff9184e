"""Run the lab's programs, free of the caller's proxies and other settings."""

import os
import signal
import subprocess
from contextlib import suppress

ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


class CommandFailed(subprocess.CalledProcessError):
    def __str__(self):
        return f"{self.cmd} exited with {self.returncode}:\n{self.stdout}{self.stderr}"


def run(*argv, stdin=None, check=True, timeout=300, label=None):
    """Like `subprocess.run`, but a timeout ends the program's children too, and an error shows the output."""
    argv = [str(word) for word in argv]
    label = label or " ".join(argv)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, env=ENVIRONMENT, text=True, start_new_session=True, **pipes) as process:
        try:
            stdout, stderr = process.communicate(stdin or "", timeout)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if check and process.returncode:
        raise CommandFailed(process.returncode, label, stdout, stderr)
    return subprocess.CompletedProcess(label, process.returncode, stdout, stderr)


def start(*argv, log, cwd="/"):
    """Start a program that outlives the caller, and is not its child."""
    with log.open("w") as output:
        subprocess.run(
            ["setsid", "--fork", *map(str, argv)],
            env=ENVIRONMENT,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=True,
        )
