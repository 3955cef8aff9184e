"""Put a host's results into host_vars, beside or inside what the user keeps there."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Mapping

import yaml

from ...module_utils._core.errors import NodenameError, shown
from .._edit import yaml_files
from .._model.inventory import GENERATED

_BEGIN = "# BEGIN nodename.kube: the playbook names rewrites this block. To pin a name, set kube_node_name outside it."
_END = "# END nodename.kube"
_BLOCK = re.compile(r"^# BEGIN nodename\.kube.*?^# END nodename\.kube[^\n]*\n?", re.MULTILINE | re.DOTALL)


def location(folder: Path, host: str) -> Path:
    """Ansible reads only the first of these that exists, so a new folder would hide the user's file."""
    if "/" in host or host.startswith("."):
        raise NodenameError(f"{shown(host)} cannot name a file in host_vars. Rename the inventory host.")
    candidates = [folder / f"{host}{ending}" for ending in ("", ".yml", ".yaml", ".json")]
    found = next((path for path in candidates if path.exists()), candidates[0])
    return found if found.is_file() else found / "nodename.yml"


def variables(name: str, flags: list[str], pinned: bool) -> dict[str, object]:
    """`pinned` says that the user sets kube_override_hostname, which then stays theirs."""
    return {**({} if pinned else {"kube_override_hostname": name, GENERATED: name}), "nodename_kubelet_flags": flags}


def block_of(text: str) -> str:
    found = _BLOCK.search(text)
    return found.group() if found else ""


def with_block(text: str, path: Path, values: Mapping[str, object]) -> str:
    block = f"{_BEGIN}\n{yaml_files.dump(dict(values))}{_END}\n".replace("\n", "\r\n" if "\r\n" in text else "\n")
    if block_of(text):
        edited = _BLOCK.sub(lambda _: block, text, count=1)
    else:
        edited = text + ("\n" if text and not text.endswith("\n") else "") + block
    try:
        parsed = yaml.load(edited, yaml.BaseLoader)
    except yaml.YAMLError:
        parsed = None
    if not isinstance(parsed, dict) or any(parsed.get(key) != value for key, value in values.items()):
        raise NodenameError(
            f"{path} is encrypted, JSON or otherwise unfit for a block of YAML at its end. "
            "Move it into a folder of the host's name, and run again."
        )
    return edited
