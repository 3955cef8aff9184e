"""Plan the kubelet's files, so that its next start has the decided name, providerID and cluster DNS."""

from __future__ import annotations

import copy
import re

from ...module_utils._core import paths
from ...module_utils._core.dns import cluster_dns
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.secrets import has_placeholder
from ...module_utils._host.kubelet_unit import started_by
from ...module_utils._systemd.units import Given, Service
from .._edit import yaml_files
from .._edit.flag_files import FlagFiles
from .._model.host import Host
from .._naming import identity
from .._naming.fleet import Decision
from .._naming.identity import KUBELET_KIND, OVERRIDE
from .._naming.precedence import names_instance

OWN_DROP_IN = "/etc/systemd/system/kubelet.service.d/90-nodename.conf"
# bootstrap.sh writes this file anew. One that sorts after it would hide all the flags that it sets.
_AL2_DROP_IN = "/etc/systemd/system/kubelet.service.d/10-kubelet-args.conf"
_DNS = "cluster-dns"
_VARIABLES = {
    "kubeadm": ("KUBELET_EXTRA_ARGS", "KUBELET_KUBEADM_ARGS"),
    "kubespray": ("KUBELET_ARGS",),
    "eks": ("NODEADM_KUBELET_ARGS", "KUBELET_ARGS"),
}
_KUBESPRAY_VARIABLES = {OVERRIDE: "KUBELET_HOSTNAME", "cloud-provider": "KUBELET_CLOUDPROVIDER"}
_LOCAL_ADDRESSES = ("127.0.0.1", "0.0.0.0", "::", "::1")
_HEALTHZ_PORT = 10248


def _home(layout: str, flag_files: FlagFiles, flag: str) -> tuple[str, str]:
    """The variable and file where the layout's installer expects a flag."""
    service = flag_files.service
    usual = [_KUBESPRAY_VARIABLES.get(flag, "")] if layout == "kubespray" else []
    variable = next(filter(service.variables.__contains__, [*usual, *_VARIABLES[layout], *service.variables[::-1]]), "")
    if not variable:
        raise NodenameError(
            f"{service.command_file} gives the kubelet no flags from a variable. "
            f"Add $KUBELET_EXTRA_ARGS to the ExecStart on {flag_files.place(service.command_file, 'ExecStart')}."
        )
    held = service.environment.get(variable)
    # A secret can be filled in again only in the file that it came from.
    if held and (held.file in service.environment_files or layout == "eks" or has_placeholder(held.value)):
        return variable, held.file
    if held and not flag_files.is_movable(variable, flag):
        return variable, held.file
    # An environment file beats every drop-in, so only there is a flag safe from a later package.
    known = (paths.EXTRA_ARGS_DEB, paths.EXTRA_ARGS_RPM, paths.NODEADM_ENV)
    files = [path for path in service.environment_files if path in known or path.endswith("/kubelet.env")]
    drop_in = held.file if held else _AL2_DROP_IN if layout == "eks" else OWN_DROP_IN
    return variable, files[-1] if files else drop_in


def _set_flag(files: FlagFiles, layout: str, flag: str, value: str) -> None:
    variable, path = _home(layout, files, flag)
    adds_up = flag == _DNS
    files.correct(flag, None if adds_up else value, keep=(variable, path))
    files.put(flag, value, variable, path)
    files.verify(flag, value, adds_up)


def _flags(host: Host, decision: Decision) -> dict[str, str]:
    flags = {OVERRIDE: decision.name, "cloud-provider": host.settings.cloud_provider}
    # kubeadm rewrites its config file at each upgrade, so a providerID there does not count.
    kubeadm = host.layout.name == "kubeadm"
    present = host.layout.service.option("provider-id") if kubeadm else identity.provider_id(host)
    unexpanded = "$" in present or "`" in present
    if unexpanded or not names_instance(present, decision.instance_id):
        flags["provider-id"] = decision.provider_id
    return {flag: value for flag, value in flags.items() if value}


def split_servers(text: str, source: str, fallback: list[str] | None = None) -> str:
    """The kubelet drops an entry such as "a,b" in its configuration. `fallback` replaces a list past mending."""
    value = yaml_files.dig(yaml_files.document(text, source, KUBELET_KIND), "clusterDNS")
    written = identity.entries(value)
    try:
        servers = cluster_dns(written)
    except NodenameError as error:
        if not fallback:
            raise NodenameError(f"{source}: {error} Correct its clusterDNS.") from None
        return yaml_files.put_setting(text, source, KUBELET_KIND, "clusterDNS", fallback)
    whole = isinstance(value or [], list) and all(re.fullmatch(r"[\w.:]+", entry) for entry in written)
    return text if whole else yaml_files.put_setting(text, source, KUBELET_KIND, "clusterDNS", servers)


def _set_dns(files: FlagFiles, host: Host) -> None:
    """kubeadm rewrites its config file at each upgrade, so there the servers go into a flag."""
    servers, layout = host.settings.cluster_dns, host.layout.name
    configs = host.layout.config_files(host.files)
    holders = [path for path in configs if "clusterDNS" in yaml_files.document(files.read(path), path, KUBELET_KIND)]
    in_config = bool(servers and configs and layout != "kubeadm")
    if in_config:
        for path in holders or configs[:1]:
            files.write(path, yaml_files.put_setting(files.read(path), path, KUBELET_KIND, "clusterDNS", servers))
    else:
        for path in holders:
            files.write(path, split_servers(files.read(path), path, servers))
    given = [flag for flag in files.service.flags() if flag.name == _DNS]
    if servers and (given or not in_config):
        _set_flag(files, layout, _DNS, ",".join(servers))
    elif given:
        _split_flag(files, layout, given)


def _split_flag(files: FlagFiles, layout: str, given: list[Given]) -> None:
    """The kubelet splits the flag's value on commas alone."""
    try:
        servers = cluster_dns([flag.value for flag in given])
    except NodenameError as error:
        path = given[-1].file
        remedy = f"Correct --{_DNS} on {files.place(path, 'cluster[-_]dns')}, or set nodename_cluster_dns."
        raise NodenameError(f"{path}: {error} {remedy}") from None
    if not all(re.fullmatch(r"[\w.:,]*", flag.value) for flag in given):
        _set_flag(files, layout, _DNS, ",".join(servers))


def require_supported(host: Host) -> None:
    if host.layout.name == "k3s":
        raise NodenameError("it runs k3s, whose settings are not written here. Set node-name in its config.yaml.")
    if host.layout.name == "other":
        raise NodenameError(
            f"it runs {started_by(host.snapshot['unit'])}, which reads none of kubelet.service's files. Set "
            f"--{OVERRIDE} yourself in {host.layout.service.command_file or 'its arguments'}, or use --limit."
        )


def _refuse_glued_flags(files: FlagFiles) -> None:
    """Flags pasted from a web page. An edit of the first would take the second with it."""
    service, glued = files.service, r"[^\S \t\r\n]-"
    for variable in service.variables:
        if re.search(glued, service.value_of(variable)):
            path = service.environment[variable].file
            raise NodenameError(
                f"{path} has a no-break space or the like before a flag in {variable}, "
                f"where systemd does not split. Type a plain space on {files.place(path, glued, variable)}."
            )


def plan(host: Host, decision: Decision) -> tuple[dict[str, str], Service]:
    """The files to write, and the service as they will leave it."""
    require_supported(host)
    files = FlagFiles("kubelet", host.files, host.layout.base, host.joined or bool(host.snapshot["process"]))
    files.tidy()
    _refuse_glued_flags(files)
    tidy = copy.copy(host)
    tidy.layout = host.layout._replace(service=files.service)
    for flag, value in _flags(tidy, decision).items():
        _set_flag(files, host.layout.name, flag, value)
    _set_dns(files, tidy)
    return host.differing(files.texts), files.service


def runs_otherwise(host: Host, service: Service) -> bool:
    """Whether the running kubelet was started with other flags than its files now give."""
    running = (host.snapshot["process"] or {}).get("flags", {})
    for flag in running.keys() & {OVERRIDE, "provider-id", "cloud-provider", _DNS}:
        planned = [each.value for each in service.flags() if each.name == flag]
        if (planned != running[flag]) if flag == _DNS else (planned[-1:] != running[flag][-1:]):
            return True
    return False


def healthz_port(host: Host) -> int:
    """0 if the kubelet answers no health check on the loopback address."""
    service = host.layout.service
    address = service.option("healthz-bind-address") or identity.kubelet_setting(host, "healthzBindAddress")[0]
    port = str(service.option("healthz-port") or identity.kubelet_setting(host, "healthzPort")[0] or _HEALTHZ_PORT)
    return int(port) if port.isdigit() and (not address or address in _LOCAL_ADDRESSES) else 0


def runtime_socket(host: Host) -> str:
    instance = yaml_files.document(host.files.read(paths.INSTANCE_CONFIG) or "", paths.INSTANCE_CONFIG, KUBELET_KIND)
    key = "containerRuntimeEndpoint"
    configured = instance.get(key) or identity.kubelet_setting(host, key)[0]
    return host.layout.service.option("container-runtime-endpoint") or str(configured or "")
