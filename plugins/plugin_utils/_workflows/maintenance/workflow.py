"""Drain a host's own Node before the user works on it, and uncordon it afterwards."""

from __future__ import annotations

from ..._engine.workflow import ApiPolicy
from ..._naming.fleet import Fleet
from ..._operations.rolling import RollingWorkflow


class Maintenance(RollingWorkflow):
    name = "maintenance"
    api = ApiPolicy.REQUIRED

    def arrange(self, fleet: Fleet, changing: list[str]) -> None:
        """The user's own play has the batch sizes."""
