"""A review's new and worsened findings as SARIF. A fixed one would open an alert, so it is left out."""

from msgspec import to_builtins

from wakeline.code.review.result import ChangedFinding
from wakeline.joins.review_result import Review
from wakeline.report.sarif import Json, sarif


def render(review: Review) -> str:
    return sarif(
        [finding for finding in review.findings if finding.change != "fixed"],
        rules=review.coverage.rules,
        root=review.root,
        skipped=review.coverage.skipped,
        extra=_extra,
    )


def _extra(finding: ChangedFinding) -> Json:
    return {
        "baselineState": "new" if finding.change == "introduced" else "updated",
        "properties": {"change": finding.change, "written_by": to_builtins(finding.written_by)},
    }
