"""The tables that names, audit and drain print."""

from __future__ import annotations

import textwrap
from collections import Counter
from typing import Callable, Iterator, Sequence

from ._audit import Report, Row
from ._findings import Finding
from ._settings import SEVERITIES

WIDTH = 100
# Above this, the audit lists only the hosts that have findings.
SMALL_FLEET = 20
_HOST_WIDTH = 24
_COLUMNS = {
    "certificate": "CERT",
    "kubelet_running": "RUN",
    "kubelet": "NEXT",
    "kubeadm": "ADM",
    "kube_proxy": "PROXY",
    "cni": "CNI",
    "node": "NODE",
    "dns": "DNS",
    "os": "OS",
}
_MARKS = {"error": "FAIL", "warning": "warn", "info": "info"}
_LEGEND = (
    "CERT client certificate, RUN running kubelet, NEXT its next start, ADM kubeadm's files, PROXY kube-proxy, "
    "CNI Calico, NODE live Node, DNS cluster DNS, OS hostname and search domains. - not present, ? not checked."
)

# Takes a text and its severity, or "ok".
Paint = Callable[[str, str], str]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(row: Row, component: str, shared: Sequence[Finding]) -> tuple[str, str]:
    own = [each for each in row.findings if each.component in (component, "")]
    found = [each for each in own if each.code != "not_checked" and (each.component or component == "certificate")]
    if found:
        severity = max((each.severity for each in found), key=SEVERITIES.index)
        return _MARKS[severity], severity
    if own or any(each.code == "not_checked" and each.component == component for each in shared):
        return "?", "warning"
    return ("ok", "ok") if component in row.checked else ("-", "")


def _grid(report: Report, hosts: Sequence[str], paint: Paint) -> Iterator[str]:
    width = min(_HOST_WIDTH, max(map(len, ["HOST", *hosts])))
    titles = [title.ljust(4) for title in _COLUMNS.values()]
    start = f"{'HOST':{width}} {' '.join(titles)} "
    unchecked = [each for each in report.findings if each.code == "not_checked"]
    yield f"{start}NAME"
    for host in hosts:
        row = report.rows[host]
        cells = [_cell(row, component, unchecked) for component in _COLUMNS]
        marks = " ".join(paint(mark.ljust(len(title)), tone) for (mark, tone), title in zip(cells, titles))
        name = printable(row.name or "?")[:WIDTH]
        if len(host) > width:
            yield printable(host)
        line = f"{printable(host) if len(host) <= width else '':{width}} {marks}"
        yield f"{line} {name}" if len(start) + len(name) <= WIDTH else f"{line}\n{name:>{WIDTH}}"


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _explained(host: str, found: Finding, paint: Paint) -> Iterator[str]:
    yield ""
    yield paint(f"{found.severity} {found.code}: {printable(host) or 'cluster'}", found.severity)
    problem, _, fix = found.message.partition(" Fix: ")
    yield from _wrapped(problem, "  ")
    yield from _wrapped(f"Fix: {fix}", "  ") if fix else []


def summary(report: Report) -> str:
    healthy = sum(all(each.severity == "info" for each in row.findings) for row in report.rows.values())
    counts = Counter(found.severity for _, found in report.all_findings())
    partly = any(each.code == "not_checked" for each in report.findings)
    totals = ", ".join(f"{counts[severity]} {severity}" for severity in reversed(SEVERITIES))
    return f"{healthy} of {len(report.rows)} hosts healthy{' as far as checked' if partly else ''}. Findings: {totals}."


def audit_table(report: Report, paint: Paint) -> str:
    """A large fleet shows only errors and warnings. The report file has the rest."""
    small = len(report.rows) <= SMALL_FLEET
    shown = [(host, found) for host, found in report.all_findings() if small or not host or found.severity != "info"]
    hosts = list(report.rows) if small else list(dict.fromkeys(host for host, _ in shown if host))
    lines = [*_grid(report, hosts, paint), "", *_wrapped(_LEGEND)] if hosts else []
    lines += [line for host, found in shown for line in _explained(host, found, paint)]
    return "\n".join([*lines, "", summary(report)]).lstrip("\n")
