"""Plan the kubelet's files, so that its next start has the decided name, providerID and cluster DNS."""

from __future__ import annotations

import re
from typing import Mapping

from ...module_utils._core import paths
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.dns import cluster_dns
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.secrets import has_placeholder
from ...module_utils._host.kubelet_unit import USUAL
from ...module_utils._systemd.units import Given, Service
from .._edit import yaml_files
from .._edit.flag_files import FlagFiles
from .._installers.base import Installer, Supervisor
from .._installers.layout import KUBELET_KIND, Layout
from .._installers.registry import is_flag_file, layout_of
from .._model.decision import Decision
from .._model.host import Host
from .._naming import identity
from .._naming.precedence import names_instance

_DNS, _PROVIDER = "cluster-dns", "cloud-provider"
_LOCAL_ADDRESSES = ("127.0.0.1", "0.0.0.0", "::", "::1")
_HEALTHZ_PORT = 10248


def _home(installer: Installer, flag_files: FlagFiles, flag: str) -> tuple[str, str]:
    """The variable and file where the installer expects a flag."""
    service = flag_files.service
    variable = next(
        filter(service.variables.__contains__, [*installer.variables_for(flag), *service.variables[::-1]]), ""
    )
    if not variable:
        raise NodenameError(
            f"{service.command_file} gives the kubelet no flags from a variable. "
            f"Add $KUBELET_EXTRA_ARGS to the ExecStart on {flag_files.place(service.command_file, 'ExecStart')}."
        )
    held = service.environment.get(variable)
    # A secret can be filled in again only in the file that it came from.
    if held and (held.file in service.environment_files or installer.keeps_drop_ins or has_placeholder(held.value)):
        return variable, held.file
    if held and not flag_files.is_movable(variable, flag):
        return variable, held.file
    # An environment file beats every drop-in, so only there is a flag safe from a later package.
    files = list(filter(is_flag_file, service.environment_files))
    return variable, files[-1] if files else held.file if held else installer.drop_in


def _set_flag(files: FlagFiles, installer: Installer, flag: str, value: str) -> None:
    variable, path = _home(installer, files, flag)
    adds_up = flag == _DNS
    files.correct(flag, None if adds_up else value, keep=(variable, path))
    files.put(flag, value, variable, path)
    files.verify(flag, value, adds_up)


def _flags(host: Host, layout: Layout, decision: Decision) -> dict[str, str]:
    flags = {OVERRIDE: decision.name, _PROVIDER: host.settings.cloud_provider}
    present = layout.service.option("provider-id") if layout.installer.rewrites_config else layout.provider_id()
    unexpanded = "$" in present or "`" in present
    if unexpanded or not names_instance(present, decision.instance_id):
        flags["provider-id"] = decision.provider_id
    return {flag: value for flag, value in flags.items() if value}


def _drops_provider(host: Host, layout: Layout) -> bool:
    return host.settings.named_cloud_provider == "none" and layout.service.option(_PROVIDER) == "external"


def split_servers(text: str, source: str, fallback: list[str] | None = None) -> str:
    """The kubelet drops an entry such as "a,b" in its configuration. `fallback` replaces a list past repair."""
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


def _set_dns(files: FlagFiles, layout: Layout, servers: list[str]) -> None:
    installer, configs = layout.installer, layout.config_files()
    holders = [path for path in configs if "clusterDNS" in yaml_files.document(files.read(path), path, KUBELET_KIND)]
    in_config = bool(servers and configs and not installer.rewrites_config)
    if in_config:
        for path in holders or configs[:1]:
            files.write(path, yaml_files.put_setting(files.read(path), path, KUBELET_KIND, "clusterDNS", servers))
    else:
        for path in holders:
            files.write(path, split_servers(files.read(path), path, servers))
    given = [flag for flag in files.service.flags() if flag.name == _DNS]
    if servers and (given or not in_config):
        _set_flag(files, installer, _DNS, ",".join(servers))
    elif given:
        _split_flag(files, installer, given)


def _split_flag(files: FlagFiles, installer: Installer, given: list[Given]) -> None:
    """The kubelet splits the flag's value on commas alone."""
    try:
        servers = cluster_dns([flag.value for flag in given])
    except NodenameError as error:
        path = given[-1].file
        remedy = f"Correct --{_DNS} on {files.place(path, 'cluster[-_]dns')}, or set nodename_cluster_dns."
        raise NodenameError(f"{path}: {error} {remedy}") from None
    if not all(re.fullmatch(r"[\w.:,]*", flag.value) for flag in given):
        _set_flag(files, installer, _DNS, ",".join(servers))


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


def _passed_flags(host: Host, layout: Layout, decision: Decision) -> dict[str, str]:
    """For a supervisor. A Node keeps the providerID that it has, so one is added only where it can still count."""
    flags = _flags(host, layout, decision)
    del flags[OVERRIDE]
    flags.update({_PROVIDER: ""} if _drops_provider(host, layout) else {})
    if host.joined and not (decision.lacks_provider_id or layout.provider_id()):
        flags.pop("provider-id", None)
    return {**flags, **({_DNS: ",".join(host.settings.cluster_dns)} if host.settings.cluster_dns else {})}


def plan(host: Host, decision: Decision) -> tuple[dict[str, str], Service]:
    """The files to write, and the service as they will leave it."""
    layout = layout_of(host)
    layout.installer.require_writable(host, layout.service)
    if isinstance(layout.installer, Supervisor):
        texts, service = layout.installer.with_settings(host, decision.name, _passed_flags(host, layout, decision))
        return host.differing(texts), service
    files = FlagFiles(USUAL, host.files, layout.base, host.joined or bool(host.snapshot["process"]))
    files.tidy()
    _refuse_glued_flags(files)
    tidy = layout._replace(service=files.service)
    for flag, value in _flags(host, tidy, decision).items():
        _set_flag(files, layout.installer, flag, value)
    if _drops_provider(host, tidy):
        files.correct(_PROVIDER, None)
    _set_dns(files, tidy, host.settings.cluster_dns)
    return host.differing(files.texts), files.service


def runs_otherwise(host: Host, service: Service) -> bool:
    """Whether the running kubelet was started with other flags than its files now give."""
    process = host.snapshot["process"]
    running = process["flags"] if process else {}
    for flag in running.keys() & {OVERRIDE, "provider-id", _PROVIDER, _DNS}:
        planned = [each.value for each in service.flags() if each.name == flag]
        if not planned and layout_of(host).installer.supervises:  # it adds flags of its own
            continue
        if (planned != running[flag]) if flag == _DNS else (planned[-1:] != running[flag][-1:]):
            return True
    return False


def can_restart(host: Host) -> bool:
    return host.fully_joined and layout_of(host).installed and not host.settings.sandbox


def is_behind(host: Host, service: Service) -> bool:
    """Whether a kubelet whose files are right has yet to be restarted with them."""
    return can_restart(host) and (host.has(paths.RESTART_JOURNAL) or runs_otherwise(host, service))


def healthz_port(host: Host, texts: Mapping[str, str]) -> int:
    """Once these files are written. It is 0 if the kubelet answers no health check on the loopback address."""
    layout = layout_of(host)._replace(files=host.files.with_texts(texts))
    address = layout.service.option("healthz-bind-address") or layout.setting("healthzBindAddress")[0]
    port = str(layout.service.option("healthz-port") or layout.setting("healthzPort")[0] or _HEALTHZ_PORT)
    return int(port) if port.isdigit() and (not address or address in _LOCAL_ADDRESSES) else 0


def runtime_socket(host: Host) -> str:
    instance = yaml_files.document(host.files.read(paths.INSTANCE_CONFIG) or "", paths.INSTANCE_CONFIG, KUBELET_KIND)
    key = "containerRuntimeEndpoint"
    configured = instance.get(key) or layout_of(host).setting(key)[0]
    return layout_of(host).service.option("container-runtime-endpoint") or str(configured or "")
