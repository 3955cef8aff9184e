"""What users and timers start, in any order: Hypothesis chooses, and the judge watches."""

import itertools
from dataclasses import dataclass

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.simulation.judge import Command, Judge
from tests.simulation.mishaps import FLAP, LOSS, MISHAP, PLACE
from tests.simulation.run import Run, Stage
from tests.simulation.world import NEXT, Shape, World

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
AIM = st.tuples(PLACE, st.sampled_from(["host", "host", "id", "address", "name"]))
ANYTHING = st.sampled_from([0, 1, 2, 3]).flatmap(lambda number: MISHAP if number else st.none())
_AT_ONCE = 2
_TO_THE_END = 999


@dataclass
class Course:
    """What happens `before` a run, and `meanwhile` after `percent` of its steps. It `then` goes on or not."""

    before: object
    percent: int
    meanwhile: object
    then: str


THEN = st.sampled_from(["ends", "ends", "ends", "ends", "waits", "is killed"])
COURSE = st.builds(Course, ANYTHING, st.sampled_from(range(0, 100, 3)), ANYTHING, THEN)
# About how many steps each has.
_LENGTHS = {"remove": 24, "prune": 10, "maintenance": 22, "upgrade": 34, "rename": 38, "renew": 26, "reconfigure": 30}


def pick(items, which):
    return list(items)[which % len(items)] if items else None


class History(RuleBasedStateMachine):
    LENGTH = 5

    def __init__(self):
        super().__init__()
        self.judge, self.runs, self.commands, self._pids = Judge(), [], [], itertools.count(1)
        self.world = self.focus = None

    @initialize(shape=SHAPES, focus=st.sampled_from([-1, 0]), trouble=st.one_of(st.none(), FLAP, LOSS))
    def build(self, shape, focus, trouble):
        """The focus is the last worker, or the first control plane. A cluster may be in trouble from the start."""
        self.focus = focus
        self.world = self.judge.world = World(shape, self.judge.watch)
        Stage.world, Stage.judge, Stage.alive = self.world, self.judge, set()
        self.happen(trouble)

    def teardown(self):
        """The timer comes round in any case."""
        if self.world and not self.judge.broken:
            self.start(self.command("prune", [], True), Course(None, 0, None, "ends"))
        while self.runs and not self.judge.broken:
            self.go_on(self.runs[0], _TO_THE_END)

    def at(self, place):
        """The instances that have had an address, oldest first."""
        first = self.world.instances[: self.world.shape.control_planes + self.world.shape.workers]
        address = pick(first, self.focus if place is None else place).address
        return [each for each in self.world.instances if each.address == address]

    def command(self, name, aims, by_kubeconfig, **more):
        """A word with an instance id in it means that machine.

        So does a host with an instance id, or one that does not answer, for the machine that it was listed for.
        """
        command, words = Command(name, {"nodename_kubeconfig": "config"} if by_kubeconfig else {}, **more), []
        for place, form in aims:
            host, entry = next(each for each in self.world.inventory.items() if each[1].meant in self.at(place))
            meant, lasting = entry.meant, "instance_id" in entry.variables or not self.world.shape.ssh_by_address
            words.append({"host": host, "id": meant.id, "address": meant.address}.get(form, self.world.name_for(meant)))
            if meant.id in words[-1] or (form == "host" and lasting):
                command.meant[words[-1]] = meant
        if command.roles:
            command.host = words[0]
        elif words:
            command.variables["nodename_targets"] = words
        return command

    def start(self, command, course):
        while len(self.runs) >= _AT_ONCE:
            self.go_on(self.runs[0], _TO_THE_END)
        self.happen(course.before)
        self.world.context, run = "blue", Run(next(self._pids), command)
        self.judge.begin(run)
        self.commands.append(command)
        self.runs.append(run)
        Stage.alive.add(run.pid)
        self.go_on(run, 1 + _LENGTHS.get(command.name, 7) * course.percent // 100)
        self.happen(course.meanwhile)
        if course.then == "ends":
            self.go_on(run, _TO_THE_END)
        elif course.then == "is killed":
            self.end(run)

    def happen(self, mishap):
        if mishap:
            mishap.befall(self)

    def go_on(self, run, steps):
        self.judge.run = run
        for _ in range(steps):
            if run not in self.runs:
                return
            with self.judge.watching():
                run.advance()
                self.judge.check_cordons()
                # A run that began in the other cluster was meant for that one, which is not modelled.
                if run.error is not None or run.cluster == "green":
                    self.judge.has_ended(run)
                    self.end(run)

    def end(self, run):
        if run in self.runs:
            self.runs.remove(run)
            Stage.alive.remove(run.pid)
            run.error = "killed" if run.error is None else run.error

    @rule(aim=AIM, by_kubeconfig=st.booleans(), course=COURSE)
    def user_removes(self, aim, by_kubeconfig, course):
        self.start(self.command("remove", [aim], by_kubeconfig), course)

    @rule(aims=st.tuples(AIM, AIM), by_kubeconfig=st.booleans(), course=COURSE)
    def user_removes_two(self, aims, by_kubeconfig, course):
        self.start(self.command("remove", aims, by_kubeconfig), course)

    @rule(course=COURSE)
    def user_removes_it_again(self, course):
        """Or for the first time."""
        earlier = [each for each in self.commands if each.name == "remove" and not each.tags]
        again = [each for each in earlier if all(run.command is not each for run in self.runs)]
        self.start(again[-1] if again else self.command("remove", [(None, "address")], True), course)

    @rule(place=PLACE, course=COURSE)
    def user_vouches_for_a_machine_that_is_off(self, place, course):
        command = self.command("remove", [(place, "id")], True)
        command.variables["nodename_assume_gone"] = not any(each.running for each in command.meant.values())
        self.start(command, course)

    @rule(by_kubeconfig=st.booleans(), course=COURSE)
    def timer_prunes(self, by_kubeconfig, course):
        self.start(self.command("prune", [], by_kubeconfig), course)

    @rule(name=st.sampled_from(["drain", "drain", "uncordon"]), aim=AIM, left_out=WHICH, course=COURSE)
    def user_drains(self, name, aim, left_out, course):
        """Now and then, tags leave the playbook out."""
        self.start(self.command(name, [aim], True, tags=("never",) if left_out > 9 else ()), course)

    @rule(name=st.sampled_from(["maintenance", "maintenance", "upgrade", "rename"]), place=PLACE, course=COURSE)
    def user_takes_a_host_down(self, name, place, course):
        """The turn of one host, which is what a rollout repeats."""
        roles = [("drain", "drain_host"), ("drain", "uncordon_host")] if name == "maintenance" else [(name, "main")]
        command = self.command(name, [(place, "host")], False, roles=roles)
        command.variables.update({"kube_version": NEXT, "nodename_kube_source": "binary"} if name == "upgrade" else {})
        command.variables.update({"kube_node_name": f"renamed-{command.host}"} if name == "rename" else {})
        self.start(command, course)

    @rule(mishap=MISHAP, which=WHICH, steps=st.sampled_from([_TO_THE_END, 1, 2, 4, 8]))
    def a_waiting_run_goes_on(self, mishap, which, steps):
        self.happen(mishap)
        self.go_on(pick(self.runs, which), steps)
