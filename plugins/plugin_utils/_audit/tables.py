"""The tables that names, audit and drain print."""

from __future__ import annotations

import re
import textwrap
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from .._model.findings import Finding
from .._model.settings import SEVERITIES
from .._naming.fleet import listed
from .report import Report, Row

WIDTH = 100
# A plain table that would be wider gives its first column a line of its own.
_FOLD_WIDTH = 120
# Of more hosts than this, the audit lists only those that are not healthy, and no more than this many.
_ROWS = 20
# Of more findings of one kind than _SINGLY, only _EXAMPLES are explained.
_SINGLY = 5
_EXAMPLES = 3
# The columns that cannot be vouched for while another is not checked.
_RESTS_ON = {"dns": ("kubelet", "node"), "kube_proxy": ("node",)}
# A fix ends with its command.
_COMMAND = re.compile(r"(.*?:) ((?:ansible-playbook|kubectl|systemctl|hostnamectl) .*)")
_MARKS = {"error": "FAIL", "warning": "warn", "info": "info"}


class Layout(NamedTuple):
    """`columns` holds each component's title. Where rows are Nodes, the last column of names is left out."""

    unit: str
    columns: Mapping[str, str]
    legend: str
    label_width: int
    shows_name: bool


HOSTS = Layout(
    "host",
    {
        **{"certificate": "CERT", "kubelet_running": "RUN", "kubelet": "NEXT", "kubeadm": "ADM"},
        **{"kube_proxy": "PROXY", "cni": "CNI", "node": "NODE", "dns": "DNS", "os": "OS"},
    },
    "CERT client certificate, RUN running kubelet, NEXT its next start, ADM kubeadm's files, PROXY kube-proxy, "
    "CNI Calico, NODE live Node, DNS cluster DNS, OS hostname and search domains.",
    24,
    True,
)
NODES = Layout(
    "Node",
    {
        **{"name": "NAME", "node": "SPEC", "ec2": "EC2", "lease": "LEASE", "csi": "CSI", "csr": "CSR"},
        "kubelet_running": "RUN",
    },
    "NAME against the strategy, SPEC providerID, label, version and state, EC2 instance and addresses, "
    "LEASE heartbeat, CSI CSINode, CSR pending requests, RUN running kubelet.",
    63,
    False,
)

# Takes a text and its severity, or "ok".
Paint = Callable[[str, str], str]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    if sum(widths) + 2 * (len(widths) - 1) > _FOLD_WIDTH and len(widths) > 1:
        return "\n".join(f"{line[0]}\n    {_aligned(line[1:], widths[1:])}".rstrip() for line in lines)
    return "\n".join(_aligned(line, widths) for line in lines)


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    return "  ".join(map(str.ljust, cells, widths)).rstrip()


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


def _grid(report: Report, hosts: Sequence[str], layout: Layout, paint: Paint) -> Iterator[str]:
    width = min(layout.label_width, max(map(len, [layout.unit, *hosts])))
    titles = [title.ljust(4) for title in layout.columns.values()]
    start = f"{layout.unit.upper():{width}} {' '.join(titles)} "
    unchecked = [each for each in report.findings if each.code == "not_checked"]
    yield f"{start}NAME" if layout.shows_name else start.rstrip()
    for host in hosts:
        row = report.rows[host]
        cells = [_cell(row, component, unchecked) for component in layout.columns]
        marks = " ".join(paint(mark.ljust(len(title)), tone) for (mark, tone), title in zip(cells, titles))
        name = printable(row.name or "?")[:WIDTH]
        if len(host) > width:
            yield from _wrapped(host)
        line = f"{printable(host) if len(host) <= width else '':{width}} {marks}"
        if not layout.shows_name:
            yield line.rstrip()
        else:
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


def audit_table(report: Report, paint: Paint, layout: Layout = HOSTS) -> str:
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
