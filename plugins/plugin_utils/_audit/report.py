"""The audit's result, which `names` saves in the same form."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Callable, Collection, Iterator

from ...module_utils._core.results import Result
from .._model.findings import Finding, without
from .._model.settings import SEVERITIES

REPORT_SCHEMA = 1


@dataclass
class Row:
    """One host's result. `checked` holds the components that were compared. `node` may have another name."""

    name: str | None = None
    source: str | None = None
    findings: list[Finding] = field(default_factory=list)
    checked: set[str] = field(default_factory=set)
    node: str | None = None
    # When each certificate expires, by file.
    expiries: dict[str, int] = field(default_factory=dict)

    @property
    def healthy(self) -> bool:
        return all(each.severity == "info" and each.code != "not_checked" for each in self.findings)


@dataclass
class Report:
    rows: dict[str, Row]
    findings: list[Finding] = field(default_factory=list)

    def all_findings(self) -> Iterator[tuple[str, Finding]]:
        yield from ((host, found) for host, row in self.rows.items() for found in row.findings)
        yield from (("", found) for found in self.findings)

    def ignoring(self, codes: Collection[str]) -> Report:
        self.findings = without(self.findings, codes)
        for row in self.rows.values():
            row.findings = without(row.findings, codes)
        return self

    def reword(self, change: Callable[[str], str]) -> None:
        for findings in (self.findings, *(row.findings for row in self.rows.values())):
            findings[:] = [each._replace(message=change(each.message)) for each in findings]

    def totals(self) -> dict[str, int]:
        counts = Counter(found.severity for _, found in self.all_findings())
        hosts = {"hosts": len(self.rows), "healthy": sum(row.healthy for row in self.rows.values())}
        return {**hosts, **{severity: counts[severity] for severity in reversed(SEVERITIES)}}

    def data(self) -> Result:
        def entries(findings: list[Finding]) -> list[dict[str, str]]:
            return [{"code": each.code, "severity": each.severity, "message": each.message} for each in findings]

        hosts = {
            host: {"node_name": row.name, "source": row.source, "findings": entries(row.findings)}
            for host, row in self.rows.items()
        }
        return {"schema": REPORT_SCHEMA, "hosts": hosts, "findings": entries(self.findings)}
