"""A pull request comment."""

from collections.abc import Iterator, Sequence

from wakeline.core.wording import and_more, compact, counted
from wakeline.process.habits.grouping import to_mend_first
from wakeline.process.scorecard import Finding, Scorecard
from wakeline.process.summary import Overview, Scores, overview, rule_totals
from wakeline.report import markdown as md
from wakeline.report.habits import facts
from wakeline.report.numbers import decimal
from wakeline.report.score import wording

_MOST_RUNS, _MOST_FINDINGS, _MOST_HABITS, _DETAILED_RUNS = 20, 15, 5, 5


def render(result: Scores) -> str:
    summary = overview(result.runs)
    body = _one(result.runs[0]) if len(result.runs) == 1 else _many(result, summary)
    return md.document([*body, *_gaps(result, summary)])


def _one(run: Scorecard) -> Iterator[str]:
    yield f"## Wakeline: {md.text(wording.name_of(run))}"
    headline = [f"**PB {decimal(run.pb)}**", wording.outcome_of(run), wording.findings_count(run)]
    yield " · ".join([*filter(None, headline), f"{wording.spend(run.wasted_usd, run.wasted_tokens)} wasted"])
    yield md.text(" · ".join(wording.facts_of(run)))
    scores = {**run.dimensions, "control": run.cp}
    yield md.table([wording.spaced(name) for name in scores], [[decimal(score) for score in scores.values()]])
    yield _findings(run.notable)
    yield md.folded_list("The guard spoke", wording.guard_lines(run))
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
        waste = f" · {md.text(amount)}" if (amount := wording.waste_of(finding)) else ""
        lines.append(
            f"- {wording.SIGNS[finding.band]} **{md.text(finding.rule)}** "
            f"({md.text(wording.place_of(finding))}{waste}): {md.prose(finding.message)}<br>"
            f"→ {md.prose(finding.advice)}"
        )
    if rest := len(findings) - len(lines):
        lines.append(f"- … {and_more(rest)}")
    return "\n".join(lines)


def _many(result: Scores, summary: Overview) -> Iterator[str]:
    runs = summary.ranked
    yield f"## Wakeline: {counted(len(runs), 'run')}"
    yield md.text(" · ".join(wording.totals_of(result, summary)))
    yield from _habits(result)
    headers = ["Run", "Result", "PB", "Calls", "Wasted tokens", "Findings"]
    yield md.table(headers, map(_row, runs[:_MOST_RUNS]), right=(2, 3, 4))
    if len(runs) > _MOST_RUNS:
        yield f"… {and_more(len(runs) - _MOST_RUNS)}, with less waste."
    if summary.rule_totals:
        yield "### The findings that cost most"
        rows = [
            [
                md.code(total.rule),
                f"{total.runs:,}",
                compact(total.wasted_tokens),
                md.prose(total.example.advice),
            ]
            for total in summary.rule_totals[:_MOST_HABITS]
        ]
        yield md.table(["Rule", "Runs", "Wasted tokens", "What to change"], rows, right=(1, 2))
    for run in runs[:_DETAILED_RUNS]:
        if run.notable:
            yield md.details(f"Findings in: {wording.name_of(run)}", _findings(run.notable))


def _habits(result: Scores) -> Iterator[str]:
    if habits := to_mend_first(result.habits, _MOST_HABITS):
        yield "### Change these first"
        yield "\n".join(
            f"{number}. {md.prose(habit.summary)} ({md.text(', '.join(facts(habit)))})<br>→ "
            f"{md.prose(habit.fix.text)}"
            for number, habit in enumerate(habits, 1)
        )
    if result.trend[1:]:
        headers, rows = wording.trend_table(result)
        table = md.table(
            list(map(md.text, headers)), [list(map(md.text, row)) for row in rows], right=range(1, 9)
        )
        yield md.details("Trend, with findings per 100 calls", table)


def _row(run: Scorecard) -> list[str]:
    rules = ", ".join(md.code(total.rule) for total in rule_totals([run]))
    figures = [decimal(run.pb), f"{run.tool_calls:,}", compact(run.wasted_tokens)]
    return [md.text(wording.name_of(run)), wording.outcome_of(run) or "–", *figures, rules or "none"]


def _gaps(result: Scores, summary: Overview) -> Iterator[str]:
    runs = result.runs
    yield md.folded_list("Unobservable", wording.blind_spot_lines(summary))
    yield md.folded_list("Noted while reading", [*result.notes, *wording.reading_notes(runs)])
    yield md.folded_list("Outcomes that match no run", result.unmatched_outcomes)
    yield md.folded_list("Skipped", [f"{item.path}: {item.reason}" for item in result.skipped])
