"""An audit's result in Prometheus's text format."""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Iterator, Mapping

from .._model.settings import SEVERITIES
from .report import Report

Labels = Mapping[str, str]
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def _gauge(name: str, meaning: str, common: Labels, samples: Iterable[tuple[Labels, int]]) -> Iterator[str]:
    yield f"# HELP nodename_audit_{name} {meaning}\n"
    yield f"# TYPE nodename_audit_{name} gauge\n"
    for own, value in samples:
        labels = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in {**common, **own}.items())
        yield f"nodename_audit_{name}{{{labels}}} {value}\n"


def text(report: Report, passed: bool, now: float, common: Labels) -> str:
    """Findings are counted by code, as a series for each Node would be too many in a large cluster."""
    totals = report.totals()
    counts = Counter((found.code, found.severity) for _, found in report.all_findings())
    by_code = [({"code": code, "severity": severity}, count) for (code, severity), count in sorted(counts.items())]
    gauges: list[tuple[str, str, Iterable[tuple[Labels, int]]]] = [
        ("passed", "Whether the last audit passed.", [({}, int(passed))]),
        ("timestamp_seconds", "When the last audit ran.", [({}, int(now))]),
        ("hosts", "Hosts or Nodes that were audited.", [({}, totals["hosts"])]),
        ("healthy_hosts", "Those of them that are healthy.", [({}, totals["healthy"])]),
        ("severity_findings", "Findings by severity.", [({"severity": each}, totals[each]) for each in SEVERITIES]),
        ("findings", "Findings by code.", by_code),
    ]
    return "".join(line for name, meaning, samples in gauges for line in _gauge(name, meaning, common, samples))
