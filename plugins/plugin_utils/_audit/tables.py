"""What the audits print: a table of hosts, and the findings."""

from __future__ import annotations

import re
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from ...module_utils._core.text import listed
from .._model import screen
from .._model.findings import Finding
from .._model.settings import SEVERITIES
from . import commands
from .report import Report, Row

# Of more hosts than this, the audit lists only those that are not healthy, and no more than this many.
_ROWS = 20
# Of more findings of one kind than _SINGLY, only _EXAMPLES are explained.
_SINGLY = 5
_EXAMPLES = 3
# The columns that cannot be vouched for while another is not checked.
_RESTS_ON = {"dns": ("kubelet", "node"), "kube_proxy": ("node",)}
_MARKS = {"error": "FAIL", "warning": "warn", "info": "info"}
_TONES = {"ok": "ok", "?": "warning", **{mark: severity for severity, mark in _MARKS.items()}}


class Columns(NamedTuple):
    """`columns` holds each component's title. Where rows are Nodes, the last column of names is left out."""

    unit: str
    columns: Mapping[str, str]
    legend: str
    shows_name: bool


HOSTS = Columns(
    "host",
    {
        **{"certificate": "CERT", "kubelet_running": "RUN", "kubelet": "NEXT", "kubeadm": "ADM"},
        **{"kube_proxy": "PROXY", "cni": "CNI", "node": "NODE", "dns": "DNS", "os": "OS"},
    },
    "CERT client certificate, RUN running kubelet, NEXT its next start, ADM kubeadm's files, PROXY kube-proxy, "
    "CNI Calico, NODE live Node, DNS cluster DNS, OS hostname and search domains.",
    True,
)
NODES = Columns(
    "Node",
    {
        **{"name": "NAME", "node": "SPEC", "ec2": "EC2", "lease": "LEASE", "csi": "CSI", "csr": "CSR"},
        "kubelet_running": "RUN",
    },
    "NAME against the strategy, SPEC providerID, label, version and state, EC2 instance and addresses, "
    "LEASE heartbeat, CSI CSINode, CSR pending requests, RUN running kubelet.",
    False,
)

# Takes a text and its severity, or "ok".
Paint = Callable[[str, str], str]


def _cell(row: Row, component: str, shared: Sequence[Finding]) -> str:
    own = [each for each in row.findings if each.component in (component, "")]
    found = [each for each in own if each.code != "not_checked" and (each.component or component == "certificate")]
    if found:
        severity = max((each.severity for each in found), key=SEVERITIES.index)
        return _MARKS[severity]
    unchecked = [each for each in (*row.findings, *shared) if each.code == "not_checked"]
    missed = {each.component for each in unchecked if each.severity != "info"}
    if (
        own
        or missed.intersection(_RESTS_ON.get(component, ()))
        or any(each.component == component for each in unchecked)
    ):
        return "?"
    return "ok" if component in row.checked else "-"


def _grid(report: Report, hosts: Sequence[str], layout: Columns, paint: Paint) -> list[str]:
    """The marks are one cell, so that a row never breaks between them."""
    titles = [title.ljust(4) for title in layout.columns.values()]
    unchecked = [each for each in report.findings if each.code == "not_checked"]
    rows = [[layout.unit.upper(), " ".join(titles), "NAME"]]
    for host in hosts:
        marks = [_cell(report.rows[host], component, unchecked) for component in layout.columns]
        rows.append([host, " ".join(map(str.ljust, marks, map(len, titles))), report.rows[host].name or "?"])
    header, *body = [row if layout.shows_name else row[:-1] for row in rows]
    return [
        re.sub(r"(?<= )\S+", lambda word: paint(word[0], _TONES.get(word[0], "")), line)
        for line in screen.table(header, body, gap=" ")
    ]


def _wrapped(text: str, indent: str = "") -> list[str]:
    return screen.wrapped(text, indent, indent)


def _fix(text: str) -> list[str]:
    """A command that needs several lines can still be pasted into a shell."""
    start, command = commands.split(text)
    if not command or len(text) + 2 <= screen.WIDTH:
        return _wrapped(text, "  ")
    return [*_wrapped(start, "  "), *commands.folded(screen.printable(command), screen.WIDTH)]


def _explained(host: str, found: Finding, paint: Paint) -> Iterator[str]:
    yield ""
    yield from (paint(line, found.severity) for line in _wrapped(f"{found.severity} {found.code}: {host or 'cluster'}"))
    problem, _, fix = found.message.partition(" Fix: ")
    yield from _wrapped(problem, "  ")
    yield from _fix(f"Fix: {fix}") if fix else []


def _grouped(kind: Sequence[tuple[str, Finding]], paint: Paint) -> Iterator[str]:
    shown = kind if len(kind) <= _SINGLY else kind[:_EXAMPLES]
    for host, found in shown:
        yield from _explained(host, found, paint)
    if rest := kind[len(shown) :]:
        found, hosts = rest[0][1], list(dict.fromkeys(host for host, _ in rest if host))
        yield ""
        yield paint(f"{found.severity} {found.code}: {len(rest)} more of this kind", found.severity)
        yield from _wrapped(f"{listed(hosts)}{'. ' if hosts else ''}Set nodename_report to get them all.", "  ")


def _kinds(report: Report) -> list[list[tuple[str, Finding]]]:
    """The findings of each kind, with the gravest kinds first."""
    kinds: dict[tuple[str, str, str], list[tuple[str, Finding]]] = {}
    for host, found in report.all_findings():
        kinds.setdefault((found.severity, found.code, found.component), []).append((host, found))
    return sorted(kinds.values(), key=lambda kind: -SEVERITIES.index(kind[0][1].severity))


def _listed_hosts(report: Report) -> list[str]:
    """A large fleet shows only the hosts that are not healthy, those with errors first."""
    if len(report.rows) <= _ROWS:
        return list(report.rows)
    unwell = [host for host, row in report.rows.items() if not row.healthy]
    return sorted(unwell, key=lambda host: all(each.severity != "error" for each in report.rows[host].findings))


def summary(report: Report, unit: str) -> str:
    totals = report.totals()
    partly = " as far as checked" if any(each.code == "not_checked" for each in report.findings) else ""
    counts = ", ".join(f"{totals[severity]} {severity}" for severity in reversed(SEVERITIES))
    return f"{totals['healthy']} of {totals['hosts']} {unit}s healthy{partly}. Findings: {counts}."


def audit_table(report: Report, paint: Paint, layout: Columns = HOSTS) -> str:
    """Its length does not grow with the cluster. The report file has everything."""
    hosts = _listed_hosts(report)
    lines: list[str] = []
    if hosts:
        lines += _grid(report, hosts[:_ROWS], layout, paint)
        lines += [f"... and {len(hosts) - _ROWS} more that are not healthy."] if len(hosts) > _ROWS else []
        lines += ["", *_wrapped(f"{layout.legend} A dash means not present, and ? not checked.")]
    for kind in _kinds(report):
        lines += _grouped(kind, paint)
    return "\n".join([*lines, "", summary(report, layout.unit)]).lstrip("\n")
