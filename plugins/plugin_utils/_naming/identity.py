"""The name and cluster DNS that each component on a host holds, and where it has them from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator, NamedTuple

from ...module_utils._core import command_line, paths
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._systemd.units import check_comments, load_service
from .._edit import yaml_files
from .._installers import base
from .._installers.base import Claim, Supervisor
from .._installers.registry import layout_of
from .._model.host import Host
from . import calico

OS_HOSTNAME = base.OS_HOSTNAME
PROXY_KIND = "KubeProxyConfiguration"


class Servers(NamedTuple):
    component: str
    servers: list[str]
    source: str


@dataclass
class Identity:
    names: list[Claim] = field(default_factory=list)
    cluster_dns: list[Servers] = field(default_factory=list)
    not_checked: dict[str, str] = field(default_factory=dict)

    def claims(self, component: str) -> list[Claim]:
        return [claim for claim in self.names if claim.component == component]


def _claim(host: Host, component: str, name: object, source: str) -> Claim:
    """Kubernetes trims and lowers a name, and takes the hostname for an empty one."""
    text = str(name or "").strip()
    if not text:
        return Claim(component, host.hostname.lower(), OS_HOSTNAME, explicit=False)
    return Claim(component, text.lower(), source)


def entries(value: object) -> list[str]:
    return [str(entry) for entry in (value if isinstance(value, list) else [value] if value else [])]


def _servers(host: Host, component: str, flags: list[str], source: str) -> Servers:
    """Repeated flags add up, and together replace the file's list."""
    if flags:
        return Servers(component, [entry for flag in flags for entry in flag.split(",") if entry], source)
    value, path = layout_of(host).setting("clusterDNS")
    return Servers(component, entries(value), path)


def _certificate(host: Host) -> Iterator[Claim]:
    if host.registered:
        yield Claim("certificate", host.registered, host.certificate_file)


def _kubelet(host: Host) -> Iterator[Claim | Servers]:
    layout = layout_of(host)
    service = layout.installer.next_start(layout.service)
    if not service:
        return
    dns = [each for each in service.flags() if each.name == "cluster-dns"]
    if isinstance(layout.installer, Supervisor):
        yield from layout.installer.passed_names(host)
        # Without the flag, the kubelet gets the DNS servers that the cluster's servers were given.
        yield from [_servers(host, "kubelet", [each.value for each in dns], dns[-1].file)] if dns else []
        return
    flag = service.last(OVERRIDE)
    claim = _claim(host, "kubelet", flag and flag.value, flag.file if flag else "")
    # systemd fills in %H and %l from the hostname.
    borrowed = flag and re.search(r"""override[= ]["']?%[Hl]""", host.files.read(flag.file) or "")
    yield claim._replace(explicit=False) if borrowed else claim
    yield _servers(host, "kubelet", [each.value for each in dns], dns[-1].file if dns else "")
    check_comments(service, host.files)


def _kubelet_running(host: Host) -> Iterator[Claim | Servers]:
    process = host.snapshot["process"]
    if process:
        source = f"process {process['pid']}"
        yield _claim(host, "kubelet_running", "".join(process["flags"][OVERRIDE][-1:]), source)
        if process["flags"]["cluster-dns"]:
            yield _servers(host, "kubelet_running", process["flags"]["cluster-dns"], source)


def kubeadm_files(host: Host) -> list[str]:
    return [path for pattern in paths.KUBEADM_FILES for path in host.files.glob(pattern)]


def registration_values(text: str, path: str, flag: str = OVERRIDE) -> Iterator[tuple[int, list[str | int], str]]:
    """Each place in a kubeadm file that gives the node's name, or another flag: document, key path and value."""
    for index, document in enumerate(yaml_files.documents(text, path)):
        args: list[str | int] = ["nodeRegistration", "kubeletExtraArgs"]
        extra = yaml_files.dig(document, *args)
        places: list[list[str | int]] = [["nodeRegistration", "name"]] if flag == OVERRIDE else []
        places.append([*args, flag])
        for position, item in enumerate(extra if isinstance(extra, list) else []):
            if yaml_files.dig(item, "name") == flag:
                places.append([*args, position, "value"])
        for place in places:
            if yaml_files.dig(document, *place):
                yield index, place, str(yaml_files.dig(document, *place))


def _kubeadm(host: Host) -> Iterator[Claim]:
    for path in kubeadm_files(host):
        for _, _, name in registration_values(host.files.read(path) or "", path):
            yield _claim(host, "kubeadm", name, path)
    flags = [flag for flag in layout_of(host).service.flags() if flag.name == OVERRIDE]
    for flag in flags[:-1]:  # the last is the kubelet's own claim
        if flag.file == paths.KUBEADM_FLAGS and flag.value:
            yield _claim(host, "kubeadm", flag.value, flag.file)


def container_args(container: Any) -> list[str]:
    """A container's command line, with a shell's -c text taken apart."""
    words = entries(yaml_files.dig(container, "command")) + entries(yaml_files.dig(container, "args"))
    return [part for word in words for part in ([word] if word.startswith("--") else command_line.split(word))]


def follows_node(container: Any) -> bool:
    """Whether the container's --hostname-override is the name of the Node that it runs on."""
    value = "".join(command_line.values(container_args(container), OVERRIDE)[-1:])
    variable = re.fullmatch(r"\$(?:\((\w+)\)|\{(\w+)\}|(\w+))", value)
    # Kubernetes fills in only $(NAME). The other spellings need a shell.
    if not variable or not (variable[1] or "-c" in container_args(container)):
        return False
    return any(
        yaml_files.dig(entry, "name") in variable.groups()
        and yaml_files.dig(entry, "valueFrom", "fieldRef", "fieldPath") == "spec.nodeName"
        for entry in yaml_files.dig(container, "env") or []
    )


class KubeProxy(NamedTuple):
    """A kube-proxy that the host starts itself: the file that starts it, its name flag and its config file."""

    source: str
    override: str
    config: str


def proxy_containers(text: str, path: str) -> list[tuple[int, list[str | int], Any]]:
    """A static pod's containers as document, key path and content. The likeliest to be kube-proxy comes first."""
    documents = yaml_files.documents(text, path)
    found: list[tuple[int, list[str | int], Any]] = []
    for index in yaml_files.indexes_of(documents, "Pod"):
        containers = yaml_files.dig(documents[index], "spec", "containers") or []
        found += [(index, ["spec", "containers", position], each) for position, each in enumerate(containers)]
    return sorted(found, key=lambda each: not _is_proxy(each[2]))


def _is_proxy(container: Any) -> bool:
    programs = [word.rpartition("/")[2] for word in container_args(container)]
    return "kube-proxy" in (yaml_files.dig(container, "name"), *programs)


def host_proxies(host: Host) -> list[KubeProxy]:
    service = load_service("kube-proxy", host.files)
    flag = service.last(OVERRIDE)
    source = flag.file if flag else service.command_file
    proxies = [KubeProxy(source, service.option(OVERRIDE), service.option("config"))] if service.command else []
    for path in host.files.glob(paths.KUBE_PROXY_MANIFESTS):
        for _, _, container in proxy_containers(host.files.read(path) or "", path)[:1]:
            last = {flag.name: flag.value for flag in command_line.parse(container_args(container))}
            if not follows_node(container):
                proxies.append(KubeProxy(path, last.get(OVERRIDE, ""), last.get("config", "")))
    return proxies


def _configured_proxy_name(host: Host, path: str) -> Any:
    return yaml_files.dig(yaml_files.document(host.files.read(path) or "", path, PROXY_KIND), "hostnameOverride")


def _kube_proxy(host: Host) -> Iterator[Claim]:
    proxies = host_proxies(host)
    for proxy in proxies:
        name = proxy.override or _configured_proxy_name(host, proxy.config)
        yield _claim(host, "kube_proxy", name, proxy.source if proxy.override else proxy.config)
    path = host.settings.kube_proxy_config or paths.KUBE_PROXY_CONFIG
    if not proxies and host.files.read(path) is not None:
        name = _configured_proxy_name(host, path)
        if name or host.settings.kube_proxy == "host":
            yield _claim(host, "kube_proxy", name, path)
    check_comments(load_service("kube-proxy", host.files), host.files)


def _cni(host: Host) -> Iterator[Claim]:
    for name, source in calico.names(host.files):
        if name or host.hostname:
            yield _claim(host, "cni", name, source)


_READERS: dict[str, Callable[[Host], Iterator[Claim | Servers]]] = {
    "certificate": _certificate,
    "kubelet_running": _kubelet_running,
    "kubelet": _kubelet,
    "kubeadm": _kubeadm,
    "kube_proxy": _kube_proxy,
    "cni": _cni,
}


def identify(host: Host) -> Identity:
    """A component that cannot be read is listed as not checked, and the others are still read."""
    identity = Identity()
    for component, reader in _READERS.items():
        try:
            for found in reader(host):
                if isinstance(found, Claim):
                    identity.names.append(found)
                else:
                    identity.cluster_dns.append(found)
        except NodenameError as error:
            identity.not_checked[component] = str(error)
    return identity


def facts(host: Host) -> Result:
    identity = identify(host)
    return {
        "layout": layout_of(host).installer.name,
        "hostname": host.hostname,
        "registered_name": next((claim.name for claim in identity.claims("certificate")), None),
        "names": [claim._asdict() for claim in identity.names],
        "cluster_dns": [servers._asdict() for servers in identity.cluster_dns],
        "provider_id": "" if "kubelet" in identity.not_checked else layout_of(host).provider_id(),
        "not_checked": identity.not_checked,
    }
