"""What can happen, in any order: Hypothesis chooses, and the judge watches."""

import itertools

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.simulation.judge import DAY, Command, Judge
from tests.simulation.run import Run, Stage
from tests.simulation.world import FORGOTTEN, HOME, NEXT, Shape, World

SHAPES = st.builds(
    Shape,
    control_planes=st.sampled_from([2, 3, 2, 3, 1]),
    workers=st.just(2),
    stacked=st.booleans(),
    provider_ids=st.sampled_from([True, True, False]),
    named_by_id=st.booleans(),
    ids_in_inventory=st.booleans(),
    ssh_by_address=st.booleans(),
    stranger=st.sampled_from(["", "recorded account", "other account", "managed"]),
)
# Picks one of however many there are.
WHICH = st.sampled_from(range(12))
# Picks an address of the cluster. Harm needs several things to befall one machine, so most go to the history's focus.
PLACE = st.sampled_from([None] * 12 + list(range(5)))
LATER = st.sampled_from([700, 700, FORGOTTEN, 60, 0])
# How many steps a run makes before something else may happen.
STEPS = st.sampled_from([99] * 14 + list(range(4, 20)))
TARGET = st.tuples(PLACE, st.sampled_from(["host", "host", "id", "address", "name"]))
_AT_ONCE = 2


def pick(items, which):
    return list(items)[which % len(items)] if items else None


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.judge, self.runs, self.commands, self._pids = Judge(), [], [], itertools.count(1)
        self.world = None

    @initialize(shape=SHAPES, focus=st.sampled_from([-1, -1, -1, 0, 1]))
    def build(self, shape, focus):
        self.focus = focus
        self.world = self.judge.world = World(shape, self.judge.watch)
        Stage.world, Stage.judge, Stage.alive = self.world, self.judge, set()

    def teardown(self):
        while self.runs:
            self.go_on(0, 999)

    @invariant()
    def cordons_have_their_reasons(self):
        self.judge.check_cordons()

    def at(self, place):
        """The instances that have had an address, oldest first."""
        first = self.world.instances[: self.world.shape.control_planes + self.world.shape.workers]
        address = pick(first, self.focus if place is None else place).address
        return [each for each in self.world.instances if each.address == address]

    @rule(place=PLACE, state=st.sampled_from(["terminated", "stopped", "running", "shutting-down"]), later=LATER)
    def instance_changes_state(self, place, state, later):
        instance = self.at(place)[-1]
        if instance.state in ("running", "stopped") and instance.state != state:
            self.world.set_state(instance, state)
            instance.lock = ""
        self.world.wait(later)

    @rule(place=PLACE, node_goes=st.booleans(), listed=st.booleans(), later=LATER)
    def address_passes_on(self, place, node_goes, listed, later):
        """A cloud controller may delete the old Node, and the inventory may gain the successor. It loses nobody."""
        world, old = self.world, self.at(place)[-1]
        if old.state != "terminated":
            world.set_state(old, "terminated")
        if node_goes and (node := world.node_of(old)):
            del world.api.objects[f"/api/v1/nodes/{node['metadata']['name']}"]
        new = world.launch(old.address, old.control_plane)
        if listed:
            world.list_host(new)
        world.wait(later)

    @rule(place=PLACE, kubelet=st.sampled_from(["hung", "hung", "sick", "well"]), later=LATER)
    def node_flaps(self, place, kubelet, later):
        """Nothing can tell a silent instance of an unrecorded account from a dead one, so that one keeps reporting."""
        instance = self.at(place)[-1]
        unknowable = self.world.shape.stranger == "other account" and instance.account != HOME
        instance.kubelet = "sick" if unknowable and kubelet == "hung" else kubelet
        self.world.wait(later)

    @rule(place=st.sampled_from(range(3)), how=st.sampled_from(["hung", "stopped", "vanished"]), steps=STEPS)
    def control_plane_fails_under_a_run(self, place, how, steps):
        """One that has `vanished` has lost its Node to a cloud controller, and is still a member of etcd."""
        world, instance = self.world, self.at(place % self.world.shape.control_planes)[-1]
        if how == "hung":
            instance.kubelet = how
        elif instance.running:
            world.set_state(instance, "terminated" if how == "vanished" else how)
            instance.lock = ""
        if instance.state == "terminated" and (node := world.node_of(instance)):
            del world.api.objects[f"/api/v1/nodes/{node['metadata']['name']}"]
        world.wait(60)
        self.go_on(0, steps)

    @rule(later=st.sampled_from([60, 700, FORGOTTEN, DAY]))
    def time_passes(self, later):
        self.world.wait(later)

    @rule(place=PLACE, what=st.sampled_from(["finalizer", "budget", "cordon", "uncordon", "context"]))
    def operator_acts(self, place, what):
        world, node = self.world, self.world.node_of(self.at(place)[-1])
        if what == "context":
            world.context = "green"
        elif node and what == "finalizer":
            world.change(node, {"metadata": {"finalizers": ["example.com/hold"]}})
        elif node and what == "budget":
            world.api.protected.update(pod["metadata"]["name"] for pod in world.pods_on(node))
        elif node:
            self.operator_cordons(node, what == "cordon")

    def operator_cordons(self, node, cordons):
        held = self.judge.reasons[node["metadata"]["uid"]]
        if cordons and not held:
            # Annotations that an earlier `kubectl uncordon` has left would claim this cordon, which nothing can detect.
            annotations = dict.fromkeys(
                key for key in node["metadata"]["annotations"] if key.endswith(("by", "reasons", "with"))
            )
            self.world.change(node, {"metadata": {"annotations": annotations}, "spec": {"unschedulable": True}})
            held.add("operator")
        elif not cordons:
            self.world.change(node, {"spec": {"unschedulable": None}})
            held.clear()

    def command(self, name, targets, by_kubeconfig, **more):
        """A host with an instance id, or one that does not answer, means the machine that it was listed for."""
        command = Command(name, {"nodename_kubeconfig": "config"} if by_kubeconfig else {}, **more)
        words = []
        for place, form in targets:
            host, entry = next(each for each in self.world.inventory.items() if each[1].meant in self.at(place))
            meant = entry.meant
            words.append(
                {"host": host, "id": meant.id, "address": meant.address}.get(form) or self.world.name_for(meant)
            )
            if form == "id" or (
                form == "host" and ("instance_id" in entry.variables or not self.world.shape.ssh_by_address)
            ):
                command.meant[words[-1]] = meant
        if command.roles:
            command.host = words[0]
        elif words:
            command.variables["nodename_targets"] = words
        return command

    def start(self, command, steps):
        while len(self.runs) >= _AT_ONCE:
            self.go_on(0, 999)
        self.world.context = "blue"
        run = Run(next(self._pids), command)
        self.judge.begin(run)
        self.commands.append(command)
        self.runs.append(run)
        Stage.alive.add(run.pid)
        self.go_on(-1, steps)
        return run

    @rule(
        aims=st.lists(TARGET, min_size=1, max_size=2), by_kubeconfig=st.booleans(), vouches=st.booleans(), steps=STEPS
    )
    def user_removes(self, aims, by_kubeconfig, vouches, steps):
        """A user vouches only for machines that are off, and names them by their ids."""
        command = self.command("remove", aims, by_kubeconfig)
        if (
            vouches
            and all(form == "id" for _, form in aims)
            and not any(each.running for each in command.meant.values())
        ):
            command.variables["nodename_assume_gone"] = True
        self.start(command, steps)

    @rule(by_kubeconfig=st.booleans(), steps=STEPS)
    def timer_prunes(self, by_kubeconfig, steps):
        self.start(self.command("prune", [], by_kubeconfig), steps)

    @rule(name=st.sampled_from(["drain", "uncordon"]), aim=TARGET, by_kubeconfig=st.booleans(), steps=STEPS)
    def user_drains(self, name, aim, by_kubeconfig, steps):
        self.start(self.command(name, [aim], by_kubeconfig), steps)

    @rule(place=PLACE, by_kubeconfig=st.booleans(), steps=STEPS)
    def user_patches_a_host(self, place, by_kubeconfig, steps):
        roles = (("drain", "drain_host"), ("drain", "uncordon_host"))
        self.start(self.command("maintenance", [(place, "host")], by_kubeconfig, roles=roles), steps)

    @rule(name=st.sampled_from(["upgrade", "rename"]), place=PLACE, steps=st.sampled_from([99, *range(40)]))
    def user_rolls_a_host(self, name, place, steps):
        """The turn of one host, which is what the playbook repeats."""
        command = self.command(name, [(place, "host")], False, roles=((name, "main"),))
        wishes = {"upgrade": {"kube_version": NEXT, "nodename_kube_source": "binary"}}
        command.variables.update(wishes.get(name, {"kube_node_name": f"renamed-{command.host}"}))
        self.start(command, steps)

    @rule(name=st.sampled_from(["remove", "prune", "drain"]), aim=TARGET)
    def tags_leave_a_playbook_out(self, name, aim):
        self.start(self.command(name, [aim], True, tags=("never",)), 99)

    @rule(name=st.sampled_from(["remove", "remove", "rename", "upgrade"]), steps=STEPS)
    def user_runs_it_again(self, name, steps):
        command = next((each for each in self.commands[::-1] if each.name == name and not each.tags), None)
        if command and all(run.command is not command for run in self.runs):
            self.start(command, steps)

    @rule(which=WHICH, steps=STEPS)
    def go_on(self, which, steps):
        run = self.judge.run = pick(self.runs, which)
        for _ in range(steps if run else 0):
            run.advance()
            self.judge.check_cordons()
            # A run that began in the other cluster was meant for that one, which is not modelled.
            if run.error is not None or run.cluster == "green":
                self.judge.has_ended(run)
                self.run_is_killed(which)
                break

    @rule(which=WHICH)
    def run_is_killed(self, which):
        if run := pick(self.runs, which):
            self.runs.remove(run)
            Stage.alive.remove(run.pid)
            run.error = "killed" if run.error is None else run.error
