"""kubespray, whose unit reads kubelet.env alone."""

from __future__ import annotations

from typing import Mapping, Sequence

from ...module_utils._core import paths
from ...module_utils._core.workflow_names import INSTALL, RECONFIGURE, REMOVE, RENAME, RENEW, UPGRADE
from ...module_utils._systemd.units import Service
from .._model.host import Host
from .._model.inventory import Variables
from .base import Installer

ENVIRONMENT = f"{paths.KUBERNETES}/kubelet.env"
_OWN_VARIABLES = {"hostname-override": "KUBELET_HOSTNAME", "cloud-provider": "KUBELET_CLOUDPROVIDER"}
_PLAYBOOKS = {
    INSTALL: "cluster.yml or scale.yml",
    UPGRADE: "upgrade-cluster.yml",
    RENAME: "remove-node.yml and scale.yml",
    REMOVE: "remove-node.yml",
    RECONFIGURE: "upgrade-cluster.yml with its own variables changed",
}


def _on(variables: Variables, name: str) -> bool:
    return str(variables.first(name)).strip().lower() in ("true", "yes", "on", "1")


class Kubespray(Installer):
    name = "kubespray"
    uses_kubeadm = True
    sign = ENVIRONMENT
    stock_unit = f"""[Service]
EnvironmentFile={ENVIRONMENT}
ExecStart=kubelet --config={paths.KUBERNETES}/kubelet-config.yaml \\
  $KUBELET_HOSTNAME $KUBELET_ARGS $KUBELET_CLOUDPROVIDER"""

    def starts(self, service: Service) -> bool:
        return any(map(self.reads_flags_from, service.environment_files))

    def variables_for(self, flag: str) -> tuple[str, ...]:
        return _OWN_VARIABLES.get(flag, ""), "KUBELET_ARGS"

    def reads_flags_from(self, path: str) -> bool:
        return path.endswith("/kubelet.env")

    def instead_of(self, workflow: str) -> str:
        if workflow == RENEW:
            return "Run kubespray's k8s-certs-renew.sh on one control plane at a time, or set auto_renew_certificates."
        if workflow not in _PLAYBOOKS:
            return super().instead_of(workflow)
        return f"Run kubespray's {_PLAYBOOKS[workflow]}, with nodename.kube.names imported ahead of it."

    def fix(self, host: Host, component: str) -> str:
        return "run kubespray's cluster.yml with nodename.kube.names imported first" if component == "kubeadm" else ""

    def may_use(self, groups: Mapping[str, Sequence[str]]) -> bool:
        return any(group in groups for group in ("etcd", "k8s_cluster", "k8s-cluster"))

    def needs_inventory_name(self, host: Host) -> list[str]:
        text = (
            "use kubespray 2.30 or later. From 2.18 to 2.29 it takes a control plane's node name for an "
            "inventory host (first_kube_control_plane), so a second run fails where the two differ."
        )
        return [text] if host.control_plane else []

    def features_ignoring_the_name(self, variables: Variables, groups: Mapping[str, Sequence[str]]) -> list[str]:
        plugin = str(variables.first("kube_network_plugin") or "calico").strip().lower()
        reflectors = _on(variables, "peer_with_calico_rr") or groups.get("calico_rr") or groups.get("calico-rr")
        features = {
            "kube-vip (kube_vip_enabled)": _on(variables, "kube_vip_enabled"),
            "Calico peering (peer_with_router)": plugin == "calico" and _on(variables, "peer_with_router"),
            "Calico route reflectors (calico_rr)": plugin == "calico" and reflectors,
            "kube-router (kube_network_plugin)": plugin == "kube-router",
        }
        return [
            f"kubespray's {feature} ignores kube_override_hostname and will look for a Node by the inventory's "
            "name or the hostname. Use nodename_strategy: inventory, or set that feature up yourself."
            for feature, used in features.items()
            if used
        ]
