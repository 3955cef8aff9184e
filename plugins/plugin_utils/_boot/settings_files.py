"""The settings of nodename-boot: /etc/nodename/boot.yml, and then the files in boot.d."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import yaml

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._host.disk import Disk
from ...module_utils._host.writer import current_text
from .._components import kubeadm_config
from .._edit import yaml_files
from .._model import near_miss
from .._model.inventory import PINS
from .._model.setting_types import Setting
from .._model.settings import Settings
from .._model.values import plain

_OVERRIDES, _ROOT = "nodename_kubeadm_overrides", "nodename_root"


class BootSettings(NamedTuple):
    settings: Settings
    pins: dict[str, object]
    notes: list[str]


def parse(text: str, path: str) -> dict[str, Any]:
    """A pin stays as it was typed, so that 0123 is no octal number."""
    as_text = yaml_files.documents(text, path)
    if len(as_text) > 1:
        raise NodenameError(f"{path} holds {len(as_text)} YAML documents. Remove the --- between them.")
    try:
        text = text.lstrip("\ufeff")
        found = [json.loads(text)] if as_text and "\t" in text and text.lstrip().startswith("{") else None
        values = plain(next(filter(None, found or yaml.safe_load_all(text)), {}))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise NodenameError(f"{path} has a tag, a template or a key that is not plain YAML. Fix the file.") from None
    for pin in PINS:
        if isinstance(values.get(pin), (int, float)):
            values[pin] = as_text[0].get(pin, values[pin])
    return dict(values)


def _check(values: dict[str, Any]) -> None:
    problems = near_miss.problems(values)
    for name, value in values.items():
        if name.startswith("nodename_") and name not in Setting.ALL and not near_miss.meant_by(name):
            problems.append(f"{name} is not a setting of nodename-boot. Remove it.")
        elif (name in Setting.ALL or name in PINS) and _has_template(value):
            problems.append(f"{name} holds a template, and nothing fills one in at boot. Give the value itself.")
    if problems := problems or Settings(values).problems(runs_kubeadm=True):
        raise NodenameError(" ".join(problems))


def _has_template(value: object) -> bool:
    if isinstance(value, (list, dict)):
        return any(map(_has_template, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def _files(disk: Disk) -> list[str]:
    try:
        return sorted(disk.glob(f"{paths.BOOT_DROP_INS}/*"))
    except OSError as error:
        raise NodenameError(
            f"cannot read {paths.BOOT_DROP_INS}: {error.strerror}. Run nodename-boot as root."
        ) from None


def read(root: str) -> BootSettings:
    """A later file's value replaces an earlier one, except that kubeadm's overrides are merged."""
    disk, notes = Disk(root), []
    merged: dict[str, Any] = {}
    for path in (paths.BOOT_SETTINGS, *_files(disk)):
        if not path.endswith((".yml", ".yaml")):
            notes.append(f"{path} is not read, as its name does not end in .yml.")
            continue
        values = parse(current_text(disk, path) or "", path)
        try:
            _check(values)
            if root == "/" and Settings(values).sandbox:
                raise NodenameError(f"{_ROOT} is {shown(values[_ROOT])}. Remove it, and give a folder with --root.")
            if values.get(_OVERRIDES):
                added = kubeadm_config.overrides(Settings(values))
                values[_OVERRIDES] = (
                    kubeadm_config.merge(merged[_OVERRIDES], added) if merged.get(_OVERRIDES) else added
                )
        except NodenameError as error:
            raise NodenameError(f"{path}: {error}") from None
        unknown = [name for name in values if name not in Setting.ALL and name not in PINS]
        notes += [f"{path}: {shown(name)} is not a setting, and has no effect." for name in unknown]
        merged.update(values)
    pins = {pin: merged[pin] for pin in PINS if merged.get(pin) is not None and str(merged[pin]).strip()}
    known = {name: value for name, value in merged.items() if name in Setting.ALL}
    return BootSettings(Settings({**known, _ROOT: root}), pins, notes)
