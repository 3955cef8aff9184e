"""kubeadm's documents as single settings, each with a path, so that they can be compared and changed one by one."""

from __future__ import annotations

import json
import re
from typing import Any, Dict, Iterable, Iterator, Mapping, NamedTuple, Tuple

import yaml

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.secrets import hidden
from .._edit import yaml_files
from .._edit.yaml_files import Document
from . import kubeadm_config
from .kubeadm_config import ARGS

# It starts with the document's kind.
Path = Tuple[str, ...]
Values = Dict[Path, Any]

# Each entry of these lists is a setting of its own, and its value a list of what has its name.
_NAMED = ("extraVolumes", "extraEnvs")
SANS = "certSANs"
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(h|ms|m|s)")
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
# kubeadm leaves these out where they are off. Most other switches are on unless they are written.
_OFF_IF_ABSENT = {
    *("readOnlyPort", "protectKernelDefaults", "serverTLSBootstrap", "podsPerCore", "maxPods", "maxOpenFiles"),
    *("enableContentionProfiling", "kernelMemcgNotification", "evictionMaxPodGracePeriod", "runOnce", "disabled"),
}


class Change(NamedTuple):
    """A value is None where the setting is absent."""

    path: Path
    old: Any
    new: Any

    def __str__(self) -> str:
        name = ".".join(self.path)
        if SANS in self.path:
            return f"{'.'.join(self.path[:-1])} {'lacks' if self.new else 'still has'} {self.path[-1]}"
        return f"{name} is {_shown(self.path, self.old)}, and should be {_shown(self.path, self.new)}"

    def as_done(self) -> str:
        if SANS in self.path:
            return f"{'.'.join(self.path[:-1])}: {'add' if self.new else 'remove'} {self.path[-1]}"
        return f"{'.'.join(self.path)}: {_shown(self.path, self.old)} -> {_shown(self.path, self.new)}"


def _shown(path: Path, value: Any) -> str:
    if value is None:
        return "unset"
    text = ", ".join(value) if len(path) > 1 and path[-2] in ARGS else json.dumps(value)
    name = f"{path[-1]}: "
    return "hidden" if "__hidden" in hidden(name + text) else text or '""'


def load_all(text: str, source: str) -> list[Document]:
    """With numbers and booleans as such, so that they can be written again."""
    yaml_files.documents(text, source)  # its error names the line, and quotes no secret
    return list(filter(None, yaml.safe_load_all(text)))


def load(text: str, source: str) -> Document:
    return next(iter(load_all(text, source)), {})


def _entries(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if key in ARGS:
        yield from kubeadm_config.pairs_of(value)
        return
    for entry in value if isinstance(value, list) else [None]:
        if key == SANS and isinstance(entry, str):
            yield entry.strip().lower(), entry.strip()
        elif key != SANS and isinstance(entry, dict) and "name" in entry:
            yield str(entry["name"]), entry
        else:
            raise NodenameError(
                f"nodename_kubeadm_overrides has {key} of an unknown shape. Give a list, as kubeadm does."
            )


def values_of(document: Mapping[str, Any], *above: str) -> Values:
    found: Values = {}
    for key, value in document.items():
        if key in (*ARGS, *_NAMED, SANS):
            for name, entry in _entries(key, value or []):
                found.setdefault((*above, key, name), []).append(entry)
        elif isinstance(value, dict):
            found.update(values_of(value, *above, str(key)))
        elif value is not None:
            found[(*above, str(key))] = value
    return found


def _listed(key: str, held: Any, name: str, entries: list[Any]) -> list[Any]:
    """The list under `key`, with these entries in place of those of that name."""
    if key in ARGS:
        pairs = [pair for pair in kubeadm_config.pairs_of(held or []) if pair[0] != name]
        return [{"name": each, "value": value} for each, value in (*pairs, *((name, entry) for entry in entries))]
    return [*(entry for each, entry in _entries(key, held or []) if each != name), *entries]


def _with_value(document: Mapping[str, Any], path: Path, value: Any) -> Document:
    key, new = path[0], value
    if key in (*ARGS, *_NAMED, SANS):
        new = _listed(key, document.get(key), path[1], value or []) or None
    elif len(path) > 1:
        below = document.get(key)
        new = _with_value(below if isinstance(below, dict) else {}, path[1:], value) or None
    return {**document, key: new} if new is not None else {name: held for name, held in document.items() if name != key}


def changed(document: Mapping[str, Any], changes: Iterable[Change]) -> Document:
    """The document, with the changes made and the rest as it was."""
    result = dict(document)
    for change in changes:
        result = _with_value(result, change.path[1:], change.new)
    return (
        kubeadm_config.as_v1beta3(result)
        if str(result.get("apiVersion")).endswith("kubeadm.k8s.io/v1beta3")
        else result
    )


def _meaning(value: Any) -> Any:
    """The same for all spellings of a value, such as 90s and 1m30s, or true and "true"."""
    if isinstance(value, list):
        return [_meaning(each) for each in value]
    if isinstance(value, dict):
        return {key: _meaning(each) for key, each in value.items() if each}
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if text and not _DURATION.sub("", text):
        return f"{sum(float(number) * _SECONDS[unit] for number, unit in _DURATION.findall(text)):.12g}s"
    return "0s" if text == "0" else text


def is_same(path: Path, one: Any, other: Any) -> bool:
    """A secret that is hidden counts as the same as any other value."""
    if SANS in path:
        return (one is None) == (other is None)
    if one is None or other is None:
        given = _meaning(other if one is None else one) if (one, other) != (None, None) else ""
        return given in ("", []) or (given in ("false", "0s") and path[-1] in _OFF_IF_ABSENT)
    return bool(_meaning(one) == _meaning(other)) or "__hidden" in f"{one}{other}"


def differences(held: Values, wanted: Values) -> list[Change]:
    """A setting that is wanted as None is to go."""
    return [Change(path, held.get(path), new) for path, new in wanted.items() if not is_same(path, held.get(path), new)]
