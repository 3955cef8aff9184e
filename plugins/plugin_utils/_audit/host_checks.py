"""Compare what the components on one host hold."""

from __future__ import annotations

import ipaddress
import re
import shlex
import time
from typing import Callable, Iterator, NamedTuple

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.names import valid_name
from ...module_utils._core.workflow_names import RENAME
from ...module_utils._host.kubelet_unit import USUAL
from ...module_utils._kube.nodes import Node
from .._components import kubelet_plan
from .._installers.base import Claim, Installer
from .._installers.registry import known_layout
from .._model.decision import Decision
from .._model.findings import Finding, finding
from .._model.host import Host
from .._naming.identity import Identity, Servers
from . import expiry_checks
from .shared_checks import invalid_servers, server_address

# How operating systems join several DHCP domains into one word.
_GLUES = ("", "032", "\\032", "-", " ")


# Says why `rename` would refuse the host that has this name, or gives "".
RenameObstacle = Callable[[Host, str], str]


class AuditedHost(NamedTuple):
    """A host under audit. `name` is what all must agree with, and `origin` where that comes from."""

    host: Host
    identity: Identity
    name: str
    origin: str
    node: Node | None
    rename_obstacle: RenameObstacle

    @property
    def expected(self) -> str:
        return f"{self.origin} says {shown(self.name)}"

    @property
    def installer(self) -> Installer:
        return known_layout(self.host).installer

    @property
    def unit(self) -> str:
        """The one that runs its kubelet."""
        return self.host.snapshot["unit"] or USUAL

    def _obstacle(self) -> str:
        """Why configure would refuse a supervisor, whose own settings can beat what it writes."""
        decision = Decision(self.name, "", self.host.ec2.get("provider_id") or "", self.host.instance_id)
        decision.lacks_provider_id = bool(self.node and not self.node["provider_id"])
        try:
            kubelet_plan.plan(self.host, decision)
        except NodenameError as error:
            return f"{error} Then: "
        return ""

    def command(self, playbook: str = "configure", options: str = "") -> str:
        """The playbook's command, with what has to come before it, or else what takes its place."""
        if by_hand := self.installer.by_hand(self.host, playbook):
            return by_hand
        begins_rename = playbook == RENAME and not self.host.has(paths.RENAME_RECORD)
        if begins_rename and (why := self.rename_obstacle(self.host, self.name)):
            return f"it cannot be renamed now, as {why}"
        chosen = "-e nodename_hosts=" if playbook == RENAME else "--limit "
        command = f"ansible-playbook nodename.kube.{playbook} {chosen}{shlex.quote(self.host.name)} {options}".rstrip()
        return self._obstacle() + command if self.installer.supervises else command

    def fix(self, playbook: str = "configure", options: str = "", component: str = "") -> str:
        return f"Fix: {self.installer.fix(self.host, component) or self.command(playbook, options)}"


def is_valid(name: str) -> bool:
    try:
        return valid_name(name) == name
    except NodenameError:
        return False


def _says(claim: Claim) -> str:
    return f"{shown(claim.name)} (from {claim.source})" if claim.name else claim.source


def _next_start(subject: AuditedHost) -> Iterator[Finding]:
    for claim in subject.identity.claims("kubelet"):
        # The OS hostname is unknown in a folder, and may yet change on a host that has not joined.
        differs = claim.name not in ("", subject.name) and (claim.explicit or subject.host.joined)
        lost = subject.installer.when_renamed if subject.host.joined else "register under the wrong name"
        if differs and not is_valid(claim.name):
            message = f"The kubelet's next start uses {_says(claim)}, which is no valid name, and {subject.expected}."
            yield finding("name_invalid", "kubelet", f"{message} It will crash or not register. {subject.fix()}")
        if differs:
            message = f"The kubelet's next start uses {_says(claim)}, but {subject.expected}."
            yield finding("name_will_change", "kubelet", f"{message} It will {lost}. {subject.fix()}")
        elif not claim.explicit:
            yield finding(
                "name_not_pinned",
                "kubelet",
                f"The kubelet has no fixed {subject.installer.name_setting}, so it uses {_says(claim)}; "
                f"{subject.expected}. Under any other hostname it will {lost}. {subject.fix()}",
            )


def _running(subject: AuditedHost) -> Iterator[Finding]:
    host, claims = subject.host, subject.identity.claims("kubelet_running")
    # A supervisor may have the kubelet inside its own process.
    supervisor = host.snapshot["supervisor"]
    stopped = not supervisor["running"] if supervisor else not subject.installer.supervises
    if stopped and not claims and host.joined and not host.settings.sandbox:
        message = f"The kubelet is not running. Fix: read its journal, then on the host: systemctl start {subject.unit}"
        yield finding("not_checked", "kubelet_running", message, "warning")
    for claim in claims:
        # Without the flag it goes by the hostname that it started with, which only its Node can tell.
        evident = claim.explicit or bool(claim.name and subject.node and not subject.node["ready"])
        if claim.name != subject.name and host.joined and evident:
            yield finding(
                "kubelet_certificate_mismatch",
                "kubelet_running",
                f"The running kubelet uses {_says(claim)}, but {subject.expected}. It looks healthy, yet may not "
                f"update its Node, whose pods will be evicted. {subject.fix()}",
            )


def _others(subject: AuditedHost) -> Iterator[Finding]:
    kinds = {
        "kubeadm": (
            "kubeadm_name_mismatch",
            "A join or upgrade with that file uses the wrong name.",
            subject.fix(component="kubeadm"),
        ),
        "kube_proxy": (
            "kube_proxy_name_mismatch",
            "Services with a Local traffic policy do not answer here.",
            subject.fix(options="" if subject.installer.supervises else "-e nodename_kube_proxy=host"),
        ),
        "cni": (
            "cni_name_mismatch",
            "New pods get no network here.",
            "Fix: give calico-node NODENAME from spec.nodeName, then: kubectl delete pod --all-namespaces "
            f"--selector k8s-app=calico-node --field-selector spec.nodeName={shlex.quote(subject.name)}",
        ),
    }
    for component, (code, effect, fix) in kinds.items():
        for claim in dict.fromkeys(subject.identity.claims(component)):
            if claim.name != subject.name:
                title = {"kube_proxy": "kube-proxy", "cni": "Calico"}.get(component, component)
                yield finding(code, component, f"{title} uses {_says(claim)}, but {subject.expected}. {effect} {fix}")


def _dns(subject: AuditedHost, found: Servers, service: list[str]) -> Iterator[Finding]:
    invalid = list(invalid_servers(found.servers, found.source, subject.fix(component="dns")))
    yield from invalid
    if invalid or not subject.host.joined:
        return
    servers = list(dict.fromkeys(filter(None, map(server_address, found.servers))))
    wanted = subject.host.settings.cluster_dns
    given = f"the DNS servers {', '.join(servers)} (from {found.source})" if servers else "no cluster DNS server"
    held = f"The kubelet gives pods {given}"
    # A cache on a link-local address forwards to the Service.
    local = bool(servers) and all(ipaddress.ip_address(server).is_link_local for server in servers)
    if service and not local and not set(servers[:3]) & set(service):
        fix = subject.fix(options=f"-e nodename_cluster_dns={','.join(service)}", component="dns")
        message = f"{held}, but the DNS Service is at {', '.join(service)}. Pods cannot resolve Services."
        yield finding("cluster_dns_mismatch", "dns", f"{message} {fix}")
    elif wanted and servers != wanted:
        message = f"{held}, but nodename_cluster_dns is {', '.join(wanted)}. Pods ask the wrong servers."
        yield finding("cluster_dns_mismatch", "dns", f"{message} {subject.fix(component='dns')}")


def mangled(raw: str, hostname: str, searched: list[str]) -> list[str]:
    """The hostname and search domains in which several of DHCP's domains have run together."""
    words = re.split(r"(?:\s|\\032)+", raw.strip().lower())
    domains = [words[0].partition(".")[2], *words[1:]]
    joints = [first + glue + second for first, second in zip(domains, domains[1:]) for glue in _GLUES if first]
    # The kernel cuts a hostname off at 64 characters.
    fused = len(hostname) > len(words[0]) and any(glue.join(words).startswith(hostname.lower()) for glue in _GLUES)
    bad_hostname = fused or re.search(r"\s|\\032", hostname) or any(joint in hostname.lower() for joint in joints)
    bad_domains = [each for each in searched if "\\032" in each or any(joint in each.lower() for joint in joints)]
    return ([hostname] if bad_hostname else []) + bad_domains


def _operating_system(subject: AuditedHost) -> Iterator[Finding]:
    host, raw, seen = subject.host, subject.host.ec2.get("raw") or "", set()
    for path in paths.RESOLV_CONFS:
        lines = re.findall(r"^[ \t]*(?:search|domain)[ \t]+([^#;\n]*)", host.files.read(path) or "", re.MULTILINE)
        for value in mangled(raw, host.hostname, " ".join(lines).split()):
            if value not in seen:
                seen.add(value)
                what = "The OS hostname" if value == host.hostname else f"In {path}, the search domain"
                rename = f"on the host: hostnamectl set-hostname {shlex.quote(subject.name)}"
                fix = rename if value == host.hostname else "renew the DHCP lease"
                yield finding(
                    "hostname_mangled",
                    "os",
                    f"{what} {shown(value)} is a mangled form of DHCP's {shown(raw)}. Whatever relies on it gets a "
                    f"name that does not exist. Fix: list one domain in the VPC's DHCP options, then {fix}",
                )


def audit(subject: AuditedHost, dns_service: list[str]) -> list[Finding]:
    unread = subject.identity.not_checked
    found = [finding("not_checked", component, why) for component, why in unread.items()]
    found += [*_running(subject), *_next_start(subject), *_others(subject)]
    for component, check in (
        ("dns", (each for servers in _distinct(subject.identity) for each in _dns(subject, servers, dns_service))),
        ("os", _operating_system(subject)),
        ("certificate", expiry_checks.findings(subject.host, time.time())),
    ):
        try:
            found.extend(check)
        except NodenameError as error:
            found.append(finding("cluster_dns_invalid" if component == "dns" else "not_checked", component, str(error)))
    return found


def _distinct(identity: Identity) -> list[Servers]:
    """The next start's list, and the running kubelet's if that is another."""
    return list({tuple(servers.servers): servers for servers in identity.cluster_dns}.values())
