"""Whether a host's kubelet would start, with the flags and the configuration that a run leaves it."""

from __future__ import annotations

import contextlib
import re
from typing import NamedTuple

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._systemd.units import Given, Service
from .._edit import yaml_files
from .._edit.yaml_files import Document
from .._installers.layout import KUBELET_KIND
from .._installers.registry import layout_of
from .._model.cluster import Cluster, source_of
from .._model.decision import Decision
from .._model.host import Host
from .._model.versions import minor, release
from . import kubeadm_config, kubelet_plan, removed_flags

_NEEDS_CGROUP_V2 = 35
_PREFLIGHT = "SystemVerification"
_FALSE = ("false", "f", "0")


class Start(NamedTuple):
    """`rewritten` says that kubeadm first writes the kubelet's configuration anew, from that of the cluster."""

    host: Host
    decision: Decision
    cluster: Cluster
    service: Service
    version: str
    rewritten: bool

    @property
    def joins(self) -> bool:
        entering = not self.host.fully_joined or bool(self.decision.old_names)
        return entering and layout_of(self.host).installer.has_kubeadm_files

    def _overrides(self, kind: str) -> Document:
        with contextlib.suppress(NodenameError):  # the plan of kubeadm's files reports it
            return dict(kubeadm_config.overrides(self.host.settings).get(kind, {}))
        return {}

    def registration(self) -> Document:
        """What the settings add to the init or join that is ahead."""
        kind = "InitConfiguration" if self.decision.initialises else "JoinConfiguration"
        return kubeadm_config.merge({}, self._overrides(kind)).get("nodeRegistration") or {}

    def flags(self) -> list[Given]:
        """Weakest first. A join replaces kubeadm's own file of flags, and only a rename carries those over."""
        held = self.service.flags()
        if not self.joins:
            return held
        carried = [flag for flag in held if flag.file == paths.KUBEADM_FLAGS and self.decision.old_names]
        args = self.registration().get("kubeletExtraArgs", [])
        added = [Given(arg["name"].replace("_", "-"), arg["value"], "nodename_kubeadm_overrides", "") for arg in args]
        return [*carried, *added, *(flag for flag in held if flag.file != paths.KUBEADM_FLAGS)]

    def _clusters_config(self) -> Document | None:
        if self.decision.initialises and not self.host.fully_joined:
            return self._overrides(KUBELET_KIND)
        shared = self.cluster.part("kubelet_config")
        return yaml_files.document(shared["text"], source_of(shared), KUBELET_KIND) if shared else None

    def may_switch_off(self, *key: str) -> bool:
        """Whether the configuration has this field at false. That of a cluster which was not read may have."""
        layout = layout_of(self.host)
        files = {
            path: yaml_files.document(layout.files.read(path) or "", path, KUBELET_KIND)
            for path in layout.config_files()
        }
        documents = list(files.values())
        if self.rewritten and layout.service.option("config") == paths.KUBELET_CONFIG:
            if (shared := self._clusters_config()) is not None:
                documents = [shared, *(document for path, document in files.items() if path != paths.KUBELET_CONFIG)]
            elif not self.host.fully_joined:
                return True
        values = (yaml_files.dig(document, *key) for document in reversed(documents))
        return next((str(value).lower() for value in values if value is not None), "") in ("false", "no", "off")


def _flag_problem(start: Start, flags: list[Given]) -> str:
    def keeps_providers() -> bool:
        gates = ",".join(flag.value for flag in flags if flag.name == "feature-gates")
        given = re.findall(rf"\b{removed_flags.PROVIDERS_GATE}\s*=\s*(\w+)", gates)
        return (
            given[-1].lower() in _FALSE if given else start.may_switch_off("featureGates", removed_flags.PROVIDERS_GATE)
        )

    return removed_flags.problem(flags, start.version, keeps_providers)


def _cgroup_problem(start: Start, flags: list[Given]) -> str:
    if not (start.host.snapshot.get("cgroup_v1") and start.version and minor(start.version) >= _NEEDS_CGROUP_V2):
        return ""
    if layout_of(start.host).installer.supervises:  # it writes the kubelet's configuration itself
        return ""
    given = [flag.value.lower() for flag in flags if flag.name == "fail-cgroupv1"]
    move = "Boot the host with cgroup v2 (systemd.unified_cgroup_hierarchy=1)"
    if not (given[-1] in _FALSE if given else start.may_switch_off("failCgroupV1")):
        place = "the ConfigMap kube-system/kubelet-config" if start.rewritten else "its configuration"
        place = "the KubeletConfiguration of nodename_kubeadm_overrides" if start.decision.initialises else place
        return (
            f"it has cgroup v1, on which the kubelet {start.version} does not start. {move}, or set "
            f"`failCgroupV1: false` in {place}."
        )
    earlier = yaml_files.dig(start.decision.join_settings, "nodeRegistration", "ignorePreflightErrors")
    ignored = start.registration().get("ignorePreflightErrors") or earlier or []
    if start.joins and not {_PREFLIGHT.lower(), "all"} & {str(check).lower() for check in ignored}:
        return (
            f"it has cgroup v1, which fails the preflight checks of kubeadm {start.version}. {move}, or list "
            f"{_PREFLIGHT} under nodeRegistration.ignorePreflightErrors in nodename_kubeadm_overrides."
        )
    return ""


def problem(start: Start) -> str:
    flags = start.flags()
    return " ".join(filter(None, (_flag_problem(start, flags), _cgroup_problem(start, flags))))


def require_new(host: Host, decision: Decision, cluster: Cluster, rewritten: bool = True) -> None:
    """For a host that gets the kubelet of `decision.version`."""
    service = kubelet_plan.plan(host, decision)[1]
    if found := problem(Start(host, decision, cluster, service, decision.version, rewritten)):
        raise NodenameError(found)


def as_installed(host: Host, decision: Decision, cluster: Cluster, service: Service) -> Start:
    """kube_version counts only until the host has joined. After that it may name a version that is yet to come."""
    node, version = cluster.node(next(iter(decision.old_names), decision.name)), ""
    with contextlib.suppress(NodenameError):  # it stays unknown
        if host.joined:
            version = release(host.tool("kubelet") or (node["kubelet_version"] if node else ""))
        else:
            version = release(host.settings.version or host.tool("kubelet") or host.tool("kubeadm"))
    return Start(host, decision, cluster, service, version, rewritten=bool(decision.old_names) or not host.joined)
