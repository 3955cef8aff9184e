"""Where things live on a host."""

from __future__ import annotations

import re

KUBERNETES = "/etc/kubernetes"
MANIFESTS = f"{KUBERNETES}/manifests"
PKI = f"{KUBERNETES}/pki"
CA_KEY = f"{PKI}/ca.key"
ADMIN_KUBECONFIG = f"{KUBERNETES}/admin.conf"
SUPER_ADMIN_KUBECONFIG = f"{KUBERNETES}/super-admin.conf"
KUBELET_KUBECONFIG = f"{KUBERNETES}/kubelet.conf"
# Where most set-ups without kubeadm keep it.
OTHER_KUBELET_KUBECONFIG = "/var/lib/kubelet/kubeconfig"
APISERVER_MANIFEST = f"{MANIFESTS}/kube-apiserver.yaml"
ETCD_MANIFEST = f"{MANIFESTS}/etcd.yaml"
KUBE_PROXY_MANIFESTS = f"{MANIFESTS}/kube-proxy*"

KUBEADM_INIT = f"{KUBERNETES}/kubeadm-init.yaml"
KUBEADM_JOIN = f"{KUBERNETES}/kubeadm-join.yaml"
KUBEADM_FILES = tuple(f"{KUBERNETES}/kubeadm*.{ending}" for ending in ("yaml", "yml", "conf"))
KUBELET_FOLDER = "/var/lib/kubelet"
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"
KUBELET_PKI = "/var/lib/kubelet/pki"
KUBEADM_FLAGS = "/var/lib/kubelet/kubeadm-flags.env"
INSTANCE_CONFIG = "/var/lib/kubelet/instance-config.yaml"
KUBE_PROXY_CONFIG = "/var/lib/kube-proxy/config.conf"
EXTRA_ARGS_DEB = "/etc/default/kubelet"
EXTRA_ARGS_RPM = "/etc/sysconfig/kubelet"


CALICO_NODENAME = "/var/lib/calico/nodename"
CNI_CONFIGS = tuple(f"/etc/cni/net.d/*.{ending}" for ending in ("conflist", "conf", "json"))
RESOLV_CONFS = ("/etc/resolv.conf", "/run/systemd/resolve/resolv.conf")
RUNTIME_SOCKETS = ("/run/containerd/containerd.sock", "/run/crio/crio.sock", "/run/cri-dockerd.sock")
TOOLS = ("kubeadm", "kubelet", "kubectl")
BIN_FOLDERS = ("/usr/local/bin", "/usr/bin", "/opt/bin")

BOOT_PROGRAM = "/usr/local/bin/nodename-boot"
BOOT_UNIT = "/etc/systemd/system/nodename-boot.service"
BOOT_SETTINGS = "/etc/nodename/boot.yml"
BOOT_DROP_INS = "/etc/nodename/boot.d"

# What an interrupted run leaves behind for the next one.
STATE = "/var/lib/nodename"
RESTART_JOURNAL = f"{STATE}/kubelet-restart.json"
POD_JOURNAL = f"{STATE}/control-plane-restart.json"
INIT_PENDING = f"{STATE}/init-pending"
JOIN_PENDING = f"{STATE}/join-pending"
JOIN_UNPROVEN = f"{STATE}/join-unproven"
BOOT_INSTANCE = f"{STATE}/instance"
RENAME_RECORD = f"{STATE}/rename.json"
STASH = f"{STATE}/stash"
KUBEADM_LOG = f"{STATE}/kubeadm.log"
# /run is kept in memory, so none of this outlives a reboot or gets into an image.
RUN = "/run/nodename"
LOCK_HOLDER = f"{RUN}/holder.json"


def apiserver_endpoint(manifest: str) -> str:
    """The address and port of a control plane's own API server, from its static pod."""
    found = re.search(r"""kube-apiserver\.advertise-address\.endpoint: *["']?([^\s"']+)""", manifest)
    return found[1] if found else ""
