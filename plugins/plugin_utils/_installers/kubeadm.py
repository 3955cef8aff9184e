"""kubeadm, from packages or binaries."""

from __future__ import annotations

from ...module_utils._core import paths
from ...module_utils._core.files import Files
from ...module_utils._core.workflow_names import INSTALL, RECONFIGURE, REMOVE, RENAME, RENEW, UPGRADE
from ...module_utils._host.system import uses_rpm
from ...module_utils._systemd.units import Service
from .base import Installer

_UNIT = f"""[Service]
EnvironmentFile={paths.KUBEADM_FLAGS}
{{}}
ExecStart=kubelet --kubeconfig={paths.KUBELET_KUBECONFIG} --config=/var/lib/kubelet/config.yaml \\
  $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS"""
_EXTRA_ARGS = (paths.EXTRA_ARGS_DEB, paths.EXTRA_ARGS_RPM)
_SIGNED = {
    "ca": ("apiserver", "apiserver-kubelet-client"),
    "front-proxy-ca": ("front-proxy-client",),
    "etcd/ca": ("apiserver-etcd-client", "etcd/server", "etcd/peer", "etcd/healthcheck-client"),
}
_KUBECONFIGS = ("admin", "super-admin", "controller-manager", "scheduler")
# The authority of each file that kubeadm signs, as a path without .crt or .key.
SIGNERS = {
    **{f"{paths.PKI}/{name}.crt": f"{paths.PKI}/{signer}" for signer, names in _SIGNED.items() for name in names},
    **{f"{paths.KUBERNETES}/{name}.conf": f"{paths.PKI}/ca" for name in _KUBECONFIGS},
}
SIGNING_KEYS = [f"{paths.PKI}/{signer}.key" for signer in _SIGNED]


class KubeadmInstaller(Installer):
    name = "kubeadm"
    workflows = (INSTALL, UPGRADE, RENAME, REMOVE, RENEW, RECONFIGURE)
    stock_unit = _UNIT.format("\n".join(f"EnvironmentFile={path}" for path in _EXTRA_ARGS))
    admin_kubeconfigs = (paths.ADMIN_KUBECONFIG,)
    dated = (
        *(f"{paths.PKI}/{name}.crt" for signer, names in _SIGNED.items() for name in (signer, *names)),
        *(f"{paths.KUBERNETES}/{name}.conf" for name in _KUBECONFIGS),
    )
    variables = ("KUBELET_EXTRA_ARGS", "KUBELET_KUBEADM_ARGS")
    rewrites_config = True
    has_kubeadm_files = True
    uses_kubeadm = True

    def starts(self, service: Service) -> bool:
        return "KUBELET_KUBEADM_ARGS" in service.variables

    def unit_for(self, files: Files) -> str:
        existing = [path for path in _EXTRA_ARGS if files.read(path) is not None]
        usual = paths.EXTRA_ARGS_RPM if uses_rpm(files) else paths.EXTRA_ARGS_DEB
        return _UNIT.format(f"EnvironmentFile={existing[0] if len(existing) == 1 else usual}")

    def reads_flags_from(self, path: str) -> bool:
        return path in _EXTRA_ARGS
