"""Find the certificates on a host that have expired, or are about to."""

from __future__ import annotations

import posixpath
import re
import time
from typing import Iterator

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.workflow_names import RENEW
from ...module_utils._host.snapshot_types import Dates
from .._installers.kubeadm import SIGNERS
from .._installers.registry import known_layout
from .._model.findings import Finding, finding
from .._model.host import Host

DAY = 86400
_ROTATED = "kubelet-client-current.pem"
# A kubelet replaces its certificate when 70 to 90% of its life have passed.
_OVERDUE_SHARE = 0.1
# Without --limit, as a cluster's certificates mostly expire together, and the API may need them all.
_RENEW = "ansible-playbook nodename.kube.renew"
_RESTART_PODS = (
    f"restart the control plane's pods by moving their files out of {paths.MANIFESTS} for 20 seconds, and replace "
    "your copies of admin.conf"
)


def is_due(dates: Dates, now: float, days: int, rotates: bool) -> bool:
    """A short life is no fault in a certificate that `rotates`, until its replacement is overdue."""
    left = dates["end"] - now
    return left < days * DAY and (not rotates or left < (dates["end"] - dates["start"]) * _OVERDUE_SHARE)


def _rotates(host: Host, path: str) -> bool:
    if posixpath.basename(path) != _ROTATED:
        return False
    layout = known_layout(host)
    try:
        setting = layout.service.option("rotate-certificates") or layout.setting("rotateCertificates")[0]
    except NodenameError:  # reported as the kubelet's own finding
        return False
    return str(setting).lower() != "false"


def needs_renewal(host: Host, path: str, now: float) -> bool:
    dates = host.snapshot["dates"][path]
    return dates["end"] < now or is_due(dates, now, host.settings.certificate_days, _rotates(host, path))


def in_words(end: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(end))


def _may_renew(host: Host) -> bool:
    return RENEW in known_layout(host).installer.workflows


def _kubelet_renewal(host: Host, path: str, expired: bool) -> str:
    user, unit = f"system:node:{host.registered}", host.snapshot["unit"]
    renews = _may_renew(host) and (host.has(paths.CA_KEY) or not host.control_plane)
    if _rotates(host, path) and not expired:
        late = "the kubelet should have replaced it by now, so read its journal, and see `kubectl get csr`"
        return f"{late}. To replace it at once: {_RENEW}" if renews else late
    if renews:
        return _RENEW
    if not known_layout(host).installer.uses_kubeadm:
        restart = f"restart {unit}.service" if unit else "restart the kubelet"
        return f"replace it with a new one for {user} in the group system:nodes, and {restart}"
    return (
        f"on a control plane, run `kubeadm kubeconfig user --org system:nodes --client-name {user}`. Save its output "
        f"as {paths.KUBELET_KUBECONFIG} on this host, delete {paths.KUBELET_FOLDER}/pki/kubelet-client-*, make sure "
        "that rotateCertificates is true in the kubelet's configuration, then: systemctl restart kubelet"
    )


def _renewal(host: Host, path: str, seconds_left: float) -> str:
    if own := known_layout(host).installer.renewal(host, path, seconds_left / DAY):
        return own
    if path == host.certificate_file:
        return _kubelet_renewal(host, path, seconds_left < 0)
    if re.search(r"\bca\.crt$", path):
        return "kubeadm renews no authority, so follow Kubernetes' guide Manual Rotation of CA Certificates"
    for key in [key for key in (paths.CA_KEY, f"{SIGNERS.get(path, f'{paths.PKI}/ca')}.key") if not host.has(key)]:
        return f"there is no {key}, so have your own authority sign new ones, then {_RESTART_PODS}"
    return _RENEW if _may_renew(host) else f"on the host, run `kubeadm certs renew all`, then {_RESTART_PODS}"


def _message(ends: dict[str, int], expired: bool, renewal: str) -> str:
    first = in_words(min(ends.values()))
    if len(ends) == 1:
        what = f"The certificate in {next(iter(ends))} {'expired' if expired else 'expires'} on {first}."
    else:
        what = f"The certificates in {', '.join(ends)} {'have expired' if expired else 'expire'}, the first on {first}."
    return f"{what} Whatever uses an expired certificate is locked out of the cluster. Fix: {renewal}"


def findings(host: Host, now: float) -> Iterator[Finding]:
    """Certificates in the same state and with the same remedy share one finding."""
    due: dict[tuple[bool, str], dict[str, int]] = {}
    for path, dates in host.snapshot["dates"].items():
        if "error" in dates:
            message = f"Cannot tell when {path} expires: {dates['error']}. Fix: restore the file, or its permissions"
            yield finding("not_checked", "certificate", message, "warning")
        elif needs_renewal(host, path, now):
            due.setdefault((dates["end"] < now, _renewal(host, path, dates["end"] - now)), {})[path] = dates["end"]
    for (expired, renewal), ends in due.items():
        code = "certificate_expired" if expired else "certificate_expiring"
        yield finding(code, "certificate", _message(ends, expired, renewal))
