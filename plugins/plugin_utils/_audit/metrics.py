"""Prometheus's text format, and an audit's result in it."""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Mapping

from .._model.settings import SEVERITIES
from .report import Report

Labels = Mapping[str, str]
Samples = Iterable[tuple[Labels, int]]
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def metric(name: str, meaning: str, common: Labels, samples: Samples) -> str:
    """One whose name ends in `_total` is a counter, and any other a gauge."""
    lines = [f"# HELP {name} {meaning}", f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}"]
    for own, value in samples:
        labels = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in {**common, **own}.items())
        lines.append(f"{name}{{{labels}}} {value}")
    return "".join(f"{line}\n" for line in lines)


def text(report: Report, passed: bool, now: float, common: Labels) -> str:
    """Findings are counted by code, as a series for each Node would be too many in a large cluster."""
    totals = report.totals()
    counts = Counter((found.code, found.severity) for _, found in report.all_findings())
    by_code = [({"code": code, "severity": severity}, count) for (code, severity), count in sorted(counts.items())]
    gauges: list[tuple[str, str, Samples]] = [
        ("passed", "Whether the last audit passed.", [({}, int(passed))]),
        ("timestamp_seconds", "When the last audit ran.", [({}, int(now))]),
        ("hosts", "Hosts or Nodes that were audited.", [({}, totals["hosts"])]),
        ("healthy_hosts", "Those of them that are healthy.", [({}, totals["healthy"])]),
        ("severity_findings", "Findings by severity.", [({"severity": each}, totals[each]) for each in SEVERITIES]),
        ("findings", "Findings by code.", by_code),
    ]
    expiries = [
        ({"host": host, "file": file}, end) for host, row in report.rows.items() for file, end in row.expiries.items()
    ]
    if expiries:
        gauges.append(("certificate_expiry_timestamp_seconds", "When each certificate expires.", expiries))
    return "".join(metric(f"nodename_audit_{name}", meaning, common, samples) for name, meaning, samples in gauges)
