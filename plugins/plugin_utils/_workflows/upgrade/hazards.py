"""What is known to go wrong on the way to particular versions of kubeadm, etcd and the kubelet."""

from __future__ import annotations

import re
from typing import Mapping, NamedTuple, Sequence

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.text import listed
from ....module_utils._kube.nodes import Node
from ..._edit import yaml_files
from ..._installers.registry import layout_of
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.versions import minor, numbers

_WARNS_OF_CONTAINERD_1, _NEEDS_CONTAINERD_2 = 34, 38
_KUBEADM_ALLOWS_FULL_SKEW = 29


class EtcdStep(NamedTuple):
    """From Kubernetes 1.`since`, kubeadm runs the etcd `series`. Each member is to run `advised` before that.

    Below `least` the step is refused: the late patch releases of the Kubernetes before all bring that much.
    """

    since: int
    series: tuple[int, int]
    least: str
    advised: str


_ETCD_STEPS = (EtcdStep(34, (3, 6), "3.5.20", "3.5.32"), EtcdStep(37, (3, 7), "3.6.0", "3.6.11"))


def check_kubeadm_release(host: Host, name: str, version: str) -> None:
    """For a host on which that kubeadm is to run. `name` is its Node's."""
    if version in ("v1.34.0", "v1.34.1") and not host.control_plane and name != host.hostname.lower():
        raise NodenameError(
            f"kubeadm {version} cannot upgrade a worker whose Node is not named by its hostname, "
            f"{shown(host.hostname)}. Set kube_version to 1.34.2 or later."
        )
    flags = {flag.name for flag in layout_of(host).service.flags() if flag.file == paths.KUBEADM_FLAGS}
    if version == "v1.35.0" and flags <= {"pod-infra-container-image"}:
        raise NodenameError(
            f"kubeadm {version} leaves no flag in {paths.KUBEADM_FLAGS}, and fails on such a file, so the upgrade "
            "could not be resumed. Set kube_version to 1.35.1 or later."
        )


def check_kubeadm_accepts(nodes: Sequence[Node], version: str, arguments: Sequence[str]) -> None:
    """An older `kubeadm upgrade apply` is stricter about the kubelets than Kubernetes is."""
    if minor(version) >= _KUBEADM_ALLOWS_FULL_SKEW or {"--force", "--force=true", "-f"}.intersection(arguments):
        return
    reported = [node for node in nodes if node["kubelet_version"]]
    if behind := [node["name"] for node in reported if minor(version) - minor(node["kubelet_version"]) > 1]:
        raise NodenameError(
            f"kubeadm {version} refuses a cluster with a kubelet more than one minor version behind, as on "
            f"{listed(behind)}. Take those Nodes to 1.{minor(version) - 1} first."
        )


def runtime_warning(node: Node, version: str) -> str:
    """containerd 1.x lacks the call RuntimeConfig. Raises where the kubelet needs it."""
    if not re.match(r"containerd://v?1\.", node["runtime_version"]) or minor(version) < _WARNS_OF_CONTAINERD_1:
        return ""
    problem = f"it runs containerd 1.x, which the kubelet does not support from 1.{_NEEDS_CONTAINERD_2} on."
    if minor(version) >= _NEEDS_CONTAINERD_2:
        raise NodenameError(f"{problem} Upgrade containerd to 2.0 or later first.")
    return f"{problem} Upgrade containerd to 2.0 or later before then."


def _tagged(image: str) -> str:
    found = re.search(r":v?(\d+\.\d+\.\d+)[^/]*$", image)
    return found[1] if found else ""


def _etcd_step(cluster: Cluster, version: str) -> EtcdStep | None:
    """An imageTag in kubeadm's configuration decides in place of the version of Kubernetes."""
    text = cluster.part("kubeadm_config") or ""
    config = yaml_files.document(text, "the ConfigMap kubeadm-config", "ClusterConfiguration")
    if tag := yaml_files.dig(config, "etcd", "local", "imageTag"):
        pinned = _tagged(f":{tag}")
        return next((step for step in _ETCD_STEPS if pinned and numbers(pinned)[:2] == step.series), None)
    return next((step for step in reversed(_ETCD_STEPS) if minor(version) >= step.since), None)


def replaces_etcd(arguments: Sequence[str]) -> bool:
    return not any(re.fullmatch(r"--etcd-upgrade=(false|f|0)", argument.lower()) for argument in arguments)


def _below(members: Mapping[str, str], floor: str) -> list[str]:
    return [f"{name} ({held})" for name, held in members.items() if held and numbers(held) < numbers(floor)]


def etcd_warning(cluster: Cluster, version: str) -> str:
    """For a run that has kubeadm replace stacked members. Raises where the step is likely to fail.

    No kubeadm may bring the advised release, so falling short of that alone refuses nothing. Once one member has
    taken the step, the others had best follow.
    """
    step, images = _etcd_step(cluster, version), cluster.part("etcd_images") or {}
    members = {name: _tagged(image) for name, image in images.items()}
    if not step or any(held and numbers(held)[:2] >= step.series for held in members.values()):
        return ""
    moves = f"kubeadm {version} moves etcd to {step.series[0]}.{step.series[1]}"
    remedy = (
        f"On one control plane at a time, set the image in {paths.ETCD_MANIFEST} to {step.advised} or a later patch "
        "release, and wait until its pod is Ready. Or leave etcd as it is, with "
        "nodename_upgrade_args=--etcd-upgrade=false."
    )
    if old := _below(members, step.least):
        raise NodenameError(f"{moves}, which can fail from before {step.least}, as on {listed(old)}. {remedy}")
    unknown = [node["name"] for node in cluster.nodes if node["control_plane"] and not members.get(node["name"])]
    if short := [*_below(members, step.advised), *(f"{name} (version unknown)" for name in unknown)]:
        return (
            f"{moves}. etcd advises that every member run {step.advised} first, as members that were once removed may "
            f"otherwise return and stop it. These do not: {listed(short)}. {remedy}"
        )
    return ""
