"""A comparison as a pull request comment."""

from collections.abc import Iterator

from wakeline.process.comparison.result import Comparison, Contrast, Measure, System
from wakeline.report import markdown as md
from wakeline.report.compare import wording
from wakeline.report.numbers import MISSING

_MOST_CONTRASTS = 6


def render(result: Comparison) -> str:
    first = result.contrasts[0]
    blocks = [
        f"## Wakeline: {md.text(wording.verdict(first))}",
        wording.design(result),
        _systems(result),
        "\n".join(
            f"- {md.prose(change.habit.summary)} {md.text(wording.habit_change(change))}: "
            f"**{change.verdict}**"
            for change in result.habits
        ),
        "\n".join(f"- {md.text(note)}" for note in result.notes),
        f"### {md.text(first.candidate)} against {md.text(first.baseline)}",
        _contrast(first),
        *(
            md.details(wording.verdict(other), _contrast(other))
            for other in result.contrasts[1:_MOST_CONTRASTS]
        ),
        "### Process against outcome",
        *_reversals(result),
        md.details("Every measure", _measures(result)),
        md.folded_list("Left out for every system", wording.left_out(result)),
        md.folded_list("Outcomes that match no run", result.unmatched_outcomes),
        md.folded_list("Skipped", [f"{item.path}: {item.reason}" for item in result.skipped]),
    ]
    return md.document(blocks)


def _estimate(system: System, measure: Measure) -> str:
    return wording.with_bounds(measure, system.measures[measure.name])


def _systems(result: Comparison) -> str:
    rows = [
        [
            md.text(system.name),
            wording.runs(system),
            _estimate(system, wording.PASS_RATE),
            _estimate(system, wording.PB),
            _estimate(system, wording.CALLS),
            str(system.outcome_rank or MISSING),
            str(system.process_rank or MISSING),
        ]
        for system in result.systems
    ]
    return md.table(
        ["System", "Runs", "Pass rate", "PB", "Calls", "Rank by outcome", "Rank by process"], rows
    )


def _contrast(contrast: Contrast) -> str:
    rows = [
        [
            md.text(wording.label(measure.name)),
            wording.change_with_unit(measure, difference),
            wording.change_bounds(measure, difference),
            f"{wording.SIGNS.get(difference.verdict, '○')} {difference.verdict}",
            "<br>".join(md.text(wording.example(measure, row)) for row in difference.runs[:2]),
        ]
        for measure, difference in wording.notable(contrast)
    ]
    return md.table(["Measure", "Change", "Interval", "Verdict", "Runs behind it"], rows, right=(1,))


def _reversals(result: Comparison) -> Iterator[str]:
    if not result.reversals:
        yield wording.agreement(result)
    for reversal in result.reversals:
        examples = (f"- {md.text(wording.example(wording.PB, row))}" for row in reversal.runs)
        yield "\n".join([md.text(wording.reversal(reversal)), *examples])


def _measures(result: Comparison) -> str:
    rows = [
        [md.text(wording.label(measure.name)), *(_estimate(system, measure) for system in result.systems)]
        for measure in result.measures
    ]
    return md.table(["Measure", *(md.text(system.name) for system in result.systems)], rows)
