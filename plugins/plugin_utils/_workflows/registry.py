"""Find a workflow or a step by its name. Only the package that the name starts with is imported."""

from __future__ import annotations

import dataclasses
import gc
import importlib
from pathlib import Path
from typing import Sequence

from .._engine.step import Step
from .._engine.workflow import Workflow
from .._model.inventory import Variables

_ROOT = Path(__file__).parents[1]
# These are variants of another workflow, and live in its package.
_VARIANTS = {"kubelet": "configure", "kubeadm": "configure", "kube_proxy": "configure"}
# All that these playbooks need. They are over so soon that importing the rest would be much of their cost.
_QUICK = {
    "nodename.kube.audit_cluster": ["audit_cluster"],
    **{f"nodename.kube.{name}": ["resolve", name] for name in ("audit", "configure", "names")},
}


def _load(name: str) -> None:
    """A workflow's package, or a package or module of the operations."""
    patterns = (f"_workflows/{name}/*.py", f"_operations/{name}/*.py", f"_operations/{name}.py")
    for path in [path for pattern in patterns for path in sorted(_ROOT.glob(pattern))]:
        importlib.import_module(
            f"..{'.'.join(path.relative_to(_ROOT).with_suffix('').parts)}".removesuffix(".__init__"), __package__
        )


def preload(playbooks: Sequence[str]) -> None:
    """For Ansible's main process. What that has not imported, each host's worker compiles anew for each task."""
    everything = [path.stem for folder in ("_workflows", "_operations") for path in (_ROOT / folder).glob("[!_]*")]
    for name in sorted({name for playbook in playbooks for name in _QUICK.get(playbook, everything)}):
        _load(name)
    gc.freeze()  # all of that stays to the end, so no worker's collection need look at it


def step_named(name: str) -> Step:
    owner, _, action = name.partition(".")
    if name not in Step.ALL:
        _load(owner)
    if name not in Step.ALL and owner in Workflow.ALL:
        return dataclasses.replace(Step.ALL[f"{Workflow.ALL[owner].default_steps or owner}.{action}"], name=name)
    return Step.ALL[name]


def workflow_named(name: str) -> Workflow:
    if name not in Workflow.ALL:
        _load(_VARIANTS.get(name, name))
    return Workflow.ALL[name]


def workflow_of(variables: Variables) -> Workflow:
    """The role resolve, imported by a user, decides as the playbook names does."""
    return workflow_named(variables.get("__resolve_workflow") or "names")
