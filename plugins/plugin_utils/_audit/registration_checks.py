"""Whether the providerID and the address in a kubelet's files are those of its own instance."""

from __future__ import annotations

import contextlib
import ipaddress
from typing import Iterator

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.provider_id import parse_provider_id
from .._installers.k3s import K3s
from .._installers.registry import known_layout
from .._model.findings import Finding, finding
from .._model.host import Host
from .._naming import identity
from .controller_checks import AUTOSCALERS
from .host_checks import AuditedHost


def _held(host: Host, flag: str, setting: str = "") -> dict[str, str]:
    """Each value that the next start or a join would use, and its file. Other checks report a file that is broken."""
    layout, found = known_layout(host), []
    with contextlib.suppress(NodenameError):
        given = layout.service.last(flag)
        if given and given.value:
            found.append((given.value, given.file))
        elif setting:
            found.append(layout.setting(setting))
    for path in identity.kubeadm_files(host):
        with contextlib.suppress(NodenameError):
            values = identity.registration_values(host.files.read(path) or "", path, flag)
            found += [(value, path) for _, _, value in values]
    return {str(value): path for value, path in reversed(found) if value}


def _instance_in(provider: str) -> str | None:
    with contextlib.suppress(NodenameError):
        return parse_provider_id(provider)["instance_id"]
    return None


def _provider_ids(subject: AuditedHost) -> Iterator[Finding]:
    host, exact = subject.host, subject.host.ec2.get("provider_id")
    registered = subject.node["provider_id"] if subject.node else ""
    for value, path in _held(host, "provider-id", "providerID").items():
        named = _instance_in(value)
        if not (named and exact) or value in (exact, registered):  # a Node's own is judged with the Node
            continue
        effect = AUTOSCALERS
        if named != host.instance_id:
            effect = (
                "AWS's cloud controller manager deletes such a Node once that instance is gone, and the load balancer "
                "controller and the EBS driver act on the wrong machine."
            )
        yield finding(
            "kubelet_provider_id_wrong",
            "kubelet",
            f"{path} gives the kubelet the providerID {shown(value)}, but this host is {exact}. A Node that registers "
            f"with it keeps it for good. {effect} Fix: set it to {exact} in that file",
        )


def _is_foreign(text: str, host: Host) -> bool:
    """Where the interfaces could not be read, EC2's word counts for the families that it covers."""
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        return False
    known = host.snapshot["addresses"] or any((":" in own) == (address.version == 6) for own in host.addresses)
    return bool(known) and not address.is_unspecified and str(address) not in host.addresses


def _supervisors_node_ips(host: Host) -> dict[str, str]:
    """k3s and RKE2 have a setting of their own, which they pass on."""
    installer = known_layout(host).installer
    with contextlib.suppress(NodenameError):
        if isinstance(installer, K3s):
            return {given.value: given.file for given in installer.start(host).every("node-ip")}
    return {}


def _node_ips(host: Host) -> Iterator[Finding]:
    for value, path in {**_supervisors_node_ips(host), **_held(host, "node-ip")}.items():
        if foreign := [each for each in value.split(",") if _is_foreign(each, host)]:
            yield finding(
                "kubelet_node_ip_wrong",
                "kubelet",
                f"{path} gives the kubelet the --node-ip {shown(','.join(foreign))}, which is no address of this host "
                f"({host.addresses[0]}). AWS's cloud controller manager never sets such a Node up, and metrics-server "
                "cannot reach it. Fix: correct or remove it in that file",
            )


def findings(subject: AuditedHost) -> Iterator[Finding]:
    if subject.host.ec2:
        yield from _provider_ids(subject)
        yield from _node_ips(subject.host)
