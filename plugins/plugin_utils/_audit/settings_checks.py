"""Find the settings in nodename_kubeadm_overrides that a running cluster does not have."""

from __future__ import annotations

from typing import Mapping

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from .._components import overrides
from .._model.cluster import Cluster
from .._model.findings import finding
from .._model.host import Host
from .report import Report

_FIX = "Fix: ansible-playbook nodename.kube.reconfigure"


def add(report: Report, hosts: Mapping[str, Host], cluster: Cluster) -> None:
    for name in [name for name, host in hosts.items() if host.has(paths.POD_JOURNAL)]:
        message = f"{paths.POD_JOURNAL} records new files that a static pod has not been seen to run with."
        report.rows[name].findings.append(finding("restart_unfinished", "", f"{message} {_FIX}"))
    try:
        found = overrides.unapplied(hosts.values(), cluster)
    except NodenameError as error:
        report.findings.append(finding("not_checked", "", f"The settings were not compared. {error}", "warning"))
        return
    for name, changes in found.items():
        effect = "It differs from the other hosts." if name else "Hosts that join later may differ from the rest."
        message = f"{overrides.in_words(changes, not name)} {effect} {_FIX}"
        (report.rows[name] if name else report).findings.append(
            finding("settings_differ", "kubelet" if name else "", message)
        )
