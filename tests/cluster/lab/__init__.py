"""Several hosts on one machine, real enough for kubeadm.

Each host has its own namespaces, systemd, sshd and containerd. They share a switch without an uplink, on which a
metadata server, a download mirror, an apt repository and a load balancer answer.

kubeadm, the kubelet, kube-proxy, the control plane and containerd are the real programs. etcd is Debian's 3.5, behind
a shim for two flags. CoreDNS (which answers no DNS), pause and the Kubernetes debs are stand-ins.

Every cluster started here must use OVERRIDES.
"""

from .lab import Lab
from .machine import unavailable
from .overrides import OVERRIDES
from .waiting import eventually

__all__ = ["OVERRIDES", "Lab", "eventually", "unavailable"]
