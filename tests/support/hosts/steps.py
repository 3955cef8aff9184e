"""A workflow as a list of commands, and the check that it survives the failure of each."""

import re
from typing import NamedTuple, Sequence

from tests.support.hosts.recorder import FAILURE


class Step(NamedTuple):
    """A changing command.

    When it fails, the run fails too, with a message that `says` this, and only the commands in `then` follow. A step
    that is `optional` has no such effect. `host` is the one that is being worked on, if not the one that runs it.
    """

    line: str
    then: Sequence[str] = ()
    host: str = ""
    says: str = FAILURE
    optional: bool = False


def lines(steps):
    return [step.line for step in steps]


def fail_each_step(cluster, steps, play):
    """Call `play` once for each step, with that step failing. Each run resumes from what the one before it left.

    An optional step fails in the run of the next one, which must still be reached.
    """
    assert len(set(lines(steps))) == len(steps), "a command that is listed twice cannot be told from its twin"
    for number, step in enumerate(steps):
        cluster.commands.fail(step.line)
        if step.optional:
            continue
        run = play()
        ran = cluster.commands.take()
        cluster.commands.mend()
        story = f"With {step.line!r} failing, these ran: {ran}\n{run.output}"
        assert step.line in ran, story
        at = ran.index(step.line)
        assert not set(ran[:at]) & set(lines(steps[number:])), story
        assert ran[at + 1 :] == list(step.then), story
        run.fails(step.says)
        failed = re.findall(r"^(\S+) +: ok=.* failed=[1-9]", run.output, re.MULTILINE)
        assert failed == [step.host or step.line.split()[0]], story
