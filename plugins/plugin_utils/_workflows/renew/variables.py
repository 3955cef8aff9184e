"""What the steps of `renew` leave for one another."""

from __future__ import annotations

from typing import TypedDict

from ..._engine.variables import Variable
from ..._operations.preview.rollout import Planned


class Renewed(TypedDict, total=False):
    """Between signing and use it has the kubeconfig that was `issued` for a kubelet, or else the `error`."""

    changed: bool
    renewed: list[str]
    restarted: list[str]
    issued: str
    error: str


RESCUED = Variable("__renew_rescued", Renewed)
CONTROL_PLANE = Variable("__renew_control_plane", Renewed)
KUBELET = Variable("__renew_kubelet", Renewed)
PART = Variable("__renew_part", Planned)
