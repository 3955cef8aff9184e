"""Python on a test host loads this at its start."""

import os

import code_cache
import fast_clock

code_cache.install()
if not os.path.exists("/opt/test/real-time"):
    fast_clock.install()
