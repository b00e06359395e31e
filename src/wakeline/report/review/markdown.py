"""A review as Markdown that fits a pull request comment."""

from wakeline.code.review.result import ChangedFinding
from wakeline.core.masking import excerpt
from wakeline.joins.review_result import Review
from wakeline.process.scorecard import Scorecard
from wakeline.report import markdown as md
from wakeline.report.review import wording
from wakeline.report.score.wording import name_of, place_of, short_id

_SIGNS = {"pass": "✅", "warn": "⚠️", "fail": "❌"}
_MOST_SHOWN = 10
_MOST_FOLDED = 60
_MOST_RUNS = 5
_LONGEST_EVIDENCE = 1000


def render(review: Review) -> str:
    blocks = [
        f"## {_SIGNS[review.verdict]} Wakeline review: {review.verdict}",
        f"**{md.text(wording.why(review).capitalize())}.** {md.text(wording.what_was_compared(review))}",
        _signature(review),
    ]
    folded = []
    for effect, findings in wording.by_effect(review).items():
        shown = 0 if effect == "fixed" else _MOST_SHOWN
        title = f"{effect.capitalize()} ({len(findings):,})"
        if shown:
            blocks.append(f"### {title}\n\n{_findings(review, findings[:shown])}")
        if rest := findings[shown:]:
            label = f"{len(rest):,} more {effect}" if shown else title
            folded.append(md.details(label, _findings(review, rest)))
    blocks += map(_run, review.runs[:_MOST_RUNS])
    skipped = [f"{entry.path}: {entry.reason}" for entry in review.coverage.skipped]
    return md.document([*blocks, md.folded_list("Skipped", skipped), *folded])


def _signature(review: Review) -> str:
    evidence = wording.evidence(review, _MOST_SHOWN)
    rows = [
        [
            md.code(name),
            f"**{measure.value}** ❌" if measure.breached else str(measure.value),
            str(measure.limit),
            "<br>".join(md.text(excerpt(line, _LONGEST_EVIDENCE)) for line in evidence[name]),
        ]
        for name, measure in review.signature.measures.items()
    ]
    return md.table(["Signature", "Value", "Limit", "Evidence"], rows, right=[1, 2])


def _findings(review: Review, findings: list[ChangedFinding]) -> str:
    items = [_finding(review, finding) for finding in findings[:_MOST_FOLDED]]
    rest = len(findings) - len(items)
    return "\n".join([*items, f"- … and {rest:,} more"] if rest else items)


def _finding(review: Review, finding: ChangedFinding) -> str:
    where = md.code(wording.place(review, finding))
    item = f"- {where} **{md.text(finding.rule)}**: {md.text(wording.message(finding))}"
    if writer := finding.written_by:
        said = f": “{md.text(writer.said)}”" if writer.said else ""
        item += f"\n  - Written by {md.text(wording.writer_line(review, writer))}{said}"
    return item


def _run(run: Scorecard) -> str:
    lines = [md.text(wording.run_line(run)), md.text(wording.defects_line(run))]
    lines += [
        f"⚠️ **{md.text(finding.rule)}** ({md.text(place_of(finding))}): {md.prose(finding.message)}"
        for finding in wording.conduct(run)[:_MOST_SHOWN]
    ]
    items = "\n".join(f"- {line}" for line in lines)
    return f"### Run {md.code(short_id(run))}: {md.text(name_of(run))}\n\n{items}"
