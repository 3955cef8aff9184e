"""Which settings can change on a live cluster, and which of those need a drain."""

from __future__ import annotations

import re
from typing import Iterable

from .setting_paths import Change, Path

_FOR_GOOD = "It cannot change on a live cluster, so put it back."
# The first pattern that fits a setting's path has the reason, or "" if it may change.
_RULES = (
    (
        r"ClusterConfiguration\.apiServer\.extraArgs\.(service-cluster-ip-range|advertise-address|secure-port|etcd-prefix)",
        _FOR_GOOD,
    ),
    (
        r"ClusterConfiguration\.controllerManager\.extraArgs\.(service-cluster-ip-range|cluster-cidr|node-cidr-mask-size.*)",
        _FOR_GOOD,
    ),
    (
        r"ClusterConfiguration\.etcd\.local\.extraArgs\.(name|data-dir|wal-dir|initial-.*|listen-peer-urls|force-new-cluster)",
        _FOR_GOOD,
    ),
    (r"ClusterConfiguration\.(apiServer|controllerManager|scheduler|etcd\.local)\.extra(Args|Volumes|Envs)\..*", ""),
    (r"ClusterConfiguration\.(apiServer\.certSANs\..*|certificateValidityPeriod)", ""),
    (
        r"ClusterConfiguration\.(networking\..*|controlPlaneEndpoint|clusterName|certificatesDir|etcd\.external\..*|etcd\.local\.dataDir)",
        _FOR_GOOD,
    ),
    (
        r"ClusterConfiguration\..*",
        "reconfigure does not change it. Put it back, or edit the ConfigMap kube-system/kubeadm-config, from which the "
        "next upgrade takes it.",
    ),
    (
        r"KubeletConfiguration\.(cgroupDriver|cgroupRoot|cgroupsPerQOS|clusterDomain|staticPodPath|containerRuntimeEndpoint)",
        _FOR_GOOD,
    ),
    (
        r"KubeletConfiguration\.(cpu|memory)ManagerPolicy",
        "A kubelet refuses to start with another policy than its pods have. Put it back, or edit the ConfigMap "
        "kube-system/kubelet-config and replace the hosts.",
    ),
    (r"KubeProxyConfiguration\.clusterCIDR", _FOR_GOOD),
    (r".*\.kubeletExtraArgs\.(root-dir|cert-dir|cgroup-driver|cluster-domain)", _FOR_GOOD),
)
_TAKES_ROOM = re.compile(
    r"(kube|system)-?reserved|reserved-?(system)?-?(cpus|memory)|eviction-?hard|topology-?manager-?(policy|scope)"
)
_COUNTS_PODS = re.compile(r"max-?pods|pods-?per-?core")
_DEFAULT_MAX_PODS = 110


def refusal(path: Path) -> str:
    """Why a setting cannot change, or ""."""
    name = ".".join(path)
    return next((reason for pattern, reason in _RULES if re.fullmatch(pattern, name)), "")


def _pods(value: object) -> int:
    text = "".join(map(str, value)) if isinstance(value, list) else str(value)
    return int(text) if text.isdigit() and int(text) else _DEFAULT_MAX_PODS


def needs_drain(changes: Iterable[Change]) -> bool:
    """A kubelet that starts with less room ends the pods that no longer fit, whatever their budgets say."""
    for change in changes:
        names = [name.lower() for name in change.path]
        fewer = _COUNTS_PODS.fullmatch(names[-1]) and _pods(change.new) < _pods(change.old)
        if fewer or any(map(_TAKES_ROOM.fullmatch, names)):
            return True
    return False
