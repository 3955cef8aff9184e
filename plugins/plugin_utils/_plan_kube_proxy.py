"""Plan the files of a kube-proxy that the host runs itself, as a service or a static pod."""

from __future__ import annotations

import re

from ..module_utils import _paths
from . import _identity, _yaml
from ._flag_files import FlagFiles
from ._host import Host
from ._identity import OVERRIDE

_NEW_CONFIG = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"
# As one item, or as two in a list.
_FLAG = r"""(--?hostname[-_]override(?:=|["']?,?\s+(?:-\s+)?)["']?)"""


def _config(text: str, path: str, name: str) -> str:
    if not _yaml.documents(text, path) and text.strip() != "{}":
        text = (text.rstrip() + "\n").lstrip() + _NEW_CONFIG
    return _yaml.put(text, path, ["hostnameOverride"], name)


def plan(host: Host, name: str) -> dict[str, str]:
    if host.settings.kube_proxy != "host":
        return {}
    proxies = _identity.host_proxies(host)
    used = next((proxy.config for proxy in proxies if proxy.config), _paths.KUBE_PROXY_CONFIG)
    path = host.settings.kube_proxy_config or used
    texts = {path: _config(host.files.read(path) or "", path, name)}
    # The flag beats the file.
    service = FlagFiles("kube-proxy", host.files)
    service.correct(OVERRIDE, name)
    for proxy in proxies:
        if proxy.override and proxy.source.startswith(_paths.MANIFESTS):
            manifest = host.files.read(proxy.source) or ""
            texts[proxy.source] = re.sub(_FLAG + re.escape(proxy.override), rf"\g<1>{name}", manifest)
    return host.differing({**texts, **service.texts})
