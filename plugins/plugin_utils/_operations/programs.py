"""The steps of the role programs, which `install` and `upgrade` both use."""

from __future__ import annotations

from typing import Sequence, TypedDict

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.paths import TOOLS
from ...module_utils._core.results import Result
from ...module_utils._core.secrets import hidden
from ...module_utils._core.text import capped, listed, sentences
from ...module_utils._kubeadm import installation, origins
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
    names = TOOLS if source == "binary" else programs_plan.differing(context.host, version)
    if source == "preinstalled" or not names:
        return {"remark": f"The programs are already at {version}"}
    origin, secret_url = origins.concealed(programs_plan.origin(context.host, version, source, names))
    found, url = context.machine.run(origins.look_at, origin, secret_url), origin["url"]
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


@step("programs.install", Place.HOST, Effect.PREVIEWS)
def install_programs(context: Context, programs: Sequence[str]) -> Result:
    host, version, source = context.host, context.decision.version, context.decision.programs_source
    if source == "preinstalled":
        return {}
    origin, secret_url = origins.concealed(programs_plan.origin(host, version, source, programs))
    done = context.machine.change(installation.install, origin, secret_url, programs_plan.binary_folder(host))
    new = programs_plan.differing(host, version, programs)
    shown_as = {"diff": {"prepared": f"install {listed(new)} {version} from {origin['url']}"}}
    return {"changed": bool(new) if context.check else done["changed"], **(shown_as if new and context.diff else {})}


@step("programs.verify", Place.HOST, Effect.SAFEGUARDS)
def verify_programs(context: Context, programs: Sequence[str]) -> Result:
    version = context.decision.version
    if lacking := programs_plan.lacking(context.host, version, programs):
        raise NodenameError(f"after installing {version}, {lacking}. Remove the copies that hide the new programs.")
    units = programs_plan.units(context.host) if "kubelet" in programs else {}
    return {**write_files(context, units), "new_unit": bool(units)}
