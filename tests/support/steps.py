"""Run a step in this process, without Ansible."""

import json

from ansible_collections.nodename.kube.plugins.plugin_utils._engine.context import Context
from ansible_collections.nodename.kube.plugins.plugin_utils._model.decision import Plan
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import WORKFLOWS


class Runner:
    """Notes what modules are asked to do, and does nothing."""

    def __init__(self):
        self.asked = []

    def execute(self, module, args):
        self.asked.append(args)
        return {}

    def variables(self, variables, templated):
        return Variables(variables)


def context_for(workflow, task_vars, **more):
    return Context(task_vars, Runner(), WORKFLOWS[workflow], **more)


def host_result(decision, plan=None):
    """What the role resolve leaves in `__resolve_node`."""
    return {"known": "{}", "decision": json.dumps(vars(decision)), "whole_plan": json.dumps(vars(plan or Plan()))}
