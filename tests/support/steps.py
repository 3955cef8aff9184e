"""Run a step in this process, without Ansible."""

import importlib
import json

from ansible_collections.nodename.kube.plugins.plugin_utils._engine.context import Context
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import Step
from ansible_collections.nodename.kube.plugins.plugin_utils._model.decision import Plan
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import workflow_named
from tests.support.ansible import ROOT


class Runner:
    """Notes what modules are asked to do, and does nothing."""

    def __init__(self):
        self.asked = []

    def execute(self, module, args):
        self.asked.append({"operation": args["operation"], **args["params"], **args["secrets"]})
        return {"value": {}}

    def set_aside(self, text):
        return text

    kept = set_aside

    def given(self):
        return [], set()

    def variables(self, variables, templated):
        return Variables(variables)


def context_for(workflow, task_vars, **more):
    return Context(task_vars, Runner(), workflow_named(workflow), **more)


def host_result(decision, plan=None):
    """What the role resolve leaves in `__resolve_node`."""
    return {"known": "{}", "decision": json.dumps(vars(decision)), "whole_plan": json.dumps(vars(plan or Plan()))}


def every_step():
    """By name. The registry itself imports only what a run asks for."""
    for path in [*(ROOT / "plugins/plugin_utils").glob("_[ow]*/**/[a-z]*.py")]:
        importlib.import_module(
            ".".join(["ansible_collections.nodename.kube", *path.relative_to(ROOT).with_suffix("").parts])
        )
    return Step.ALL
