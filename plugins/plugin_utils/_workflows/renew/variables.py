"""What the steps of `renew` leave for one another."""

from __future__ import annotations

from typing import TypedDict

from ..._engine.variables import Variable
from ..._operations.preview.rollout import Planned


class Done(TypedDict, total=False):
    """Between signing and use it has the kubeconfig that was `issued` for a kubelet, or else the `error`."""

    changed: bool
    renewed: list[str]
    restarted: list[str]
    issued: str
    error: str


RESCUED = Variable("__renew_rescued", Done)
CONTROL_PLANE = Variable("__renew_control_plane", Done)
KUBELET = Variable("__renew_kubelet", Done)
PART = Variable("__renew_part", Planned)
