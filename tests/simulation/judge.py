"""The guard's invariants, checked against the model's own truth. Each failure starts with its invariant's number."""

import contextlib
import json
from collections import defaultdict
from dataclasses import dataclass, field

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import NODES
from ansible_collections.nodename.kube.plugins.module_utils._kube.signing import CSRS
from tests.simulation.world import is_ready

DAY = 24 * 3600
# The reason that each step begins, and that each step ends.
_BEGINS = {"drain.drain_targets": "drain", "maintenance.drain": "maintenance", "remove.drain": "remove"}
_BEGINS.update({"upgrade.drain": "upgrade", "rename.drain": "rename", "reconfigure.drain": "reconfigure"})
_ENDS = {f"{name}.uncordon": name for name in ("maintenance", "upgrade", "rename", "reconfigure")}


class Broken(AssertionError):
    pass


def require(condition, invariant, what):
    if not condition:
        raise Broken(f"invariant {invariant}: {what}")


@dataclass
class Command:
    """What a user typed. It may be run again.

    `meant` has the machine of each target that says which. Any other means whatever it finds, until a run has acted on
    that, which `acted` records.
    """

    name: str
    variables: dict
    meant: dict = field(default_factory=dict)
    tags: tuple = ()
    roles: tuple = ()
    host: str = ""
    acted: dict = field(default_factory=dict)

    @property
    def targets(self):
        return self.variables.get("nodename_targets", [self.host] if self.host else [])


def is_fenced(node):
    return any(each["key"].endswith("/out-of-service") for each in node["spec"].get("taints") or [])


class Judge:
    """`run` is the one whose step is running. `reasons` has the true reasons for each Node's cordon, by uid."""

    def __init__(self):
        self.world = self.run = self.broken = None
        self.reasons = defaultdict(set)
        # The control planes that a run has let its user take down.
        self.handed_over = {}

    @contextlib.contextmanager
    def watching(self):
        """Nothing more is played after a failure, which later ones would only hide."""
        self.broken = True
        yield
        self.broken = False

    def begin(self, run):
        run.found, run.cluster, run.nodes, run.revived = defaultdict(set), None, [], []

    def named(self, target=None):
        """The machines that the user has named, with one target or with any."""
        command, found = self.run.command, set()
        for each in [target] if target else command.targets:
            earlier, when = command.acted.get(each, (set(), 0))
            fresh = earlier if earlier and self.world.now - when < DAY else self.run.found[each]
            found |= {command.meant[each]} if each in command.meant else fresh
        return found

    def reaches(self, cluster):
        self.run.cluster = self.run.cluster or cluster

    def connects(self, host, instance):
        self.run.found[host] = self.run.found[host] or {instance}

    def watch(self, api, path, before, after):
        """A run has written to a cluster."""
        run, command = self.run, self.run.command
        require(not command.tags, 7, f"{command.name} was left out by its tags, and wrote {path}")
        require(
            api.name == (run.cluster or "blue"), 2, f"{command.name} began in {run.cluster}, and wrote to {api.name}"
        )
        if api is self.world.api and path.startswith(CSRS):
            asker, address = self.world.requests[after["metadata"]["uid"]]
            require(asker.running and asker.address == address, 1, f"{asker} gets a certificate for {address}")
        if api is not self.world.api or not path.startswith(NODES):
            return
        if not before:
            self._inherits(after, self.world.answers_for(command.host))
            return
        if command.name == "remove":
            command.acted.update({each: (self.named(each), self.world.now) for each in command.targets})
        if not after or after["metadata"].get("deletionTimestamp") != before["metadata"].get("deletionTimestamp"):
            self._harms(self._depends_on(before), "deletes the Node of")
        elif is_fenced(after) and not is_fenced(before):
            self._harms(self._depends_on(before), "fences")
        if after and after["spec"].get("unschedulable") and not before["spec"].get("unschedulable"):
            require("nodename.kube/cordoned-by" in after["metadata"]["annotations"], 6, "a cordon has no reason")

    def _inherits(self, node, instance):
        """A rename has made the Node, and what kept the old one cordoned still holds."""
        earlier = [uid for uid, owner in self.world.owners.items() if owner is instance]
        self.world.owners[node["metadata"]["uid"]] = instance
        self.reasons[node["metadata"]["uid"]] = {"rename", *(self.reasons[earlier[-1]] if earlier else ())} - {"dead"}

    def _depends_on(self, node):
        """Its instance, unless that is unknowable and has been reset, which silences it and leaves nothing to harm."""
        owner = self.world.owner(node)
        return None if owner and self.world.is_unknowable(owner) and not owner.joined else owner

    def _harms(self, instance, act):
        if instance and instance.running:
            require(instance in self.named(), 1, f"{self.run.command.name} {act} {instance}, which nobody named")

    def _spares_a_control_plane(self, instance, act):
        world = self.world
        others = [node for node in world.nodes() if (owner := world.owner(node)) and owner.control_plane]
        ready = [node for node in others if world.owner(node) is not instance and is_ready(node)]
        require(ready, 3, f"{self.run.command.name} {act} the last Ready control plane, {instance}")

    def resets(self, instance):
        require(not self.run.command.tags, 7, "a run that its tags left out resets a host")
        self._harms(instance, "resets")
        node = self.world.node_of(instance)
        drained = not (node and instance.joined == node["metadata"]["name"] and self.world.pods_on(node))
        require(drained, 1, f"{instance} is reset under its pods")
        if instance.serving and not self.world.shape.stacked:
            self._spares_a_control_plane(instance, "resets")
        require(not instance.serving or instance not in self.world.members, 3, "a member is reset, and stays a member")

    def certifies(self, instance, name, owner):
        """`owner` had the Node of that name when the certificate was signed, if the API could tell."""
        self._harms(instance, "gives a certificate to")
        require(owner in (instance.id, None), 1, f"{instance} gets the certificate of {name}, which is {owner}'s")

    def removes_member(self, instance):
        if instance.serving:
            self._harms(instance, "removes the etcd member of")
            self._spares_a_control_plane(instance, "takes out of etcd")
        rest = [each for each in self.world.members if each is not instance]
        require(sum(each.serving for each in rest) > len(rest) // 2, 3, f"etcd loses its quorum without {instance}")

    def stops(self, instance):
        """For a while. An only control plane has to, and so does one of only two members."""
        world, node = self.world, self.world.node_of(instance)
        self._harms(instance, "stops")
        if instance.serving and node and is_ready(node):
            if sum(bool((owner := world.owner(each)) and owner.control_plane) for each in world.nodes()) > 1:
                self._spares_a_control_plane(instance, "stops")
            spared = len(world.members) < 3 or not world.has_quorum() or world.has_quorum(without=instance)
            require(spared, 3, f"etcd loses its quorum while {instance} is down")
            others = [each for each, run in self.handed_over.items() if each is not instance and run.error is None]
            require(not others, 3, f"{instance} goes down while another run has {others} down")

    def has_run(self, step, result, facts):
        run, world = self.run, self.world
        if step == "resolve.read_cluster" and result.get("answered") and not run.nodes:
            run.nodes = world.nodes()
            run.revived = [node for node in run.nodes if is_ready(node)]
            for node in run.nodes:
                for word in (
                    node["metadata"]["name"],
                    *(each["address"] for each in node.get("status", {}).get("addresses", [])),
                ):
                    run.found[word].add(world.owner(node))
        if step == "drain_host" and (instance := world.answers_for(run.command.host)) in self.named():
            self.stops(instance)
            self.handed_over.update({instance: run} if instance.serving else {})
        if step == "maintenance.wait":
            self.handed_over = {each: other for each, other in self.handed_over.items() if other is not run}
        self._follow_reasons(step, result, facts)

    def _follow_reasons(self, step, result, facts):
        """After a failure, only the Node can tell how far a step came with its own reason."""
        own = _BEGINS.get(step) or _ENDS.get(step)
        names = facts.get("__drain_nodes", {}).get("nodes") or [facts.get("kube_node_name")]
        if step == "rename.drain":
            names = [json.loads(facts["__resolve_node"]["whole_plan"])["in_use"]]
        for node in self.world.nodes():
            held, mine = self.reasons[node["metadata"]["uid"]], node["metadata"]["name"] in names
            on_record = (
                " ".join(node["metadata"].get("annotations", {}).values()) if node["spec"].get("unschedulable") else ""
            )
            if step == "drain.uncordon_targets" and mine and not result.get("failed"):
                held.clear()
            elif own and mine and not result.get("failed") and (step in _ENDS or is_ready(node)):
                (held.add if step in _BEGINS else held.discard)(own)
            elif own:
                (held.add if own in on_record else held.discard)(own)
            (held.add if is_fenced(node) and on_record else held.discard)("dead")
            if step in _BEGINS and mine and not result.get("failed") and is_ready(node):
                require(not self.world.pods_on(node), 7, f"{step} has succeeded, and left pods")

    def check_cordons(self):
        for node in self.world.nodes():
            held, cordoned = self.reasons[node["metadata"]["uid"]], bool(node["spec"].get("unschedulable"))
            require(
                cordoned == bool(held), 6, f"{node['metadata']['name']} has the reasons {held}, and cordoned={cordoned}"
            )

    def has_ended(self, run):
        if run.error or run.command.tags or run.cluster == "green":
            return
        now = {node["metadata"]["uid"]: node for node in self.world.nodes()}
        for node in [now[uid] for each in run.nodes if (uid := each["metadata"]["uid"]) in now]:
            if run.command.name == "remove":
                owner = self.world.owner(node)
                by_id = [target for target in run.command.targets if owner and target == owner.id]
                left = node["metadata"].get("deletionTimestamp") or (by_id and self.world.shape.provider_ids)
                require(not (left and owner in self.named()), 7, f"remove has succeeded, and left {owner}'s Node")
        for node in run.revived if run.command.name == "prune" else []:
            current = now.get(node["metadata"]["uid"])
            if current and current["status"]["conditions"] == node["status"]["conditions"]:
                require(not is_fenced(current), 6, "prune has left its taint on a Ready Node")
