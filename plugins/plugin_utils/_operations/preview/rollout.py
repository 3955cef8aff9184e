"""Put the hosts' parts of an install, an upgrade or a rename together into one plan."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Iterable, Mapping, Sequence, TypedDict

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._core.text import capped
from ..._engine.context import Context
from ..._engine.variables import Variable
from ..._model import screen, values
from . import batches
from .evictions import Drain, foresee

_LISTED_REMARKS = 6


class Planned(TypedDict, total=False):
    """One host's `Part` as JSON text, with its `steps` in words, or why it is `left_out`."""

    part: str
    changed: bool
    in_plan: bool
    steps: list[str]
    left_out: str


@dataclass
class Part:
    """One host's. Without `cells` it has no row, and takes no turn. Hosts with the same remark share its line."""

    control_plane: bool
    cells: list[str] = field(default_factory=list)
    drain: Drain | None = None
    remarks: list[str] = field(default_factory=list)

    def result(self, changed: bool) -> Planned:
        return {"part": json.dumps(asdict(self)), "changed": changed, "in_plan": True}


def parts_in(context: Context, variable: Variable[Planned]) -> dict[str, Part]:
    """Those that the batch's hosts have registered as `variable`."""
    found = {}
    for name in context.batch:
        if text := context.read(variable, name).get("part"):
            data = json.loads(text)
            found[name] = Part(**{**data, "drain": data["drain"] and Drain(*data["drain"])})
    return found


def turns(parts: Mapping[str, Part], sizes: Sequence[str]) -> list[list[str]]:
    """A host with nothing to do takes up its place in a batch all the same."""
    control_planes = [[name] for name, part in parts.items() if part.control_plane]
    workers = batches.split([name for name, part in parts.items() if not part.control_plane], sizes)
    busy = ([name for name in batch if parts[name].cells] for batch in (*control_planes, *workers))
    return [batch for batch in busy if batch]


def remarks(parts: Mapping[str, Part]) -> list[str]:
    hosts: dict[str, list[str]] = {}
    for name, part in parts.items():
        for remark in part.remarks:
            hosts.setdefault(remark, []).append(name)
    lines = [screen.about_hosts(remark, names, len(parts)) + "." for remark, names in hosts.items()]
    return capped(lines, "remark", _LISTED_REMARKS)


def _sizes(given: object) -> list[str]:
    try:
        return values.batch_sizes(given) or ["0"]
    except NodenameError as error:
        raise NodenameError(f"serial is {shown(given)}, {error}.") from None


def plan(
    context: Context,
    route: str | None,
    parts: Mapping[str, Part],
    sizes: object,
    title: str,
    header: Sequence[str],
    more: Iterable[str] = (),
) -> Result:
    """`later` leaves every host out of the later plays, as only --diff has a use for them."""
    order = turns(parts, _sizes(sizes))
    evictions = foresee(context, route, [[drain for name in turn if (drain := parts[name].drain)] for turn in order])
    rows = []
    for number, turn in enumerate(order, 1):
        for part in map(parts.__getitem__, turn):
            pods = [evictions.number_on(part.drain.node if part.drain else "")] if evictions.pods else []
            rows.append([str(number), *pods, *part.cells])
    workers = [len(turn) for turn in order if not parts[turn[0]].control_plane]
    sentences = [batches.in_words(len(order) - len(workers), workers)] if order else []
    table = screen.table(["BATCH", *(["PODS"] if evictions.pods else []), *header], rows, "host")
    text = screen.page(title, table, [*sentences, *remarks(parts), *more, *evictions.sentences])
    later = {} if context.diff else {"left_out": ["all"]}
    # As JSON text, so that Ansible never takes a part of it for a template.
    return {"plan": json.dumps([text, evictions.problem]), "later": later}
