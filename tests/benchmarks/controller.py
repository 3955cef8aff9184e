"""The collection's own work on the controller: a playbook's steps in one process, without Ansible or any host."""

import json
import time

from ansible_collections.nodename.kube.plugins.module_utils._core.names import ec2_hostnames
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.context import Context
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named, workflow_named
from tests.benchmarks.measure import REPEATS, row
from tests.support.apiserver import node_object
from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox
from tests.support.steps import Runner

SIZES = (500, 5000)
_INSPECT = [("resolve.inspect", "__resolve_host"), ("resolve.find_routes", "__resolve_routes")]
_DECIDE = [*_INSPECT, ("resolve.decide", "__resolve_fleet")]
# Each step, and the variable that its task registers.
PLAYBOOKS = {
    "names": [*_DECIDE, ("names.report", None)],
    "configure": [*_DECIDE, ("configure.kubelet", None), ("configure.kube_proxy", None)],
    "audit": [*_INSPECT, ("audit.run", None)],
}


class Replay(Runner):
    def __init__(self, snapshot):
        self.snapshot = snapshot

    def execute(self, module, args):
        assert module.endswith("host_snapshot"), "the hosts need no change"
        return {"value": json.loads(self.snapshot)}

    def show(self, text):
        pass

    def paint(self, text, tone):
        return text


def _template(folder):
    """The snapshot of a joined host that needs no change, and its settings."""
    with MetadataServer({}) as metadata:
        sandbox = Sandbox(folder, metadata)
        sandbox.vars.update(nodename_strategy="inventory")
        host = sandbox.add("the-name").join("the-name")
        sandbox.play("configure").ok()
        return json.dumps(host.inspect().snapshot), {**sandbox.vars, "nodename_root": str(host.root)}


def _fleet(template, size):
    snapshots, nodes = {}, []
    for number in range(size):
        name, address = f"node{number}", f"10.0.{number // 256}.{number % 256}"
        ec2 = ec2_hostnames(f"ip-{address.replace('.', '-')}", f"i-{number:017x}", "eu-west-1", "eu-west-1a", address)
        own = template.replace("the-name", name).replace(f"i-{1:017x}", ec2["instance_id"])
        snapshots[name] = json.dumps({**json.loads(own), "ec2": ec2})
        nodes.append(summarise(node_object(name, ec2["provider_id"], [address])))
    return snapshots, {"results": [{"cluster": json.dumps({"route": "", "nodes": nodes})}]}


def _cpu(playbook, snapshots, cluster, settings):
    names = list(snapshots)
    hostvars = {name: {"inventory_hostname": name, "group_names": ["kube_node"], **settings} for name in names}
    shared = {"hostvars": hostvars, "groups": {"all": names, "kube_node": names}, "ansible_inventory_sources": []}
    shared.update(ansible_play_batch=names, ansible_play_hosts_all=names, __resolve_cluster=cluster)
    start = time.process_time()
    for step, variable in PLAYBOOKS[playbook]:
        for name in names[:1] if step_named(step).for_batch else names:
            context = Context({**shared, **hostvars[name]}, Replay(snapshots[name]), workflow_named(playbook))
            result = dispatch(step_named(step), context, {})
            assert not result.get("changed")
            assert not result.get("failing")
            (shared if step_named(step).for_batch else hostvars[name])[variable or "unused"] = result
            for host, text in result["hosts"].items() if step == "resolve.decide" else ():
                hostvars[host]["__resolve_node"] = json.loads(text)
    return time.process_time() - start


def controller_growth(folder):
    template, settings = _template(folder)
    fleets = {size: _fleet(template, size) for size in SIZES}
    for playbook in PLAYBOOKS:
        few, many = (min(_cpu(playbook, *fleets[size], settings) for _ in range(REPEATS)) / size for size in SIZES)
        row(f"{playbook}: own cost per host, {SIZES[1]} against {SIZES[0]}", f"{many / few:.2f} times", "1.3 times")
