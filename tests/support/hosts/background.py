"""A playbook that runs while the test goes on."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from tests.support import ansible


class Background:
    """It leads a session of its own, like a command in a terminal. `pid` is ansible-playbook's."""

    def __init__(self, argv, env, log):
        self._log = log
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [str(word) for word in argv],
                env=ansible.environment(env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                # A shell makes its background jobs, and so perhaps these tests, ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.pid = self._process.pid

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def output(self):
        return self._log.read_text()

    def wait(self, timeout=600):
        """The finished run."""
        return ansible.Run(self._process.wait(timeout), self.output)

    def interrupt(self):
        """Press Ctrl-C."""
        os.killpg(self.pid, signal.SIGINT)
        return self.wait()

    def kill(self):
        """Kill Ansible and its workers, as a lost controller would be. What runs on the hosts lives on."""
        if self.running:
            for pid in _forks(self.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        return self.wait()


def _forks(leader):
    """The process and its children. Newer releases of Ansible move the workers out of its process group."""
    found = [leader]
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == leader:
                found.append(int(stat.parent.name))
    return found
