"""Some histories with the real playbooks, on light hosts around a real API server. They are for `make test-chaos`."""

import random

import pytest

from tests.integration.conftest import api, apiserver_session, cluster  # noqa: F401
from tests.simulation.judge import is_fenced, require
from tests.simulation.world import is_ready
from tests.support.fleet import refused_connection
from tests.support.moto_server import MotoServer

DOWN = {
    "status": {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}
}


class RealHistory:
    """`running` are the machines that must come to no harm, until the user names one."""

    def __init__(self, hosts, moto, chance):
        self.cluster, self.moto, self.chance, self.running = hosts, moto, chance, []
        hosts.vars.update(drain_retries=0, nodename_prune_max="100%")
        self.listed = {name: self.launch(name, name.startswith("cp")) for name in ("cp1", "cp2", "w1", "w2")}

    def launch(self, name, control_plane, **more):
        host = self.cluster.add_joined(name, control_plane, node=f"node-{name}", **more)
        host.vars["instance_id"] = host.instance.instance_id
        if name == "w2":  # the credentials cannot see it
            self.patch(host, {"metadata": {"annotations": {"nodename.kube/account": "222222222222"}}})
        else:
            self.moto.launch_as(host.instance.instance_id)
        self.running.append(host)
        return host

    def patch(self, host, change, part=""):
        if f"node-{host.name}" in self.cluster.nodes():
            self.cluster.api.request("PATCH", f"/api/v1/nodes/node-{host.name}{part}", change)

    def node_flaps(self):
        self.patch(self.chance.choice(self.running), DOWN, "/status")

    def address_passes_on(self):
        """The dead host's entry stays, and either answers as its successor or not at all."""
        old = self.listed["w1"]
        if old in self.running:
            self.running.remove(old)
            self.moto.client().terminate_instances(InstanceIds=[old.instance.instance_id])
            self.patch(old, DOWN, "/status")
            new = self.launch("w3", False, successor_of=old)
            through = {"ansible_python_interpreter": str(new.interpreter)}
            through["nodename_imds_endpoint"] = self.cluster.metadata.endpoint("w3")
            old.vars.update(self.chance.choice([through, refused_connection()]), ip=old.address)

    def user_removes(self):
        name, by_id = self.chance.choice(["w1", "w1", "cp1", "cp2"]), self.chance.random() < 0.3
        meant = self.listed[name]
        takes_control_plane = meant.control_plane and f"node-{name}" in self.cluster.nodes()
        run = self.cluster.play(
            "remove", env=self.moto.env, nodename_targets=meant.instance.instance_id if by_id else name
        )
        if not run.code:
            require(f"node-{name}" not in self.cluster.nodes(), 7, f"remove has left the Node of {name}")
            self.running = [host for host in self.running if host is not meant]
            ready = [node for name, node in self.cluster.nodes().items() if "cp" in name and is_ready(node)]
            require(ready or not takes_control_plane, 3, "remove has taken the last Ready control plane")

    def timer_prunes(self):
        self.cluster.play("prune", env=self.moto.env)

    def check(self):
        nodes = self.cluster.nodes()
        for host in self.running:
            node = nodes.get(f"node-{host.name}")
            require(host.kubelet.pid and node and not is_fenced(node), 1, f"{host.name} has come to harm")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_history(cluster, seed):  # noqa: F811
    chance = random.Random(seed)
    with MotoServer() as moto:
        history = RealHistory(cluster, moto, chance)
        for _ in range(3):
            chance.choice([history.node_flaps, history.address_passes_on])()
            chance.choice([history.user_removes, history.user_removes, history.timer_prunes])()
            history.check()
