"""Carry our settings from the files that kubeadm has made into a host's own files, whose other settings stay."""

from __future__ import annotations

import copy
from typing import Any, Callable, Collection, Iterable, Mapping, NamedTuple, Sequence

from ....module_utils._core import command_line, paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._host.components import APISERVER, ETCD
from ....module_utils._systemd import envfile
from ..._components import kubeadm_config, setting_paths
from ..._components.overrides import CLUSTER_KIND
from ..._components.setting_paths import Change, Path
from ..._edit import yaml_files
from ..._installers.layout import KUBELET_KIND

# Where the cluster's settings have each static pod, in the order in which they are restarted.
SECTIONS: dict[str, Path] = {
    ETCD: (CLUSTER_KIND, "etcd", "local"),
    APISERVER: (CLUSTER_KIND, "apiServer"),
    "kube-controller-manager": (CLUSTER_KIND, "controllerManager"),
    "kube-scheduler": (CLUSTER_KIND, "scheduler"),
}
# The kubelet's probes follow these flags.
_PROBED = {"bind-address", "secure-port", "listen-metrics-urls"}
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe", "ports")
_VARIABLE = "KUBELET_KUBEADM_ARGS"


class NewFiles(NamedTuple):
    """What one component is restarted for: its new `texts` by path, and the `changes` that they make."""

    texts: dict[str, str]
    changes: list[Change]

    def joined(self, other: NewFiles) -> NewFiles:
        return NewFiles({**self.texts, **other.texts}, [*self.changes, *other.changes])


def names_under(owned: Iterable[Path], *start: str) -> list[str]:
    return [path[-1] for path in owned if path[:-1] == start]


def _take(
    holder: dict[str, Any], made: Mapping[str, Any], key: str, fits: Callable[[Any], bool]
) -> tuple[list[Any], list[Any]]:
    """Give a list the fitting entries of the one that was `made`, in place of its own. Returns the old and the new."""
    held = holder.get(key) or []
    old, new = [each for each in held if fits(each)], [each for each in made.get(key) or [] if fits(each)]
    if old != new:
        at = held.index(old[0]) if old else len(held)
        holder[key] = [*held[:at], *new, *(each for each in held[at:] if not fits(each))]
    return old, new


def _flag_name(word: str) -> str:
    return word[2:].partition("=")[0] if word.startswith("--") else ""


def static_pod(name: str, path: str, text: str, made: str, owned: Collection[Path]) -> NewFiles:
    pod, model, section = copy.deepcopy(setting_paths.load(text, path)), setting_paths.load(made, path), SECTIONS[name]
    container, wanted = yaml_files.dig(pod, "spec", "containers", 0), model["spec"]["containers"][0]
    if not isinstance(container, dict) or container.get("name") != name or container.get("args"):
        raise NodenameError(f"{path} is not laid out as kubeadm writes it. Make your changes with a patch instead.")
    found = []
    for flag in names_under(owned, *section, "extraArgs"):
        words = _take(container, wanted, "command", lambda word, flag=flag: _flag_name(str(word)) == flag)  # type: ignore[misc]
        found.append(
            Change(
                (*section, "extraArgs", flag), *([word.partition("=")[2] for word in each] or None for each in words)
            )
        )
    lists = {
        "extraEnvs": [(container, wanted, "env")],
        "extraVolumes": [(container, wanted, "volumeMounts"), (pod["spec"], model["spec"], "volumes")],
    }
    for key, places in lists.items():
        for entry in names_under(owned, *section, key):
            taken = [_take(*place, lambda each, entry=entry: each.get("name") == entry) for place in places]  # type: ignore[misc]
            found.append(
                Change(
                    (*section, key, entry), *([each for part in side for each in part] or None for side in zip(*taken))
                )
            )
    changes = [change for change in found if change.old != change.new]
    if any(change.path[-1] in _PROBED for change in changes):
        container.update({key: wanted[key] for key in _PROBES if key in wanted})
    return NewFiles({path: yaml_files.dump(pod)} if changes else {}, changes)


def kubelet_config(text: str, made: str, owned: Collection[Path]) -> NewFiles:
    held, model = (setting_paths.load(each, paths.KUBELET_CONFIG) for each in (text, made))
    values = setting_paths.values_of(model, KUBELET_KIND)
    wanted = {path: values.get(path) for path in owned if path[0] == KUBELET_KIND}
    changes = setting_paths.differences(setting_paths.values_of(held, KUBELET_KIND), wanted)
    return NewFiles(
        {paths.KUBELET_CONFIG: yaml_files.dump(setting_paths.changed(held, changes))} if changes else {}, changes
    )


def _with_flag(line: str, change: Change) -> str:
    words = [f"--{change.path[-1]}={value}" for value in change.new or []]
    if any(command_line.split(word) != [word] for word in words):
        raise NodenameError(f"{'.'.join(change.path)} has a space, quote or backslash, which would be lost. Remove it.")
    return " ".join([command_line.edit(line, change.path[-1], None), *words]).strip()


def kubelet_flags(files: Mapping[str, str], own: str, changes: Sequence[Change]) -> NewFiles:
    """Our file of the host's init or join, at `own`, gets them too. It tells a later run that they are ours."""
    if not changes:
        return NewFiles({}, [])
    text = files.get(paths.KUBEADM_FLAGS, "")
    if _VARIABLE not in envfile.parse(text):
        raise NodenameError(f"{paths.KUBEADM_FLAGS} does not set {_VARIABLE}. Restore the file.")
    for change in changes:
        text = envfile.edit(text, _VARIABLE, lambda line, change=change: _with_flag(line, change))  # type: ignore[misc]
    texts = {paths.KUBEADM_FLAGS: text}
    if files.get(own, "").startswith(kubeadm_config.HEADER):
        kind, documents = changes[0].path[0], setting_paths.load_all(files[own], own)
        edited = (setting_paths.changed(each, changes) if each.get("kind") == kind else each for each in documents)
        texts[own] = kubeadm_config.HEADER + yaml_files.dump(*edited)
    return NewFiles(texts, list(changes))


def name_changes(old: Collection[str], new: Collection[str]) -> list[Change]:
    """Between two certificates of the API server."""
    start = (*SECTIONS[APISERVER], setting_paths.SANS)
    return [
        Change((*start, name), [name] if name in old else None, [name] if name in new else None)
        for name in sorted({*old} ^ {*new})
    ]
