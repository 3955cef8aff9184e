"""Build kubeadm's init and join configurations, in the format of the version at hand."""

from __future__ import annotations

import re
from typing import Any, Mapping, NamedTuple, Sequence

from ...module_utils._core.dns import cluster_dns
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.paths import RUNTIME_SOCKETS
from .._edit import yaml_files
from .._edit.yaml_files import Document
from .._model.host import Host
from .._model.settings import Settings
from .._model.versions import minor

HEADER = "# Written by nodename.kube. Change it through nodename_kubeadm_overrides.\n"
_OTHER_GROUPS = {
    "KubeletConfiguration": "kubelet.config.k8s.io/v1beta1",
    "KubeProxyConfiguration": "kubeproxy.config.k8s.io/v1alpha1",
}
_INIT_KINDS = ("InitConfiguration", "ClusterConfiguration", *_OTHER_GROUPS)
_KINDS = (*_INIT_KINDS, "JoinConfiguration")
_FIRST_V1BETA4 = 31
_OLDEST = 22
ARGS = ("extraArgs", "kubeletExtraArgs")
_PER_HOST = re.compile(r"hostname[-_]?override|provider[-_]?id", re.IGNORECASE)


class Discovery(NamedTuple):
    endpoint: str = ""
    token: str = ""
    hashes: Sequence[str] = ()
    certificate_key: str = ""


def pairs_of(args: object) -> list[tuple[str, str]]:
    """Extra arguments from either format: v1beta3's mapping or v1beta4's list."""
    if isinstance(args, dict):
        args = [{"name": name, "value": value} for name, value in args.items()]
    if not isinstance(args, list) or not all(isinstance(arg, dict) and {"name", "value"} <= set(arg) for arg in args):
        raise NodenameError(
            "nodename_kubeadm_overrides has extra arguments of an unknown shape. "
            "Give a mapping, or a list of name and value."
        )
    return [(str(arg["name"]).strip().lstrip("-"), _flag_value(arg["value"])) for arg in args]


def _flag_value(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_flag_value, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def merge(base: Document, extra: Document) -> Document:
    """Mappings merge, extra arguments merge by name, and anything else is replaced."""
    merged = dict(base)
    for key, value in extra.items():
        if key in ARGS:
            added = pairs_of(value or [])
            kept = [pair for pair in pairs_of(merged.get(key) or []) if pair[0] not in dict(added)]
            merged[key] = [{"name": name, "value": text} for name, text in kept + added]
        elif isinstance(value, dict):
            merged[key] = merge(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        elif key == "skipPhases" and isinstance(value, list):
            merged[key] = list(dict.fromkeys([*merged.get(key, []), *value]))
        elif value is not None or key not in merged:
            merged[key] = value
    return merged


def as_v1beta3(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: dict(pairs_of(value)) if key in ARGS else as_v1beta3(value) for key, value in data.items()}


def _refuse_names(kind: str, settings: Document) -> None:
    registration = {} if settings.get("nodeRegistration") is None else settings["nodeRegistration"]
    if not isinstance(registration, dict):
        raise NodenameError(f"nodename_kubeadm_overrides has a nodeRegistration in {kind} that is not a mapping.")
    # An empty field is kubeadm's default, but an empty argument would take the place of ours.
    given = [*(pair for pair in settings.items() if pair[1]), *pairs_of(registration.get("kubeletExtraArgs") or [])]
    found = {key: value for key, value in given if _PER_HOST.fullmatch(key)}
    if "name" in registration:
        found["nodeRegistration.name"] = registration["name"]
    for key, value in found.items():
        raise NodenameError(
            f"nodename_kubeadm_overrides sets {key} to {shown(value)} in {kind}, but may not set a name or a "
            "providerID. Remove it, and pin the name with kube_node_name."
        )


def overrides(settings: Settings) -> Document:
    found = {}
    for written, values in settings.overrides.items():
        kind = next((kind for kind in _KINDS if kind.lower() == written.strip().lower()), None)
        if not kind or not isinstance(values or {}, dict):
            raise NodenameError(
                f"nodename_kubeadm_overrides has the entry {shown(written)}. "
                f"Each must be a mapping under one of: {', '.join(_KINDS)}."
            )
        _refuse_names(kind, values or {})
        found[kind] = {key: value for key, value in (values or {}).items() if key not in ("apiVersion", "kind")}
    if found.get("KubeletConfiguration", {}).get("clusterDNS"):
        found["KubeletConfiguration"]["clusterDNS"] = cluster_dns(found["KubeletConfiguration"]["clusterDNS"])
    return found


def render(documents: Mapping[str, Document], version: str) -> str:
    if minor(version) < _OLDEST:
        raise NodenameError(f"kube_version is {version}, but the oldest that is supported is 1.{_OLDEST}. Raise it.")
    old = minor(version) < _FIRST_V1BETA4
    group = f"kubeadm.k8s.io/v1beta{3 if old else 4}"
    return HEADER + yaml_files.dump(
        *(
            {"apiVersion": _OTHER_GROUPS.get(kind, group), "kind": kind, **(as_v1beta3(body) if old else body)}
            for kind, body in documents.items()
        )
    )


def _registration(settings: Settings, name: str, provider_id: str) -> Document:
    # kubeadm adds the override by itself only where the name differs from the hostname.
    args = {"hostname-override": name, "provider-id": provider_id, "cloud-provider": settings.cloud_provider}
    return merge({"name": name}, {"kubeletExtraArgs": {flag: value for flag, value in args.items() if value}})


def init_documents(settings: Settings, name: str, provider_id: str, version: str, endpoint: str) -> Document:
    init = {"nodeRegistration": _registration(settings, name, provider_id), "bootstrapTokens": [{"ttl": "15m"}]}
    if settings.kube_proxy != "daemonset":
        init["skipPhases"] = ["addon/kube-proxy"]
    documents: Document = {
        "InitConfiguration": init,
        "ClusterConfiguration": {
            "kubernetesVersion": version,
            **({"controlPlaneEndpoint": endpoint} if endpoint else {}),
        },
    }
    if settings.cluster_dns:
        documents["KubeletConfiguration"] = {"clusterDNS": settings.cluster_dns}
    extra = overrides(settings)
    merged = merge(documents, {kind: extra[kind] for kind in _INIT_KINDS if kind in extra})
    return {kind: merged[kind] for kind in _INIT_KINDS if kind in merged}


def join_documents(
    settings: Settings, name: str, provider_id: str, control_plane: bool, discovery: Discovery
) -> Document:
    join: Document = {"nodeRegistration": _registration(settings, name, provider_id)}
    token = {"apiServerEndpoint": discovery.endpoint, "token": discovery.token, "caCertHashes": list(discovery.hashes)}
    extra = overrides(settings).get("JoinConfiguration", {})
    if yaml_files.dig(extra, "discovery", "file"):  # kubeadm takes one way of discovery
        join["discovery"] = {"tlsBootstrapToken": discovery.token} if discovery.token else {}
    elif any(token.values()):
        join["discovery"] = {"bootstrapToken": {key: value for key, value in token.items() if value}}
    if control_plane:
        join["controlPlane"] = {"certificateKey": discovery.certificate_key} if discovery.certificate_key else {}
    merged = merge(join, extra)
    if not control_plane:  # one set of overrides may serve both kinds of host
        merged.pop("controlPlane", None)
    return {"JoinConfiguration": merged}


def for_phases(
    host: Host, name: str, version: str, shared: Mapping[str, Document], init: Document | None = None
) -> str:
    """For single phases on a host that has joined. It spares kubeadm every guess, and ends with the cluster's part."""
    port = host.snapshot["apiserver"].rpartition(":")[2] or "6443"
    known = (host.apiserver_address, host.snapshot["address"], *host.addresses)
    address = next((each for each in known if each and not each.startswith("127.")), "")
    own = {
        "localAPIEndpoint": {"advertiseAddress": address, "bindPort": int(port)},
        "nodeRegistration": {
            "name": name,
            "criSocket": f"unix://{next(filter(host.has, RUNTIME_SOCKETS), RUNTIME_SOCKETS[0])}",
        },
    }
    others = {kind: body for kind, body in shared.items() if kind != "ClusterConfiguration"}
    cluster = {**shared.get("ClusterConfiguration", {}), "kubernetesVersion": version}
    return render({"InitConfiguration": merge(own, init or {}), **others, "ClusterConfiguration": cluster}, version)
