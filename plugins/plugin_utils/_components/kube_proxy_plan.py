"""Plan the files of a kube-proxy that the host runs itself, as a service or a static pod."""

from __future__ import annotations

import re

from ...module_utils._core import command_line, paths
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError
from .._edit import yaml_files
from .._edit.flag_files import FlagFiles
from .._installers.registry import layout_of
from .._model.host import Host
from .._naming import identity
from .._naming.identity import PROXY_KIND

_NEW_CONFIG = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"
_SHELL_PROGRAM = re.compile(r"(?:^|[;&|]|\bexec )\s*(?:[\w./-]*/)?kube-proxy(?![^\s;])", re.MULTILINE)


def _in_script(script: str, flag: str, source: str) -> str:
    """Straight after the program, since its arguments may end in a redirection."""
    old = command_line.script_flags(script, OVERRIDE)
    script = command_line.splice(script, ((len(script[:start].rstrip(" \t")), end, "") for start, end in old))
    edited, count = _SHELL_PROGRAM.subn(lambda program: f"{program[0]} {flag}", script)
    if not count:
        raise NodenameError(f"cannot tell where the script in {source} starts kube-proxy. Give it {flag} by hand.")
    return edited


def with_override(command: list[str], args: list[str], value: str, source: str) -> dict[str, list[str]]:
    """A container's command and args with one --hostname-override, in the place of the last that it had."""
    command, args, flag = list(command), list(args), f"--{OVERRIDE}={value}"
    last = args if args or not command else command
    if any(re.fullmatch(r"-[a-z]*c", word) for word in (command + args)[:-1]):
        last[-1] = _in_script(last[-1], flag, source)
        return {"command": command, "args": args}
    new = [flag]
    for words in (args, command):
        for old in reversed([each for each in command_line.parse(words) if each.name == OVERRIDE]):
            words[old.first : old.last + 1], new = new, []
    last += new
    return {"command": command, "args": args}


def _config(text: str, path: str, name: str) -> str:
    if not yaml_files.documents(text, path):
        text = "".join(f"{comment}\n" for comment in re.findall(r"#[^\r\n]*", text)) + _NEW_CONFIG
    return yaml_files.put_setting(text, path, PROXY_KIND, "hostnameOverride", name)


def _manifest(text: str, path: str, name: str) -> str:
    index, place, container = identity.proxy_containers(text, path)[0]
    old = {key: identity.entries(yaml_files.dig(container, key)) for key in ("command", "args")}
    line = yaml_files.line_of(text, [*place, "args" if old["args"] else "command"], index)
    for key, words in with_override(old["command"], old["args"], name, f"{path}, on line {line},").items():
        if words != old[key]:
            text = yaml_files.put(text, path, [*place, key], words, index)
    return text


def _service(host: Host, config: str, name: str) -> dict[str, str]:
    files = FlagFiles("kube-proxy", host.files, started=host.joined)
    files.correct(OVERRIDE, name)
    direct = "".join(files.service.command[:1]).endswith("kube-proxy")
    if direct and not files.service.last(OVERRIDE) and files.service.option("config") != config:
        files.append(OVERRIDE, name)
    if files.service.last(OVERRIDE):
        files.verify(OVERRIDE, name)
    return files.texts


def plan(host: Host, name: str) -> dict[str, str]:
    """The flag beats the file. A pod always gets it, since it may see another file under the same path."""
    if host.settings.kube_proxy != "host" or layout_of(host).installer.supervises:
        return {}
    proxies = identity.host_proxies(host)
    used = next((proxy.config for proxy in proxies if proxy.config), paths.KUBE_PROXY_CONFIG)
    path = host.settings.kube_proxy_config or used
    texts = {path: _config(host.files.read(path) or "", path, name), **_service(host, path, name)}
    for proxy in proxies:
        if proxy.source.startswith(paths.MANIFESTS) and proxy.override != name:
            texts[proxy.source] = _manifest(host.files.read(proxy.source) or "", proxy.source, name)
    return host.differing(texts)
