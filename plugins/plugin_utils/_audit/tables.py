"""The tables that names, audit and drain print."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from typing import Callable, Iterator, Sequence

from .._model.findings import Finding
from .._model.settings import SEVERITIES
from .report import Report, Row

WIDTH = 100
# Above this, the audit lists only the hosts that have findings.
SMALL_FLEET = 20
# A large fleet explains each code this many times.
_EXPLAINED = 10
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
# The columns that cannot be vouched for while another is not checked.
_RESTS_ON = {"dns": ("kubelet", "node"), "kube_proxy": ("node",)}
# A fix ends with its command.
_COMMAND = re.compile(r"(.*?:) ((?:ansible-playbook|kubectl|systemctl|hostnamectl) .*)")
_MARKS = {"error": "FAIL", "warning": "warn", "info": "info"}
_LEGEND = (
    "CERT client certificate, RUN running kubelet, NEXT its next start, ADM kubeadm's files, PROXY kube-proxy, "
    "CNI Calico, NODE live Node, DNS cluster DNS, OS hostname and search domains. "
    "A dash means not present, and ? not checked."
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
    unchecked = [each for each in (*row.findings, *shared) if each.code == "not_checked"]
    missed = {each.component for each in unchecked if each.severity != "info"}
    if (
        own
        or missed.intersection(_RESTS_ON.get(component, ()))
        or any(each.component == component for each in unchecked)
    ):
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
            yield from _wrapped(host)
        line = f"{printable(host) if len(host) <= width else '':{width}} {marks}"
        yield f"{line} {name}" if len(start) + len(name) <= WIDTH else f"{line}\n{name:>{WIDTH}}"


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _fix(text: str) -> list[str]:
    """A command that needs several lines can still be pasted into a shell."""
    parts = _COMMAND.fullmatch(text)
    if not parts or len(text) + 2 <= WIDTH:
        return _wrapped(text, "  ")
    lines = textwrap.wrap(printable(parts[2]), WIDTH - 6, break_on_hyphens=False, break_long_words=False)
    return [*_wrapped(parts[1], "  "), " \\\n".join(f"    {line}" for line in lines)]


def _explained(host: str, found: Finding, paint: Paint) -> Iterator[str]:
    yield ""
    yield from (paint(line, found.severity) for line in _wrapped(f"{found.severity} {found.code}: {host or 'cluster'}"))
    problem, _, fix = found.message.partition(" Fix: ")
    yield from _wrapped(problem, "  ")
    yield from _fix(f"Fix: {fix}") if fix else []


def summary(report: Report) -> str:
    healthy = sum(row.healthy for row in report.rows.values())
    counts = Counter(found.severity for _, found in report.all_findings())
    partly = any(each.code == "not_checked" for each in report.findings)
    totals = ", ".join(f"{counts[severity]} {severity}" for severity in reversed(SEVERITIES))
    return f"{healthy} of {len(report.rows)} hosts healthy{' as far as checked' if partly else ''}. Findings: {totals}."


def audit_table(report: Report, paint: Paint) -> str:
    """A large fleet shows only the hosts that are not healthy. The report file has the rest."""
    small = len(report.rows) <= SMALL_FLEET
    hosts = [host for host, row in report.rows.items() if small or not row.healthy]
    lines = [*_grid(report, hosts, paint), "", *_wrapped(_LEGEND)] if hosts else []
    seen: Counter[str] = Counter()
    for host, found in report.all_findings():
        if small or not host or found.severity != "info" or found.code == "not_checked":
            seen[found.code] += 1
            lines += _explained(host, found, paint) if small or seen[found.code] <= _EXPLAINED else []
    for code, count in seen.items():
        if not small and count > _EXPLAINED:
            lines += ["", f"{code}: {count - _EXPLAINED} more like those above. Set nodename_report to get them all."]
    return "\n".join([*lines, "", summary(report)]).lstrip("\n")
