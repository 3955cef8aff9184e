"""What a step or an operation hands back to Ansible."""

from __future__ import annotations

from typing import Any, Dict

# `changed`, `notes` for the user, and whatever the task registers.
Result = Dict[str, Any]
