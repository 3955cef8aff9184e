"""EKS's two installers: nodeadm, and Amazon Linux 2's bootstrap.sh. Their kubelets sign in through IAM."""

from __future__ import annotations

import re

from ...module_utils._core import paths
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.workflow_names import RENAME
from ...module_utils._host.kubelet_unit import USUAL
from ...module_utils._systemd.units import Service, load_service
from .._model.host import Host
from .base import Installer, RequiredName
from .layout import Layout

NODEADM_ENVIRONMENT = "/etc/eks/kubelet/environment"
BOOTSTRAP_CONFIG = f"{paths.KUBERNETES}/kubelet/kubelet-config.json"
_HYBRID_LABEL = "eks.amazonaws.com/compute-type=hybrid"


class _Eks(Installer):
    name = "eks"
    variables = ("NODEADM_KUBELET_ARGS", "KUBELET_ARGS")
    keeps_drop_ins = True
    # bootstrap.sh writes this file anew. One that sorts after it would hide all the flags that it sets.
    drop_in = "/etc/systemd/system/kubelet.service.d/10-kubelet-args.conf"

    def required_name(self, host: Host, service: Service) -> RequiredName | None:
        ec2 = host.require_ec2()
        if not ec2:
            raise NodenameError("it is an EKS node, but nodename_ec2 is false. Set it to true.")
        given = host.settings.eks_identity
        by_id = given == "instance_id" if given else service.option("hostname-override") == ec2["instance_id"]
        name = str(ec2["instance_id"] if by_id else ec2["private_dns_name"])
        refusal = (
            f"its EKS IAM identity can register only {shown(name)}, not {{}}. Remove the pin "
            "and use the strategy private_dns; or, where the node role is mapped to its session name, "
            "set both nodename_strategy and nodename_eks_identity to instance_id."
        )
        if_unconfirmed = "" if given else "Set nodename_kubeconfig, or nodename_eks_identity to vouch for it."
        return RequiredName(name, "its IAM identity", refusal, if_unconfirmed)

    def instead_of(self, workflow: str) -> str:
        return "Replace the instance through its node group, after nodename.kube.drain."


class Nodeadm(_Eks):
    sign = NODEADM_ENVIRONMENT
    stock_unit = f"""[Service]
EnvironmentFile={NODEADM_ENVIRONMENT}
ExecStart=kubelet $NODEADM_KUBELET_ARGS"""

    def starts(self, service: Service) -> bool:
        return "NODEADM_KUBELET_ARGS" in service.variables

    def reads_flags_from(self, path: str) -> bool:
        return path == NODEADM_ENVIRONMENT

    def is_ec2_node(self, host: Host, service: Service) -> bool:
        """A Hybrid node has the same files. Its label, its providerID or a name from Systems Manager tells it apart."""
        labels = [label for flag in service.flags() if flag.name == "node-labels" for label in flag.value.split(",")]
        if _HYBRID_LABEL in labels or re.fullmatch("mi-[0-9a-f]{17}", service.option(OVERRIDE)):
            return False
        try:
            return not Layout(self, service, host.files).provider_id().startswith("eks-hybrid:")
        except NodenameError:  # whoever needs that file reports it
            return True

    def required_name(self, host: Host, service: Service) -> RequiredName | None:
        """A Hybrid node's credentials were made for the name that nodeadm has written into its flags."""
        if self.is_ec2_node(host, service):
            return super().required_name(host, service)
        name = service.option(OVERRIDE).strip().lower()
        if not name:
            raise NodenameError(
                f"it is an EKS Hybrid node, but {NODEADM_ENVIRONMENT} has no --{OVERRIDE} with the name that its "
                "credentials allow. Run `nodeadm init` again."
            )
        refusal = (
            "it is an EKS Hybrid node, whose credentials allow only the name in its flags, not {}. Remove the pin."
        )
        return None if host.joined else RequiredName(name, "its EKS Hybrid credentials", refusal, "", assigned=True)

    def by_hand(self, host: Host, playbook: str) -> str:
        if playbook == RENAME and not self.is_ec2_node(host, load_service(USUAL, host.files)):
            return "give it credentials for another name, then run `nodeadm uninstall`, `install` and `init`"
        return ""


class BootstrapScript(_Eks):
    sign = BOOTSTRAP_CONFIG
    stock_unit = f"""[Service]
ExecStart=kubelet --config={BOOTSTRAP_CONFIG} --kubeconfig={paths.OTHER_KUBELET_KUBECONFIG} \\
  $KUBELET_ARGS $KUBELET_EXTRA_ARGS"""

    def starts(self, service: Service) -> bool:
        return service.option("config") == BOOTSTRAP_CONFIG
