"""Run a step in this process, without Ansible."""

import importlib
import json

from ansible_collections.nodename.kube.plugins.module_utils._host import writer
from ansible_collections.nodename.kube.plugins.module_utils._host.disk import Disk
from ansible_collections.nodename.kube.plugins.plugin_utils._components import fleet_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.context import Context
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import Step, dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.workflow import COMPONENTS
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import layout_of
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.decision import Plan
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables
from ansible_collections.nodename.kube.plugins.plugin_utils._naming import identity
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import Fleet, decide_names
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named, workflow_named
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


def requests(host, roles=COMPONENTS, cluster=None, **variables):
    """What the roles would ask of the module host_files, given these further variables. Nothing is carried out."""
    seen = host.inspect()
    control_planes = [name for name, each in host.sandbox.hosts.items() if each.group == "kube_control_plane"]
    fleet = Fleet({host.name: seen}, cluster or Cluster(), control_planes)
    decide_names(fleet, {})
    fleet_plan.check_hosts(fleet, roles)
    fleet.stop_on_problems()
    task_vars = {
        **seen.settings.values,
        **variables,
        "inventory_hostname": host.name,
        "__resolve_host": {"host": seen.dumps()},
        "__resolve_node": host_result(fleet.decisions[host.name]),
    }
    context = context_for("configure", task_vars)
    for role in roles:
        dispatch(step_named(f"configure.{role}"), context, {})
    return context.runner.asked


def configure(host, *roles, cluster=None):
    """Write the host's files, and assert that a second run would ask for nothing. Returns the paths written."""
    roles = roles or COMPONENTS
    asked = requests(host, roles, cluster)
    files = [file for request in asked for file in request["files"]]
    texts = {path: text for request in asked for path, text in request["texts"].items()}
    disk = Disk(str(host.root))
    disk.write(writer.prepare(disk, files, texts)[0], {file["path"]: file["mode"] for file in files if file["mode"]})
    assert requests(host, roles, cluster) == []
    return {file["path"] for file in files}


def flags(host, name):
    """Every value that the kubelet's next start gives this flag."""
    return [flag.value for flag in layout_of(host.inspect()).service.flags() if flag.name == name]


def facts(host):
    return identity.facts(host.inspect())
