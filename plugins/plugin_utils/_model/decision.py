"""What is decided for one host."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Decision:
    """The name, and what the files that hold it depend on. A workflow fills in what it knows of the rest."""

    name: str
    source: str
    provider_id: str = ""
    instance_id: str | None = None
    # The host that runs kubectl for this one, or CONTROLLER. None if there is no way to the API.
    route: str | None = None
    # Whether it is the host that initialises the cluster. None until that is decided.
    initialises: bool | None = None
    # The version of Kubernetes that it is to run, and where its programs come from.
    version: str = ""
    programs_source: str = ""
    # What its Node was called before, while it is being renamed.
    old_names: list[str] = field(default_factory=list)
    # The parts of a JoinConfiguration that it keeps from its earlier join.
    join_settings: dict[str, Any] = field(default_factory=dict)
    # The cluster was asked, and has no Node of this name with a providerID.
    lacks_provider_id: bool = False


@dataclass
class Plan:
    """The base of each workflow's plan for a host. A role's tasks can read its booleans and numbers."""
