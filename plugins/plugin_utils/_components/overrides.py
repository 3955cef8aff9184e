"""Where a running cluster differs from nodename_kubeadm_overrides."""

from __future__ import annotations

import json
from typing import Iterable, NamedTuple

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.text import capped
from ...module_utils._core.workflow_names import RECONFIGURE
from ...module_utils._kube.cluster_read import OVERRIDES
from .._edit import yaml_files
from .._edit.yaml_files import Document
from .._installers.layout import KUBELET_KIND
from .._installers.registry import layout_of
from .._model.cluster import Cluster
from .._model.host import Host
from .._model.settings import Settings
from .._naming.identity import PROXY_KIND
from . import kubeadm_config, kubeadm_history, setting_limits, setting_paths
from .setting_paths import Change, Path, Values

CLUSTER_KIND = "ClusterConfiguration"
# The part of the cluster that holds each kind which all hosts share.
SHARED = {CLUSTER_KIND: "kubeadm_config", KUBELET_KIND: "kubelet_config", PROXY_KIND: "kube_proxy_config"}
PARTS = (*SHARED.values(), "overrides")
FLAGS = ("nodeRegistration", "kubeletExtraArgs")
SCHEMA = 1
# `upgrade` moves the first on, and kubeadm 1.31 has taken the second out of the cluster's settings.
_NOT_COMPARED = ((CLUSTER_KIND, "kubernetesVersion"), (CLUSTER_KIND, "apiServer", "timeoutForControlPlane"))
# These count only when a Node registers, are kubeadm's own, or belong to `configure`.
_OTHERS_FLAGS = (
    *("node-labels", "register-with-taints", "register-node", "pod-infra-container-image"),
    *("container-runtime-endpoint", "hostname-override", "provider-id", "cloud-provider"),
)


class Record(NamedTuple):
    """The settings that the overrides have `applied`, and those that a run has `tried` on only some hosts."""

    applied: frozenset[Path] = frozenset()
    tried: frozenset[Path] = frozenset()

    def dumps(self) -> str:
        return json.dumps({"schema": SCHEMA, "applied": sorted(self.applied), "tried": sorted(self.tried)})


def load_record(text: str) -> Record:
    try:
        data = json.loads(text)
        if data["schema"] == SCHEMA:
            return Record(*(frozenset(map(tuple, data[key])) for key in Record._fields))
    except (ValueError, KeyError, TypeError):
        pass
    raise NodenameError(
        f"The ConfigMap kube-system/{OVERRIDES[0]} is damaged or from a later release. Use that release, or delete it."
    )


def record_of(cluster: Cluster) -> Record:
    found = cluster.part("overrides")
    return load_record(found["text"]) if found else Record()


def given(settings: Settings) -> dict[str, Values]:
    """By each shared kind that the overrides have, be it empty."""
    documents = kubeadm_config.overrides(settings)
    found = {kind: setting_paths.values_of(documents[kind], kind) for kind in SHARED if kind in documents}
    return {
        kind: {path: value for path, value in values.items() if path not in _NOT_COMPARED}
        for kind, values in found.items()
    }


def held_document(cluster: Cluster, kind: str) -> Document:
    """Empty if the cluster has no such ConfigMap."""
    part = cluster.part(SHARED[kind]) or ""
    return setting_paths.load(part if isinstance(part, str) else part["text"], f"the cluster's {kind}")


def wanted(kinds: dict[str, Values], record: Record) -> Values:
    """What the overrides no longer set is wanted as None, if it can change. A kind that they lack stays as it is."""
    dropped = {path: None for path in sorted(record.applied) if path[0] in kinds and not setting_limits.refusal(path)}
    return {**dropped, **{path: value for values in kinds.values() for path, value in values.items()}}


def in_cluster(cluster: Cluster, values: Values) -> list[Change]:
    found = []
    for kind in dict.fromkeys(path[0] for path in values):
        if document := held_document(cluster, kind):
            own = {path: value for path, value in values.items() if path[0] == kind}
            found += setting_paths.differences(setting_paths.values_of(document, kind), own)
    return found


def own_file(host: Host) -> tuple[str, str]:
    """The kind of document by which the host has entered the cluster, and our file for that."""
    began = host.files.read(paths.KUBEADM_INIT) is not None and host.files.read(paths.KUBEADM_JOIN) is None
    return ("InitConfiguration", paths.KUBEADM_INIT) if began else ("JoinConfiguration", paths.KUBEADM_JOIN)


def _flags_in(document: Document, kind: str) -> Values:
    values = setting_paths.values_of({FLAGS[1]: yaml_files.dig(document, *FLAGS)}, kind, FLAGS[0])
    return {path: value for path, value in values.items() if path[-1] not in _OTHERS_FLAGS}


def flag_changes(host: Host) -> list[Change]:
    """For the flags that kubeadm has given the kubelet. Our file of its init or join tells which the overrides set."""
    (kind, path), documents = own_file(host), kubeadm_config.overrides(host.settings)
    if kind not in documents:
        return []
    held: Values = {}
    for flag in layout_of(host).service.flags():
        if flag.file == paths.KUBEADM_FLAGS:
            held.setdefault((kind, *FLAGS, flag.name), []).append(flag.value)
    text = host.files.read(path) or ""
    earlier = _flags_in(yaml_files.document(text, path, kind), kind) if text.startswith(kubeadm_config.HEADER) else {}
    dropped = {path: None for path, value in earlier.items() if held.get(path) == value}
    return setting_paths.differences(held, {**dropped, **_flags_in(documents[kind], kind)})


def _kubelet_changes(host: Host, values: Values) -> list[Change]:
    """What a patch makes of a setting, only kubeadm can tell."""
    own, text = (
        {path: value for path, value in values.items() if path[0] == KUBELET_KIND},
        host.files.read(paths.KUBELET_CONFIG),
    )
    if not (own and text) or kubeadm_history.patch_folders(host):
        return []
    held = setting_paths.values_of(setting_paths.load(text, paths.KUBELET_CONFIG), KUBELET_KIND)
    return setting_paths.differences(held, {path: value for path, value in own.items() if value is not None})


def unapplied(hosts: Iterable[Host], cluster: Cluster) -> dict[str, list[Change]]:
    """By host, and under "" for the cluster. A host is named only for what the cluster's settings do not explain."""
    found: dict[str, list[Change]] = {"": []}
    known: dict[str, Values] = {}
    for host in hosts:
        if not (host.snapshot and host.settings.overrides and host.fully_joined and cluster.live):
            continue
        if RECONFIGURE not in layout_of(host).installer.workflows:
            continue
        if (key := json.dumps(host.settings.overrides, default=str)) not in known:
            values = wanted(given(host.settings), record_of(cluster))
            shared = in_cluster(cluster, values)
            found[""] += [change for change in shared if change not in found[""]]
            known[key] = {
                path: value for path, value in values.items() if all(path != change.path for change in shared)
            }
        found[host.name] = [*_kubelet_changes(host, known[key]), *flag_changes(host)]
    return {name: changes for name, changes in found.items() if changes}


def in_words(changes: Iterable[Change], of_cluster: bool) -> str:
    start = "The cluster's settings differ" if of_cluster else "The kubelet's settings differ"
    listed = " ".join(capped([f"{change}." for change in changes], "difference"))
    return f"{start} from nodename_kubeadm_overrides: {listed}"
