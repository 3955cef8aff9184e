"""What an audit can find, and how much each thing matters."""

from __future__ import annotations

from typing import Collection, Iterable, NamedTuple

from ...module_utils._core.errors import NodenameError, shown
from .settings import SEVERITIES

_BY_SEVERITY = {
    "error": (
        *("name_invalid", "kubelet_certificate_mismatch", "name_will_change", "kubeadm_name_mismatch"),
        *("kube_proxy_name_mismatch", "cni_name_mismatch", "duplicate_name", "duplicate_instance_id", "node_missing"),
        *("node_stale", "cluster_dns_invalid", "pin_mismatch", "rename_unfinished", "not_checked"),
        *("node_conflict", "upgrade_unfinished", "join_unfinished", "cordon_left", "version_skew"),
        *("certificate_expired", "provider_id_malformed", "instance_gone", "address_conflict", "csi_node_mismatch"),
        "lease_stale",
    ),
    "warning": (
        *("name_not_pinned", "kube_proxy_shared_name", "provider_id_missing", "cluster_dns_mismatch"),
        *("hostname_mangled", "hostname_label_differs", "node_without_host", "in_tree_provider", "node_not_ready"),
        *("node_drained", "restart_unfinished", "version_differs", "certificate_expiring", "provider_id_foreign"),
        *("instance_stopped", "address_differs", "name_of_another_instance", "csr_name_mismatch"),
        *("kube_proxy_not_pinned", "cni_not_pinned", "kubelet_provider_id_differs"),
        *("provider_id_inexact", "node_uninitialized", "address_not_primary", "cluster_tag_missing"),
        *("kubelet_provider_id_wrong", "kubelet_node_ip_wrong"),
        *("join_token_expiring", "join_version_outdated", "settings_differ"),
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


def without(findings: Iterable[Finding], ignored: Collection[str]) -> list[Finding]:
    """What was not checked stays on show even if ignored, so that it never passes for healthy."""
    kept = [each for each in findings if each.code not in ignored or each.code == "not_checked"]
    return [each._replace(severity="info") if each.code in ignored else each for each in kept]


def known_codes(words: Iterable[str]) -> set[str]:
    codes = {word.lower().replace("-", "_") for word in words}
    for code in sorted(codes - CODES.keys()):
        raise NodenameError(f"nodename_audit_ignore lists {shown(code)}, which is no code. Use: {', '.join(CODES)}.")
    return codes


def reaches(found: Finding, threshold: str) -> bool:
    return threshold in SEVERITIES and SEVERITIES.index(found.severity) >= SEVERITIES.index(threshold)
