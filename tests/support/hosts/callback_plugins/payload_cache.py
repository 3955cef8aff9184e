"""Carries the modules that Ansible has packed over to a test's next run, which would spend seconds packing them."""

import os
import shutil
from pathlib import Path

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "payload_cache"

    def v2_playbook_on_start(self, playbook):
        self._kept = Path(os.environ["TEST_PAYLOAD_CACHE"])
        self._own = Path(constants.DEFAULT_LOCAL_TMP) / "ansiballz_cache"
        if self._kept.exists():
            shutil.copytree(self._kept.resolve(), self._own, dirs_exist_ok=True)

    def v2_playbook_on_stats(self, stats):
        """Runs may overlap, so each makes a whole copy and then points the link at it."""
        if self._own.exists():
            copy = shutil.copytree(self._own, f"{self._kept}-{os.getpid()}")
            os.symlink(copy, f"{copy}.link")
            os.replace(f"{copy}.link", self._kept)
