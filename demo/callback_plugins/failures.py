"""Shows failed tasks only. The playbooks print their tables themselves."""

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "failures"

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._display.display(str(result._result.get("msg", result._result)))

    v2_runner_on_unreachable = v2_runner_on_failed
