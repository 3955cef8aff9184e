"""What an audit can find, and how much each thing matters."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from ...module_utils._core.errors import NodenameError, shown
from .settings import SEVERITIES

_BY_SEVERITY = {
    "error": (
        *("name_invalid", "kubelet_certificate_mismatch", "name_will_change", "kubeadm_name_mismatch"),
        *("kube_proxy_name_mismatch", "cni_name_mismatch", "duplicate_name", "duplicate_instance_id", "node_missing"),
        *("node_stale", "cluster_dns_invalid", "pin_mismatch", "rename_unfinished", "not_checked"),
        *("node_conflict", "upgrade_unfinished", "join_unfinished", "cordon_left", "version_skew"),
        "certificate_expired",
    ),
    "warning": (
        *("name_not_pinned", "kube_proxy_shared_name", "provider_id_missing", "cluster_dns_mismatch"),
        *("hostname_mangled", "hostname_label_differs", "node_without_host", "in_tree_provider", "node_not_ready"),
        *("node_drained", "restart_unfinished", "version_differs", "certificate_expiring"),
    ),
    "info": ("strategy_differs",),
}
CODES = {code: severity for severity, codes in _BY_SEVERITY.items() for code in codes}


class Finding(NamedTuple):
    """`component` is the table's column, or empty for a finding about the whole host or cluster."""

    code: str
    severity: str
    component: str
    message: str


def finding(code: str, component: str, message: str, severity: str = "") -> Finding:
    return Finding(code, severity or CODES[code], component, " ".join(message.split()))


def known_codes(words: Iterable[str]) -> set[str]:
    codes = {word.lower().replace("-", "_") for word in words}
    for code in sorted(codes - CODES.keys()):
        raise NodenameError(f"nodename_audit_ignore lists {shown(code)}, which is no code. Use: {', '.join(CODES)}.")
    return codes


def reaches(found: Finding, threshold: str) -> bool:
    return threshold in SEVERITIES and SEVERITIES.index(found.severity) >= SEVERITIES.index(threshold)
