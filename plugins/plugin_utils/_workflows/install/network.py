"""The API endpoint and the subnets of the cluster that `install` starts or joins, for its plan."""

from __future__ import annotations

from ....module_utils._core.text import listed
from ..._components import kubeadm_config, kubeadm_plan
from ..._edit import yaml_files
from ..._edit.yaml_files import Document
from ..._naming.fleet import Fleet

_SERVICE_SUBNET = "10.96.0.0/12"


def _configuration(fleet: Fleet) -> Document:
    """That of the cluster, or else the one that it is to be started with. Empty if neither is known."""
    if text := fleet.cluster.parts.get("kubeadm_config"):
        return yaml_files.document(text, "the ConfigMap kubeadm-config", "ClusterConfiguration")
    for host, decision in fleet.decided():
        if decision.initialises and decision.version:
            documents = kubeadm_config.init_documents(
                host.settings, decision.name, "", decision.version, kubeadm_plan.init_endpoint(host)
            )
            return dict(documents["ClusterConfiguration"])
    return {}


def in_words(fleet: Fleet) -> list[str]:
    config = _configuration(fleet)
    endpoint, lines = config.get("controlPlaneEndpoint"), []
    if config:
        pods, services = (yaml_files.dig(config, "networking", key) for key in ("podSubnet", "serviceSubnet"))
        lines.append(f"API endpoint: {endpoint or 'the address of the first control plane'}.")
        lines.append(f"Pod subnet: {pods or 'none is set'}. Service subnet: {services or _SERVICE_SUBNET}.")
    others: dict[str, list[str]] = {}
    for host, decision in fleet.decided():
        if decision.version and not decision.initialises and host.settings.api_endpoint not in ("", endpoint):
            others.setdefault(host.settings.api_endpoint, []).append(host.name)
    return [*lines, *(f"API endpoint for the join of {listed(hosts)}: {each}." for each, hosts in others.items())]
