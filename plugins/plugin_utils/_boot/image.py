"""Plan what an image holds for nodename-boot, and what sealing takes out of it."""

from __future__ import annotations

from ...module_utils._core import paths
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError
from ...module_utils._host.kubelet_unit import USUAL
from .._components import kubeadm_config, programs_plan
from .._edit import yaml_files
from .._edit.flag_files import FlagFiles
from .._installers.base import Supervisor
from .._installers.layout import KUBELET_KIND
from .._installers.registry import known_layout, layout_of
from .._model.host import Host
from .._model.settings import Settings
from .._naming import identity
from . import hold

HEADER = f"# Written by nodename.kube.image. Put your own settings into {paths.BOOT_DROP_INS}/*.yml.\n"
# All that an instance has a use for. A pin, a token or a key is none of them.
_KEPT = """nodename_strategy nodename_domain nodename_ec2 nodename_imds_endpoint nodename_eks_identity nodename_layout
    nodename_cluster_dns nodename_cloud_provider nodename_kube_proxy nodename_kube_proxy_config nodename_join_parameter
    nodename_aws_region nodename_ssm_endpoint_url nodename_api_endpoint nodename_topology_labels nodename_ready_timeout
    kube_version nodename_kube_source nodename_binary_url nodename_package_url bin_dir"""
_OF_THE_SYSTEM = (
    *("/etc/hostname", "/etc/ssh/ssh_host_*", "/var/lib/systemd/random-seed", "/var/lib/systemd/credential.secret"),
    *("/var/lib/dhcp/*.leases", "/var/lib/dhclient/*.lease*", "/var/lib/NetworkManager/*.lease"),
    "/var/lib/NetworkManager/secret_key",
    *(f"/var/lib/cloud/{name}" for name in ("data", "instance", "instances", "sem")),
    "/var/log/cloud-init*.log",
)
_OF_THE_NODE = (
    *(f"{paths.KUBELET_FOLDER}/pki", paths.KUBEADM_FLAGS, f"{paths.KUBERNETES}/bootstrap-kubelet.conf"),
    *(paths.CALICO_NODENAME, paths.STATE, "/etc/rancher/node"),
)


def settings_text(settings: Settings) -> str:
    kept = {name: settings.values[name] for name in _KEPT.split() if settings.values.get(name) not in (None, "", [])}
    if join := kubeadm_config.overrides(settings).get("JoinConfiguration"):
        secrets = (("discovery", "bootstrapToken", "token"), ("discovery", "tlsBootstrapToken"))
        if any(yaml_files.dig(join, *place) for place in secrets):
            raise NodenameError("nodename_kubeadm_overrides holds a token, which every instance would have. Remove it.")
        worker = {key: value for key, value in join.items() if key != "controlPlane"}
        kept["nodename_kubeadm_overrides"] = {"JoinConfiguration": worker}
    return HEADER + (yaml_files.dump(kept) if kept else "")


def needs_programs(host: Host) -> bool:
    """Whether kubeadm and the kubelet go into the image, so that a boot need not wait for them."""
    settings = host.settings
    if not settings.version or settings.source == "preinstalled" or settings.sandbox or host.joined:
        return False
    if "install" not in layout_of(host).installer.workflows or not programs_plan.lacking(host, settings.version):
        return False
    programs_plan.source(host, settings.version)
    return True


def require_sealable(host: Host) -> None:
    if host.joined or host.pending or host.has(paths.RENAME_RECORD) or host.has(paths.APISERVER_MANIFEST):
        sign = f" ({host.certificate_file})" if host.certificate_file else ""
        raise NodenameError(
            f"nodename_seal is set, but it has joined a cluster or has begun to{sign}. Build the image from a host "
            "that has not, or take this one out with nodename.kube.remove first."
        )


def without_name(host: Host) -> dict[str, str]:
    """The kubelet's files, without the name and the providerID of the host that the image is built on."""
    layout = known_layout(host)
    if layout.installer.supervises:
        return {}
    files = FlagFiles(USUAL, host.files, layout.base)
    for flag in (OVERRIDE, "provider-id"):
        files.correct(flag, None)
    for path in layout.config_files():
        if yaml_files.dig(yaml_files.document(files.read(path), path, KUBELET_KIND), "providerID"):
            files.write(path, yaml_files.put_setting(files.read(path), path, KUBELET_KIND, "providerID", ""))
    return host.differing(files.texts)


def to_wipe(host: Host) -> list[str]:
    """Patterns of files and folders. Only the last part of each may hold wildcards."""
    own = [
        path for path in identity.kubeadm_files(host) if (host.files.read(path) or "").startswith(kubeadm_config.HEADER)
    ]
    if isinstance(installer := known_layout(host).installer, Supervisor):
        own.append(installer.name_file(host))
    return [*_OF_THE_SYSTEM, *_OF_THE_NODE, *own, hold.path_for(hold.LASTING, host.snapshot["unit"])]
