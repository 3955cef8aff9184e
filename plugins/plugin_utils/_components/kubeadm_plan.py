"""KubeadmFiles kubeadm's files on a host."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from .._edit import yaml_files
from .._installers.registry import layout_of
from .._model import versions
from .._model.decision import Decision
from .._model.host import Host
from .._naming import identity
from .._naming.precedence import names_instance
from . import kubeadm_config
from .kubeadm_config import HEADER, Discovery

MODE = 0o600
# Lets kubeadm validate a join file whose discovery comes only at the time of the join.
_SAMPLE = Discovery("192.0.2.1:6443", f"{'0' * 6}.{'0' * 16}", [f"sha256:{'0' * 64}"])


class KubeadmFiles(NamedTuple):
    """`validate` is the generated file in a form that kubeadm can check, if it is among the `texts`."""

    texts: dict[str, str]
    validate: str = ""
    version: str = ""


def version_for(host: Host, decision: Decision) -> str:
    return decision.version or host.settings.version or host.tool("kubeadm")


def require_no_remains(host: Host) -> None:
    if not host.pending and bool(host.registered) != host.snapshot["has_kubeconfig"]:
        raise NodenameError(
            "it holds part of an earlier join: a kubelet certificate or kubeconfig, but not both. "
            "Run `kubeadm reset` on it first."
        )


def given_discovery(host: Host) -> Discovery:
    settings = host.settings
    if settings.join_token and not (settings.api_endpoint and settings.ca_cert_hashes):
        raise NodenameError(
            "nodename_join_token is set, but it needs nodename_api_endpoint and nodename_ca_cert_hash too. "
            "`kubeadm token create --print-join-command` prints all three."
        )
    return Discovery(settings.api_endpoint, settings.join_token, settings.ca_cert_hashes, settings.certificate_key)


def init_endpoint(host: Host) -> str:
    address = host.snapshot["address"] or host.ec2.get("private_ipv4")
    return host.settings.api_endpoint or (f"{address}:6443" if address else "")


def init_text(host: Host, decision: Decision, version: str, resume: bool = False) -> str:
    """An init that is resumed skips the preflight, which its own files and ports would fail."""
    endpoint = init_endpoint(host)
    documents = kubeadm_config.init_documents(host.settings, decision.name, decision.provider_id, version, endpoint)
    extra = {"InitConfiguration": {"skipPhases": ["preflight"]}} if resume else {}
    return kubeadm_config.render(kubeadm_config.merge(documents, extra), version)


def join_text(host: Host, decision: Decision, version: str, discovery: Discovery) -> str:
    settings, name, provider_id = host.settings, decision.name, decision.provider_id
    documents = kubeadm_config.join_documents(settings, name, provider_id, host.control_plane, discovery)
    kept = {"JoinConfiguration": decision.join_settings}
    return kubeadm_config.render(kubeadm_config.merge(kept, documents), version)


def _corrected(text: str, path: str, decision: Decision) -> str:
    for index, place, name in list(identity.registration_values(text, path)):
        if name.strip().lower() != decision.name:
            text = yaml_files.put(text, path, place, decision.name, index)
    for index, place, provider_id in list(identity.registration_values(text, path, "provider-id")):
        if decision.provider_id and not names_instance(provider_id, decision.instance_id):
            text = yaml_files.put(text, path, place, decision.provider_id, index)
    return text


def _generated(host: Host, decision: Decision) -> KubeadmFiles:
    """A joined host's file has done its work, and is written only if it has none."""
    path = paths.KUBEADM_INIT if decision.initialises else paths.KUBEADM_JOIN
    version = version_for(host, decision)
    has_one = any(host.files.read(each) is not None for each in (paths.KUBEADM_INIT, paths.KUBEADM_JOIN))
    if host.fully_joined and (has_one or not version):
        return KubeadmFiles({})
    versions.required(version)
    if not (host.files.read(path) or HEADER).startswith(HEADER):
        raise NodenameError(
            f"{path} was not written by nodename.kube. Move its settings to nodename_kubeadm_overrides."
        )
    if decision.initialises:
        text = init_text(host, decision, version)
        return KubeadmFiles({path: text}, text, version)
    discovery = given_discovery(host)
    complete = discovery if discovery.token else _SAMPLE
    return KubeadmFiles(
        {path: join_text(host, decision, version, discovery)}, join_text(host, decision, version, complete), version
    )


def plan(host: Host, decision: Decision) -> KubeadmFiles:
    if not layout_of(host).installer.has_kubeadm_files:
        return KubeadmFiles({})
    kubeadm_config.overrides(host.settings)
    generated = _generated(host, decision)
    others = [path for path in identity.kubeadm_files(host) if path not in generated.texts]
    corrected = {path: _corrected(host.files.read(path) or "", path, decision) for path in others}
    own = {path: text for path, text in corrected.items() if text.startswith(HEADER)}
    texts = {**host.differing(corrected), **host.differing({**own, **generated.texts}, MODE)}
    return generated._replace(texts=texts) if texts.keys() & generated.texts.keys() else KubeadmFiles(texts)
