"""Tell the Nodes that are not ordinary Linux machines in the user's own account."""

from __future__ import annotations

from typing import Collection, Mapping

from .._core.provider_id import is_hyperpod

COMPUTE_TYPE_LABEL = "eks.amazonaws.com/compute-type"
FARGATE, VIRTUAL, HYPERPOD, HYBRID = "fargate", "virtual-kubelet", "hyperpod", "hybrid"
# An operating system that has no SSH server, or none that the playbooks could work through.
CLOSED = "closed"

# No machine stands behind them, and their version and labels are their provider's business.
NO_MACHINE = (FARGATE, VIRTUAL)
# EC2 shows the user no instance for them, so its silence says nothing.
NO_INSTANCE = (*NO_MACHINE, HYPERPOD, HYBRID)
NO_SSH = (*NO_MACHINE, HYPERPOD, CLOSED)

_CLOSED_SYSTEMS = ("bottlerocket", "talos", "windows")


def _is_virtual(provider_id: str, labels: Mapping[str, object], taints: Collection[str], version: str) -> bool:
    return (
        VIRTUAL in (labels.get("type"), labels.get("node.kubernetes.io/instance-type"))
        or any(key.startswith((f"{VIRTUAL}.io/", f"node-role.kubernetes.io/{VIRTUAL}")) for key in (*labels, *taints))
        or provider_id.startswith(f"{VIRTUAL}:")
        or "-vk-" in version
    )


def platform_of(
    provider_id: str, labels: Mapping[str, object], taints: Collection[str], version: str, os_image: str
) -> str:
    """Empty for an ordinary Node. `taints` are keys, and `version` is the kubelet's."""
    if is_hyperpod(provider_id) or labels.get("sagemaker.amazonaws.com/compute-type") == HYPERPOD:
        return HYPERPOD
    if _is_virtual(provider_id, labels, taints, version):
        return VIRTUAL
    if provider_id.startswith("eks-hybrid:"):
        return HYBRID
    closed = labels.get(COMPUTE_TYPE_LABEL) == "auto" or labels.get("kubernetes.io/os") == "windows"
    return CLOSED if closed or os_image.lower().startswith(_CLOSED_SYSTEMS) else ""
