"""Stop work that nobody waits for any more. With pipelining, Ctrl-C sends a module no signal."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import threading
from typing import Callable, Iterator

_STDOUT = 1
_LOOK_SECONDS = 0.2
_WAKE = signal.SIGURG


def hung_up() -> bool:
    """Whether the reader of this module's result has gone."""
    watch = select.poll()
    watch.register(_STDOUT, select.POLLERR | select.POLLHUP)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in watch.poll(0))


@contextlib.contextmanager
def _signal_log() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether any thread has received a signal since its last call."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    os.set_blocking(writer, False)
    with open(reader, "rb", buffering=0) as log, open(writer, "wb"):
        before = signal.set_wakeup_fd(writer)
        try:
            yield lambda: bool(log.read())
        finally:
            signal.set_wakeup_fd(before)


@contextlib.contextmanager
def interrupted_when(abandoned: Callable[[], bool]) -> Iterator[None]:
    """Send the main thread a SIGINT, on which `subprocess.run` kills its program.

    The kernel may hand a Ctrl-C to any thread. Python acts on it only when the main thread wakes, so that is woken.
    """
    done, main, number = threading.Event(), threading.get_ident(), signal.SIGINT
    if signal.getsignal(number) == signal.SIG_IGN:  # as in a script's background job, which Ctrl-C must not reach
        number = signal.SIGUSR1
        signal.signal(number, signal.default_int_handler)
    signal.signal(_WAKE, lambda *_: None)

    def watch(signalled: Callable[[], bool]) -> None:
        while not done.wait(_LOOK_SECONDS):
            if abandoned():
                signal.pthread_kill(main, number)
                return
            if signalled():
                signal.pthread_kill(main, _WAKE)

    with _signal_log() as signalled:
        watcher = threading.Thread(target=watch, args=(signalled,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()


@contextlib.contextmanager
def until_hang_up() -> Iterator[None]:
    """For a module. It may have inherited an ignored SIGINT, and sudo passes other signals on to it alone."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with interrupted_when(hung_up):
        yield
