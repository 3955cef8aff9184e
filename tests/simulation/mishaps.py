"""What can befall the model between any two steps of a run.

A `place` picks one of the cluster's addresses. Harm needs several things to befall one machine, so None, which stands
for the history's focus, is the most likely.
"""

from dataclasses import dataclass

from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY, REASONS, TAINTED_WITH
from tests.simulation.judge import DAY
from tests.simulation.world import FORGOTTEN

PLACE = st.sampled_from([None] * 15 + list(range(5)))
LATER = st.sampled_from([700, 700, 700, FORGOTTEN, FORGOTTEN, 60, 0, DAY])


def _delete_node(world, instance):
    """As a cloud controller does, which knows nothing of etcd."""
    if node := world.node_of(instance):
        del world.api.objects[f"{NODES}/{node['metadata']['name']}"]


@dataclass
class InstanceBecomes:
    state: str
    place: object
    later: int

    def befall(self, history):
        instance = history.at(self.place)[-1]
        if instance.state in ("running", "stopped") and instance.state != self.state:
            history.world.set_state(instance, self.state)
        history.world.wait(self.later)


@dataclass
class AddressPassesOn:
    """The inventory may gain the successor, and loses nobody."""

    node_goes: bool
    listed: bool
    place: object
    later: int

    def befall(self, history):
        world, old = history.world, history.at(self.place)[-1]
        if old.state != "terminated":
            world.set_state(old, "terminated")
        if self.node_goes:
            _delete_node(world, old)
        new = world.launch(old.address, old.control_plane)
        if self.listed:
            world.list_host(new)
        world.wait(self.later)


@dataclass
class KubeletBecomes:
    """One that is unknowable keeps reporting."""

    state: str
    place: object
    later: int

    def befall(self, history):
        instance = history.at(self.place)[-1]
        instance.kubelet = "sick" if history.world.is_unknowable(instance) and self.state == "hung" else self.state
        history.world.wait(self.later)


@dataclass
class AnotherControlPlane:
    """Any but the focus."""

    state: str
    which: int

    def befall(self, history):
        world = history.world
        others = [each for each in world.instances if each.serving and each not in history.at(None)]
        for instance in others[self.which % len(others) :][:1] if others else []:
            if self.state == "hung":
                instance.kubelet = self.state
            else:
                world.set_state(instance, self.state)
            if self.state == "terminated":
                _delete_node(world, instance)
        world.wait(60)


@dataclass
class OperatorSets:
    what: str
    place: object

    def befall(self, history):
        world, node = history.world, history.world.node_of(history.at(self.place)[-1])
        if node and self.what == "finalizer":
            world.change(node, {"metadata": {"finalizers": ["example.com/hold"]}})
        elif node and self.what == "budget":
            world.api.protected.update(pod["metadata"]["name"] for pod in world.pods_on(node))
        elif node:
            self._cordon(world, node, history.judge.reasons[node["metadata"]["uid"]])

    def _cordon(self, world, node, held):
        if self.what == "uncordon":
            world.change(node, {"spec": {"unschedulable": None}})
            held.clear()
        elif not held:
            # Annotations that an earlier `kubectl uncordon` has left would claim this cordon, which nothing can detect.
            annotations = dict.fromkeys([CORDONED_BY, REASONS, TAINTED_WITH])
            world.change(node, {"metadata": {"annotations": annotations}, "spec": {"unschedulable": True}})
            held.add("operator")


@dataclass
class ContextChanges:
    def befall(self, history):
        history.world.context = "green"


FLAP = st.builds(KubeletBecomes, st.sampled_from(["hung", "hung", "sick", "well"]), PLACE, LATER)
LOSS = st.builds(AnotherControlPlane, st.sampled_from(["hung", "stopped", "terminated"]), st.sampled_from([0, 1]))
MISHAP = st.one_of(
    st.builds(AddressPassesOn, st.booleans(), st.booleans(), PLACE, LATER),
    FLAP,
    LOSS,
    st.builds(InstanceBecomes, st.sampled_from(["terminated", "stopped", "running", "shutting-down"]), PLACE, LATER),
    st.builds(ContextChanges),
    st.builds(OperatorSets, st.sampled_from(["finalizer", "budget", "cordon", "uncordon"]), PLACE),
)
