"""kubespray features that use the inventory's name or the hostname, whatever kube_override_hostname says."""

from __future__ import annotations

from typing import Mapping, Sequence

from .._model.inventory import Variables


def _on(variables: Variables, name: str) -> bool:
    return str(variables.first(name)).strip().lower() in ("true", "yes", "on", "1")


def features_ignoring_the_name(variables: Variables, groups: Mapping[str, Sequence[str]]) -> list[str]:
    plugin = str(variables.first("kube_network_plugin") or "calico").strip().lower()
    reflectors = _on(variables, "peer_with_calico_rr") or groups.get("calico_rr") or groups.get("calico-rr")
    features = {
        "kube-vip (kube_vip_enabled)": _on(variables, "kube_vip_enabled"),
        "Calico peering (peer_with_router)": plugin == "calico" and _on(variables, "peer_with_router"),
        "Calico route reflectors (calico_rr)": plugin == "calico" and reflectors,
        "kube-router (kube_network_plugin)": plugin == "kube-router",
    }
    return [feature for feature, used in features.items() if used]
