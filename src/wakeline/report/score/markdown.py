"""A pull request comment."""

from collections.abc import Iterator, Sequence

from wakeline.core.wording import compact, counted
from wakeline.process.scorecard import Finding, Scorecard, Scores
from wakeline.process.summary import Overview, habits, overview
from wakeline.report import markdown as md
from wakeline.report.numbers import decimal
from wakeline.report.score import wording

_MOST_RUNS, _MOST_FINDINGS, _MOST_HABITS, _DETAILED_RUNS = 20, 15, 5, 5


def render(result: Scores) -> str:
    summary = overview(result.runs)
    body = _one(result.runs[0]) if len(result.runs) == 1 else _many(summary)
    return md.document([*body, *_gaps(result, summary)])


def _one(run: Scorecard) -> Iterator[str]:
    yield f"## Wakeline: {md.text(wording.name_of(run))}"
    headline = [f"**PB {decimal(run.pb)}**", wording.outcome_of(run), counted(len(run.findings), "finding")]
    yield " · ".join([*filter(None, headline), f"{compact(run.wasted_tokens)} tokens wasted"])
    yield md.text(" · ".join(wording.facts_of(run)))
    scores = {**run.dimensions, "control": run.cp}
    yield md.table([wording.spaced(name) for name in scores], [[decimal(score) for score in scores.values()]])
    yield _findings(run.findings)
    defects = [
        [md.code(name), decimal(defect.risk), defect.band, compact(defect.wasted_tokens)]
        for name, defect in run.defects.items()
    ]
    terms = [[md.code(name), decimal(term)] for name, term in run.control.items()]
    tables = (
        md.table(["Defect", "Risk", "Band", "Wasted tokens"], defects, right=(1, 3)),
        md.table(["Control term", "Score"], terms, right=(1,)),
    )
    yield md.details("Scorecard", "\n\n".join(tables))


def _findings(findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings[:_MOST_FINDINGS]:
        waste = f" · {compact(finding.wasted_tokens)} tokens" if finding.wasted_tokens else ""
        lines.append(
            f"- {wording.SIGNS[finding.band]} **{md.text(finding.rule)}** "
            f"({md.text(wording.place_of(finding))}{waste}): {md.prose(finding.message)}<br>"
            f"→ {md.prose(finding.advice)}"
        )
    if rest := len(findings) - len(lines):
        lines.append(f"- … and {rest:,} more")
    return "\n".join(lines)


def _many(summary: Overview) -> Iterator[str]:
    runs = summary.ranked
    yield f"## Wakeline: {counted(len(runs), 'run')}"
    yield " · ".join(wording.totals_of(summary))
    headers = ["Run", "Result", "PB", "Calls", "Wasted tokens", "Findings"]
    yield md.table(headers, map(_row, runs[:_MOST_RUNS]), right=(2, 3, 4))
    if len(runs) > _MOST_RUNS:
        yield f"… and {len(runs) - _MOST_RUNS:,} more, with less waste."
    if summary.habits:
        yield "### The habits that cost most"
        rows = [
            [
                md.code(habit.rule),
                f"{habit.runs:,}",
                compact(habit.wasted_tokens),
                md.prose(habit.example.advice),
            ]
            for habit in summary.habits[:_MOST_HABITS]
        ]
        yield md.table(["Rule", "Runs", "Wasted tokens", "What to change"], rows, right=(1, 2))
    for run in runs[:_DETAILED_RUNS]:
        if run.findings:
            yield md.details(f"Findings in: {wording.name_of(run)}", _findings(run.findings))


def _row(run: Scorecard) -> list[str]:
    rules = ", ".join(md.code(habit.rule) for habit in habits([run]))
    figures = [decimal(run.pb), f"{run.tool_calls:,}", compact(run.wasted_tokens)]
    return [md.text(wording.name_of(run)), wording.outcome_of(run) or "–", *figures, rules or "none"]


def _gaps(result: Scores, summary: Overview) -> Iterator[str]:
    runs = result.runs
    yield md.folded_list("Unobservable", wording.blind_spot_lines(summary))
    yield md.folded_list("Noted while reading", wording.reading_notes(runs))
    yield md.folded_list("Outcomes that match no run", result.unmatched_outcomes)
    yield md.folded_list("Skipped", [f"{item.path}: {item.reason}" for item in result.skipped])
