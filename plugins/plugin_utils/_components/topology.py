"""The zone, region and instance type labels, for a cluster that has no cloud controller to set them."""

from __future__ import annotations

from typing import Mapping

from .._edit import yaml_files
from .._installers.registry import layout_of
from .._model.host import Host
from . import kubeadm_config

_LABELS = {
    "topology.kubernetes.io/zone": "zone",
    "topology.kubernetes.io/region": "region",
    "node.kubernetes.io/instance-type": "instance_type",
}


def labels_for(placement: Mapping[str, str]) -> dict[str, str]:
    return {label: str(placement[key]) for label, key in _LABELS.items()}


def has_cloud_controller(host: Host) -> bool:
    """Any provider, in-tree or external, labels the Node. A kubelet gets one from its files, or when it joins."""
    overrides = kubeadm_config.overrides(host.settings).values()
    lists = [yaml_files.dig(each, "nodeRegistration", "kubeletExtraArgs") or [] for each in overrides]
    names = [arg.get("name") if isinstance(arg, dict) else arg for args in lists for arg in args]
    joins_with = not host.fully_joined and "cloud-provider" in names
    return bool(host.settings.cloud_provider or layout_of(host).service.option("cloud-provider") or joins_with)
