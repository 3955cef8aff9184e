"""The steps of the role programs, which `install` and `upgrade` both use."""

from __future__ import annotations

from typing import Sequence, TypedDict

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._core.secrets import hidden
from ...module_utils._core.text import capped, sentences
from ...module_utils._kubeadm import origins
from .._components import programs_plan
from .._engine.context import Context
from .._engine.step import Effect, Place, step
from .._engine.variables import Variable
from .files import write_files

_REMEDIES = {
    "binary": "Correct kube_version or nodename_binary_url",
    "package": "Correct kube_version or nodename_package_url, or set nodename_kube_source=binary",
}
_LISTED = 5


class Found(TypedDict, total=False):
    """Where a host's programs come from, or why they cannot be had."""

    remark: str
    problem: str


_FOUND = Variable("__programs_found", Found)


@step("programs.look", Place.HOST, Effect.READS)
def look_for_programs(context: Context) -> Found:
    """Each host asks for itself, since its proxy and its architecture are its own."""
    version, source = context.decision.version, context.decision.programs_source
    origin = programs_plan.origin(context.host, version, source)
    if origin is None:
        return {"remark": f"The programs are already at {version}"}
    url = hidden(origin["url"])
    found = context.machine.run(origins.look_at, {**origin, "url": url}, "" if url == origin["url"] else origin["url"])
    what = "binaries" if source == "binary" else f"{origin['way']} packages"
    if found["missing"]:
        why = f"{hidden(found['missing'])}. {_REMEDIES[source]}"
        return {"problem": f"the {what} of {version} cannot be had from {url}: {why}."}
    if found["unchecked"]:
        return {"remark": f"The {what} at {url} were not checked: {hidden(found['unchecked'])}"}
    return {"remark": f"The {what} can be had from {url}"}


@step("programs.require", Place.CONTROLLER, Effect.READS, for_batch=True)
def require_programs(context: Context) -> Result:
    """One message for all the hosts."""
    problems: dict[str, list[str]] = {}
    for name in context.batch:
        if problem := context.read(_FOUND, name).get("problem"):
            problems.setdefault(str(problem), []).append(name)
    if problems:
        raise NodenameError(" ".join([*capped(sentences(problems), "problem", _LISTED), "Nothing was changed."]))
    return {}


def where_from(context: Context) -> str:
    """For the plan of a host that has looked for its programs."""
    return str(context.read(_FOUND)["remark"])


@step("programs.plan", Place.CONTROLLER, Effect.READS)
def plan_programs(context: Context) -> Result:
    """The role's tasks read `check`, since `ansible_check_mode` overlooks a play's or a task's own setting."""
    decision = context.decision
    return {**programs_plan.plan(context.host, decision.version, decision.programs_source), "check": context.check}


@step("programs.verify", Place.HOST, Effect.SAFEGUARDS)
def verify_programs(context: Context, programs: Sequence[str]) -> Result:
    version = context.decision.version
    if lacking := programs_plan.lacking(context.host, version, programs):
        raise NodenameError(f"after installing {version}, {lacking}. Remove the copies that hide the new programs.")
    return write_files(context, programs_plan.units(context.host) if "kubelet" in programs else {})
