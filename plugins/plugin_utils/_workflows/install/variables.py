"""What the steps of `install` leave for one another."""

from __future__ import annotations

from typing import TypedDict

from ..._engine.variables import Variable
from ..._operations.preview.rollout import Planned


class Labels(TypedDict):
    labels: dict[str, str]


class Done(TypedDict, total=False):
    """How a task has ended. `ready` says that the Node is."""

    changed: bool
    failed: bool
    unreachable: bool
    ready: bool


LABELS_READ = Variable("__install_labels", Labels)
LABELLED = Variable("__install_labelled", Done)
APPLIED = Variable("__install_applied", Done)
WAITED = Variable("__install_waited", Done)
PART = Variable("__install_part", Planned)
