"""The ordered log of changing commands, and the failures and hangs that a test asks for."""

import threading
from dataclasses import dataclass, field

PATIENCE = 120
FAILURE = "a failure that the test asked for"


class Failed(Exception):
    """A stand-in ends with status 1 and this output."""


@dataclass
class Fault:
    prefix: str
    output: str
    times: float


@dataclass
class Hold:
    """One call that hangs, before it has any effect."""

    prefix: str
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    killed: threading.Event = field(default_factory=threading.Event)

    def wait(self):
        """Wait until the command hangs."""
        assert self.reached.wait(PATIENCE), f"{self.prefix!r} never ran"

    def wait_until_killed(self):
        assert self.killed.wait(PATIENCE), f"{self.prefix!r} still runs"

    def release(self):
        """Let the command do its work, if its process still lives."""
        self.released.set()


class Recorder:
    """Commands are lines such as "w1 kubeadm reset". A test picks them by their first words."""

    def __init__(self):
        self.log = []
        self._faults, self._holds = [], []
        self._lock = threading.Lock()

    def take(self):
        """The lines since the last `take`."""
        with self._lock:
            taken, self.log = self.log, []
        return taken

    def fail(self, prefix, output=FAILURE, times=1):
        """The next calls fail, and have no effect. `times` may be math.inf."""
        self._faults.append(Fault(prefix, output, times))

    def hold(self, prefix):
        self._holds.append(Hold(prefix))
        return self._holds[-1]

    def mend(self):
        """Forget the failures, and release what hangs."""
        with self._lock:
            holds, self._faults, self._holds = self._holds, [], []
        for hold in holds:
            hold.release()

    def record(self, line, is_gone=lambda: False):
        """Note a call. Returns when it may take effect, and raises Failed if it may not."""
        with self._lock:
            self.log.append(line)
            hold = next((each for each in self._holds if _picks(each, line) and not each.reached.is_set()), None)
            fault = next((each for each in self._faults if _picks(each, line) and each.times > 0), None)
            if fault:
                fault.times -= 1
            if hold:
                hold.reached.set()
        while hold:
            released = hold.released.wait(0.02)
            if is_gone():
                hold.killed.set()
                raise Failed("killed")
            if released:
                break
        if fault:
            raise Failed(fault.output)


def _picks(rule, line):
    return f"{line} ".startswith(f"{rule.prefix} ")
