"""Find what has to change on one host. Its kubeadm makes the files, so its defaults and its patches count."""

from __future__ import annotations

import contextlib
import ipaddress
import posixpath
from typing import Mapping, NamedTuple

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._host.components import APISERVER, ETCD, manifest_of
from ....module_utils._kube import shared_settings
from ....module_utils._kubeadm import phases
from ..._components import kubeadm_config, kubeadm_history, overrides, setting_paths
from ..._components.overrides import CLUSTER_KIND
from ..._components.setting_paths import SANS
from ..._edit import yaml_files
from ..._edit.yaml_files import Document
from ..._engine.context import Context
from ..._installers.layout import KUBELET_KIND
from ..._operations.resolve.gather import cluster_of
from . import edits
from .edits import SECTIONS, NewFiles
from .goal import Goal

KUBELET = "kubelet"
CERTIFICATE, KEY = f"{paths.PKI}/apiserver.crt", f"{paths.PKI}/apiserver.key"
KUBEADM_CONFIG = ("kubeadm-config", CLUSTER_KIND)


class HostEdits(NamedTuple):
    """`edits` are by component, in the order of their restarts. `held` has the files as they are, secrets and all."""

    edits: dict[str, NewFiles]
    held: dict[str, str]


def target(held: Document, kind: str, goal: Goal, context: Context) -> Document:
    """One of the cluster's documents as it is to be."""
    changes = setting_paths.differences(setting_paths.values_of(held, kind), goal.for_kind(kind, context.settings))
    return setting_paths.changed(held, changes)


def _documents(context: Context, goal: Goal) -> dict[str, Document]:
    """A worker's kubeadm may be older than the cluster, and so gets only what it needs."""
    cluster = cluster_of(context)
    kubelet = setting_paths.values_of(
        target(overrides.held_document(cluster, KUBELET_KIND), KUBELET_KIND, goal, context), KUBELET_KIND
    )
    own = setting_paths.changed(
        {}, [setting_paths.Change(path, None, value) for path, value in kubelet.items() if path in goal.owned]
    )
    if not context.host.control_plane:
        networking = overrides.held_document(cluster, CLUSTER_KIND).get("networking", {})
        trust = {"authentication": {"x509": {"clientCAFile": f"{paths.PKI}/ca.crt"}}}
        # kubeadm would take a worker's ca.crt, which has no key, for an external CA that lacks its certificates.
        shared = {"networking": networking, "certificatesDir": f"{paths.RUN}/no-certificates"}
        return {KUBELET_KIND: kubeadm_config.merge(trust, own), CLUSTER_KIND: shared}
    held = setting_paths.load(context.api(shared_settings.read, *KUBEADM_CONFIG), "the ConfigMap kubeadm-config")
    whole = kubeadm_config.merge({}, target(held, CLUSTER_KIND, goal, context))
    whole.get("apiServer", {}).pop("timeoutForControlPlane", None)  # v1beta4 has no such field
    return {
        KUBELET_KIND: own,
        CLUSTER_KIND: {key: value for key, value in whole.items() if key not in ("apiVersion", "kind")},
    }


def _config(context: Context, documents: Mapping[str, Document]) -> str:
    host = context.host
    folders = kubeadm_history.patch_folders(host)
    if len(folders) > 1:
        raise NodenameError(f"its kubeadm files name several folders of patches: {', '.join(folders)}. Keep one.")
    init = {"patches": {"directory": folders[0]}} if folders else {}
    return kubeadm_config.for_phases(host, context.decision.name, host.tool("kubeadm"), documents, init)


def _spelled(name: str) -> str:
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(name))
    return name.lower()


def _names_in(pem: str) -> set[str]:
    from cryptography import x509  # slow to import

    try:
        found = x509.load_pem_x509_certificate(pem.encode()).extensions.get_extension_for_class(
            x509.SubjectAlternativeName
        )
    except (ValueError, x509.ExtensionNotFound) as error:
        raise NodenameError(f"cannot read the names in {CERTIFICATE}: {error}. Restore the file.") from None
    return {_spelled(str(name.value)) for name in found.value}


def _certificate(context: Context, cluster: Document, held: Mapping[str, str], owned: list[str]) -> NewFiles:
    """The new one keeps every name of the old that is not ours to take away."""
    old, listed = (
        _names_in(held.get(CERTIFICATE, "")),
        {_spelled(name) for name in yaml_files.dig(cluster, "apiServer", SANS) or []},
    )
    wanted = (old - set(map(_spelled, owned))) | listed
    if wanted == old:
        return NewFiles({}, [])
    document = {key: value for key, value in cluster.items() if key != "certificatesDir"}
    config = _config(context, {CLUSTER_KIND: {**document, "apiServer": {SANS: sorted(wanted)}}})
    texts = context.machine.run(phases.sign_apiserver, config, context.settings.bin_dir)
    changes = edits.name_changes(old, _names_in(texts[CERTIFICATE]))
    return NewFiles(texts if changes else {}, changes)


def look(context: Context, goal: Goal) -> HostEdits:
    host, own_file = context.host, overrides.own_file(context.host)[1]
    pods = [
        name
        for name, section in SECTIONS.items()
        if host.control_plane and any(path[: len(section)] == section for path in goal.owned)
    ]
    pods = [name for name in pods if name != ETCD or host.has(paths.ETCD_MANIFEST)]
    names = edits.names_under(goal.owned, *SECTIONS[APISERVER], SANS) if host.control_plane else []
    flags, configured = overrides.flag_changes(host), any(path[0] == KUBELET_KIND for path in goal.owned)
    if not (goal.owned or flags):
        return HostEdits({}, {})
    needed = [paths.KUBELET_CONFIG, *map(manifest_of, pods), *([CERTIFICATE, KEY] if names else [])]
    held = context.machine.run(phases.read_files, [*needed, *([paths.KUBEADM_FLAGS, own_file] if flags else [])])
    for path in [path for path in needed if path not in held]:
        raise NodenameError(f"{path} is missing. Restore it.")
    documents = _documents(context, goal)
    wanted = {"kubelet-start": configured, "control-plane all": {*pods} - {ETCD}, "etcd local": ETCD in pods}
    chosen = [phase for phase, has_use in wanted.items() if has_use]
    made = context.machine.run(phases.render, _config(context, documents), chosen, context.settings.bin_dir)
    found = {}
    for name, path in ((name, manifest_of(name)) for name in pods):
        found[name] = edits.static_pod(name, path, held[path], made[posixpath.basename(path)], goal.owned)
    if names:
        found[APISERVER] = found[APISERVER].joined(_certificate(context, documents[CLUSTER_KIND], held, names))
    found[KUBELET] = edits.kubelet_flags(held, own_file, flags)
    if configured:
        found[KUBELET] = edits.kubelet_config(held[paths.KUBELET_CONFIG], made["config.yaml"], goal.owned).joined(
            found[KUBELET]
        )
    return HostEdits({name: edit for name, edit in found.items() if edit.texts}, held)
