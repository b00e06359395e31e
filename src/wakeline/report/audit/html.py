"""An audit as one offline page."""

from functools import partial

from wakeline.code.audit import Audit
from wakeline.code.finding import Finding
from wakeline.code.rules import RULES
from wakeline.report.audit.dependency_map import DependencyMap
from wakeline.report.audit.size_map import size_map
from wakeline.report.audit.wording import TOP, churn, counts_by_rule, headline, notes, place, what_was_read
from wakeline.report.page.render import render_page

_TONES = {"error": "bad", "warning": "warn", "info": "info"}


def render(audit: Audit) -> str:
    by_status = {"new": audit.findings, "known": audit.baseline.known if audit.baseline else []}
    return render_page(
        "audit/page.html",
        title=f"Audit of {audit.project}",
        charts=True,
        styles=["audit/page.css"],
        audit=audit,
        headline=headline(audit),
        read=" ".join([what_was_read(audit), *notes(audit)]),
        worst=audit.worst(TOP),
        findings=[(one, status) for status, group in by_status.items() for one in _worst_first(group)],
        facets={"rule": sorted({one.rule for group in by_status.values() for one in group})}
        | {"level": list(audit.summary.by_level), "severity": list(_TONES)}
        | ({"status": list(by_status)} if audit.baseline else {}),
        churn=churn,
        counts=counts_by_rule(audit),
        rules=RULES,
        place=partial(place, audit),
        tones=_TONES,
        dependencies=DependencyMap(audit),
        sizes=size_map(audit),
    )


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.priority)
