"""The invariants of the playbook events, checked against the model's own truth."""

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES
from tests.simulation.api import PODS
from tests.simulation.judge import is_fenced, require
from tests.simulation.world import is_ready

# By then a Node shows that an event is over, even where nothing else tells.
OUTDATED = 700


def is_cordoned(node):
    return bool(node["spec"].get("unschedulable"))


def takes_pods(node):
    return is_ready(node) and not is_cordoned(node) and not node["spec"].get("taints")


class EventJudge:
    """`by_hand` has the instances whose Nodes an operator has cordoned.

    A handler answers for the cluster as it was when it last read it, and `takers` are the workers that took pods then.
    """

    def __init__(self):
        self.cloud = self.world = self.cap = None
        self.by_hand, self.takers = set(), []

    def workers_taking_pods(self):
        return [owner for node in self.world.nodes() if takes_pods(node) and (owner := self.world.owner(node))]

    def only_advised(self, instance):
        return not self.cloud.about(instance, "going")

    def is_doomed(self, instance):
        """Whether it runs yet, and an event that nobody has called off says that it is about to go."""
        acting = any(each.event.instance is instance and each.then != "running" for each in self.cloud.actions.values())
        latest = self.cloud.about(instance, "going")[-1:]
        return (acting or instance in self.cloud.warned) and not latest[0].called_off

    def watch(self, api, path, before, after):
        if path.startswith(PODS):
            self._evicts(self.world.owner(api.objects[f"{NODES}/{before['spec']['nodeName']}"]))
        elif path.startswith(NODES) and (not after or is_fenced(after)):
            require(self.world.owner(before).state == "terminated", 1, f"events takes for dead the Node {path}")
        elif path.startswith(NODES) and is_cordoned(after) and not is_cordoned(before):
            self._cordons(self.world.owner(after))
        elif path.startswith(NODES) and is_cordoned(before) and not is_cordoned(after):
            self._uncordons(self.world.owner(after), before)

    def _calls_for_it(self, instance):
        now, events = self.world.now, self.cloud.about(instance, "going", "advice")
        return [each for each in events if each.start <= now < each.end + OUTDATED and not each.called_off]

    def _cordons(self, instance):
        world = self.world
        require(self._calls_for_it(instance), 6, f"{instance.id} is cordoned for no event that still counts")
        held = [world.owner(node) for node in world.nodes() if is_cordoned(node)]
        advised = [each for each in held if self.only_advised(each) and each not in self.by_hand]
        require(len(advised) <= self.cap, 4, f"advice keeps {len(advised)} Nodes cordoned")
        require(sum(each.control_plane for each in advised) <= 1, 4, "advice takes two control planes")
        if self.only_advised(instance):
            self._leaves_a_worker(instance, "cordons")

    def _evicts(self, instance):
        if self.only_advised(instance):
            self._leaves_a_worker(instance, "empties")

    def _leaves_a_worker(self, instance, act):
        others = [each for each in self.takers if each is not instance and not each.control_plane]
        require(others or instance.control_plane, 4, f"advice {act} the last worker, {instance.id}")

    def _uncordons(self, instance, node):
        require(instance not in self.by_hand, 6, f"the operator's cordon of {instance.id} is lifted")
        known = self.is_doomed(instance) and self.cloud.about(instance, "going")[-1] in self.noted(instance, node)
        require(not known, 6, f"the doomed {instance.id} is uncordoned")

    def noted(self, instance, node):
        """The events that a handler has put on the Node's record."""
        text = node["metadata"]["annotations"].get("nodename.kube/events", "")
        return [each for each in self.cloud.about(instance, "going", "advice") if each.key in text]

    def completes(self, action):
        instance = action.event.instance
        node = self.world.node_of(instance)
        if action.then == "running":
            require(takes_pods(node), 5, f"{instance.id} is launched, and takes no pods")
        else:
            empty = is_cordoned(node) and not self.world.pods_on(node)
            require(empty, 5, f"{instance.id} is terminated, and is not drained")

    def has_caught_up(self):
        """Every event has arrived, and a run has ended since."""
        for node in self.world.nodes():
            instance = self.world.owner(node)
            if self.is_doomed(instance):
                free = [
                    pod for pod in self.world.pods_on(node) if pod["metadata"]["name"] not in self.world.api.protected
                ]
                require(is_cordoned(node) and not free, 5, f"the event about the doomed {instance.id} is lost")
        for action in self.cloud.actions.values():
            node = self.world.node_of(action.event.instance)
            ready = takes_pods(node) if action.then == "running" else not self.world.pods_on(node)
            require(action.event.called_off or not ready, 5, f"the hook of {action.event.instance.id} is left waiting")
        if all(map(takes_pods, self.world.nodes())) and all(each.running for each in self.world.instances):
            due = [each for each in self.cloud.events if each.start <= self.world.now - 1 < each.end - 2 < float("inf")]
            lost = [each for each in due if each.kind == "advice" and not each.called_off]
            require(not any(self.only_advised(each.instance) for each in lost), 5, "a scheduled change is lost")

    def has_outlived_everything(self):
        for node in self.world.nodes():
            instance = self.world.owner(node)
            if is_ready(node) and instance.running and instance not in self.by_hand:
                require(not is_cordoned(node), 6, f"{instance.id} stays cordoned, with no reason left")
