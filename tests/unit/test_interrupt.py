import signal
import threading
import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.interrupt import interrupted_when


@pytest.mark.parametrize("inherited", [signal.default_int_handler, signal.SIG_IGN])
def test_abandoned_work_stops_even_in_a_background_job(inherited):
    before = signal.signal(signal.SIGINT, inherited)
    try:
        with pytest.raises(KeyboardInterrupt), interrupted_when(lambda: True):
            time.sleep(30)
        assert signal.getsignal(signal.SIGINT) == inherited
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_ctrl_c_that_reaches_another_thread_stops_the_work():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    work_ended = threading.Event()
    work = threading.Timer(30, work_ended.set)
    ctrl_c = threading.Timer(0.1, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGINT))
    work.start()

    def wait():
        ctrl_c.start()
        work_ended.wait()

    try:
        with pytest.raises(KeyboardInterrupt), interrupted_when(lambda: False):
            wait()
        assert not work_ended.is_set()
    finally:
        work.cancel()
        signal.signal(signal.SIGINT, before)
