"""What the steps of `reconfigure` leave for one another."""

from __future__ import annotations

from typing import TypedDict

from ..._engine.variables import Variable
from ..._operations.preview.rollout import Planned


class Surveyed(Planned, total=False):
    """Whether a host has work, and needs a `drain` for it. `changes` are in words, as JSON text."""

    pending: bool
    drain: bool
    changes: str


class Begun(TypedDict):
    """The run's `Goal` as text, and the hosts that have nothing to do."""

    goal: str
    idle: list[str]


class Applied(TypedDict, total=False):
    """The components that were `restarted`, and the `changes` in words, as JSON text."""

    changed: bool
    restarted: list[str]
    changes: str


SURVEYED = Variable("__reconfigure_survey", Surveyed)
BEGUN = Variable("__reconfigure_begun", Begun)
APPLIED = Variable("__reconfigure_applied", Applied)
UPLOADED = Variable("__reconfigure_uploaded", Applied)
