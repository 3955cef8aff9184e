import signal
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
