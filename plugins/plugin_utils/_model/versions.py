"""Kubernetes' rules for which versions may run together."""

from __future__ import annotations

import re
from typing import Iterable, Mapping

from ...module_utils._core.errors import NodenameError, shown

KUBELET_SKEW = 3


def required(version: str) -> str:
    if not version:
        raise NodenameError("kube_version is not set, and the host has no kubeadm to tell it. Set it, as in 1.34.3.")
    return version


def numbers(version: str) -> tuple[int, ...]:
    found = re.match(r"v?(\d+)\.(\d+)\.(\d+)", version)
    if not found:
        raise NodenameError(f"{shown(version)} is not a Kubernetes version. Wait until the Node reports one.")
    return tuple(map(int, found.groups()))


def minor(version: str) -> int:
    return numbers(version)[1]


def release(version: str) -> str:
    """Without a distribution's suffix."""
    return "v" + ".".join(map(str, numbers(version)))


def check_step(what: str, current: str, target: str, most: int = 1) -> None:
    if numbers(target) < numbers(current):
        raise NodenameError(f"{what} is {current}, and kube_version {target} would be a downgrade. Raise kube_version.")
    if minor(target) - minor(current) > most:
        raise NodenameError(
            f"{what} is {current}, and kube_version {target} skips a minor version. "
            f"Upgrade to 1.{minor(current) + 1} first."
        )


def check_kubelet_fits(kubelet: str, apiservers: Iterable[str]) -> None:
    for apiserver in apiservers:
        if minor(kubelet) > minor(apiserver):
            raise NodenameError(
                f"a kubelet at {kubelet} would be newer than the API server at {apiserver}. "
                "Upgrade every control plane first, or lower kube_version."
            )
        if minor(apiserver) - minor(kubelet) > KUBELET_SKEW:
            raise NodenameError(
                f"a kubelet at {kubelet} is too old for the API server at {apiserver}. Raise kube_version."
            )


def check_kubelets_keep_up(target: str, kubelets: Mapping[str, str]) -> None:
    for node, version in kubelets.items():
        if minor(target) - minor(version) > KUBELET_SKEW:
            raise NodenameError(
                f"the Node {shown(node)} runs {version}, more than {KUBELET_SKEW} minor versions behind {target}. "
                "Upgrade it first."
            )
