"""The histories of `history`, in which certificates are also renewed and approved, and settings are changed."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from ansible_collections.nodename.kube.plugins.module_utils._kube.signing import CSRS
from tests.simulation.history import COURSE, History
from tests.simulation.mishaps import PLACE
from tests.simulation.world import stamp
from tests.support.signing import csr_object, request_text

OVERRIDES = {
    "ClusterConfiguration": {"apiServer": {"extraArgs": {"v": "2"}}},
    "KubeletConfiguration": {"maxPods": 50},
}


class UpkeepHistory(History):
    def take_turn(self, name, place, course, **variables):
        """The checks, and then the turn of one host."""
        roles = [("resolve", "decide"), (name, "check"), (name, "main")]
        command = self.command(name, [(place, "host")], False, roles=roles)
        command.variables.update(variables, __resolve_workflow=name)
        self.start(command, course)

    @rule(place=PLACE, course=COURSE)
    def user_renews(self, place, course):
        """A kubelet that hangs is one whose certificate has expired."""
        self.take_turn("renew", place, course, nodename_renew_all=True)

    @rule(place=PLACE, course=COURSE)
    def user_reconfigures(self, place, course):
        self.take_turn("reconfigure", place, course, nodename_kubeadm_overrides=OVERRIDES)

    @rule(place=PLACE, wanted=PLACE, by_kubeconfig=st.booleans(), course=COURSE)
    def a_kubelet_asks_and_the_timer_approves(self, place, wanted, by_kubeconfig, course):
        """It may ask for another's address."""
        world, asker, address = self.world, self.at(place)[-1], self.at(wanted)[-1].address
        if asker.running and asker.joined:
            csr = csr_object(f"csr-{len(world.requests)}", request_text(asker.joined, asker.joined, address))
            csr["spec"].update(username=f"system:node:{asker.joined}", groups=["system:nodes"])
            csr["metadata"]["creationTimestamp"] = stamp(world.now)
            world.requests[world.api.put(f"{CSRS}/{csr['metadata']['name']}", csr)["metadata"]["uid"]] = asker, address
            world.wait(100)
        self.start(self.command("approve", [], by_kubeconfig), course)
