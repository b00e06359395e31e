"""An audit as one offline page."""

from functools import partial

from wakeline.code.audit import Audit
from wakeline.code.rules import RULES
from wakeline.report.audit.dependency_map import DependencyMap
from wakeline.report.audit.size_map import size_map
from wakeline.report.audit.wording import TOP, counts_by_rule, headline, notes, place, what_was_read
from wakeline.report.page.render import render_page

_TONES = {"error": "bad", "warning": "warn", "info": "info"}


def render(audit: Audit) -> str:
    return render_page(
        "audit/page.html",
        title=f"Audit of {audit.root}",
        charts=True,
        styles=["audit/page.css"],
        audit=audit,
        headline=headline(audit),
        read=" ".join([what_was_read(audit), *notes(audit)]),
        worst=audit.worst(TOP),
        findings=sorted(audit.findings, key=lambda finding: -finding.priority),
        counts=counts_by_rule(audit),
        rules=RULES,
        place=partial(place, audit),
        tones=_TONES,
        dependencies=DependencyMap(audit),
        sizes=size_map(audit),
    )
