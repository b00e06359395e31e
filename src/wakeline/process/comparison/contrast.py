"""Testing one system against another, the runs behind each difference, and ranks."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from wakeline.core import statistics
from wakeline.core.masking import excerpt
from wakeline.core.statistics import Table
from wakeline.process.calibration import FLAGGED
from wakeline.process.comparison.ground import runs_of
from wakeline.process.comparison.measures import (
    FEWEST_FOR_INTERVAL,
    FRAGILE,
    Sample,
    figure,
    rounded,
    value_of,
)
from wakeline.process.comparison.result import (
    FEWEST_TASKS,
    Contrast,
    Difference,
    Measure,
    Reversal,
    RunValue,
    System,
    Verdict,
)
from wakeline.process.scorecard import Scorecard

# Two-sided, so equal systems fail the gate about 1% of the time. It may run on every pull request.
_SIGNIFICANCE = 0.02
# With enough tasks any gap is significant. A smaller one than this is not worth a verdict.
_SMALLEST_RISK_GAP, _SMALLEST_GAP = 0.05, 0.01
_MOST = 3
_PB = Measure("pb", "summary", "higher")


def contrast(baseline: Sample, candidate: Sample, measures: Sequence[Measure], *, paired: bool) -> Contrast:
    differences = _differences(baseline.table, candidate.table, measures, paired=paired)
    if paired:
        # Each system has its own passes, and those that both passed are a sample of the easy tasks.
        column = [list(measures).index(FRAGILE)]
        differences |= _differences(
            baseline.table[:, column], candidate.table[:, column], [FRAGILE], paired=False
        )
    for measure in measures:
        _explain(
            differences[measure.name], measure, baseline, candidate, paired=paired and measure != FRAGILE
        )
    gated = [differences[measure.name] for measure in measures if _family(measure) == "gate"]
    worse = [difference.measure for difference in gated if difference.verdict == "worse"]
    better = [difference.measure for difference in gated if difference.verdict == "better"]
    found = Contrast(
        baseline=baseline.name,
        candidate=candidate.name,
        verdict="cannot tell",
        worse_on=worse,
        better_on=better,
        differences=differences,
        measures=list(measures),
    )
    return _with_verdict(found)


def _explain(
    difference: Difference, measure: Measure, baseline: Sample, candidate: Sample, *, paired: bool
) -> None:
    """Add the runs behind a clear difference. Risks that differ below the flag show no defect."""
    if not difference.change or difference.verdict in ("no clear difference", "cannot tell"):
        return
    lower, higher = (baseline, candidate) if difference.change > 0 else (candidate, baseline)
    if measure.group == "defect" and _share_flagged(higher, measure) <= _share_flagged(lower, measure):
        difference.verdict = "no clear difference"
    else:
        difference.runs = runs_behind(measure, lower, higher, paired=paired)


def _share_flagged(sample: Sample, defect: Measure) -> float:
    runs = runs_of(sample.tasks)
    return sum((run.defects[defect.name].risk or 0) >= FLAGGED for run in runs) / len(runs)


def _with_verdict(found: Contrast) -> Contrast:
    if found.worse_on:
        found.verdict = "mixed" if found.better_on else "worse"
    elif found.better_on:
        found.verdict = "better"
    elif found.differences["pb"].verdict != "cannot tell":
        found.verdict = "no clear difference"
    return found


def _family(measure: Measure) -> str:
    """The measures of a family share one chance of a false verdict."""
    if measure.name == "pb" or measure.group == "defect":
        return "gate"
    return "outcome" if measure.name == "pass_rate" else "other"


def _differences(
    first: Table, second: Table, measures: Sequence[Measure], *, paired: bool
) -> dict[str, Difference]:
    if paired:
        missing = np.isnan(first - second)
        first, second = np.where(missing, np.nan, first), np.where(missing, np.nan, second)
        resampled = statistics.bootstrap_means(second - first)
    else:
        resampled = statistics.bootstrap_means(second, seed=1) - statistics.bootstrap_means(first)
    counts = np.minimum(statistics.counts(first), statistics.counts(second))
    before, after = statistics.means(first), statistics.means(second)
    families = [
        _family(measure) if count >= FEWEST_TASKS else ""
        for measure, count in zip(measures, counts, strict=True)
    ]
    p_values = _p_values(first, second, families, paired=paired)
    differences = {}
    for column, measure in enumerate(measures):
        count, change = int(counts[column]), after[column] - before[column]
        differences[measure.name] = Difference(
            measure=measure.name,
            baseline=figure(before[column]),
            candidate=figure(after[column]),
            change=figure(change),
            interval=rounded(statistics.interval(resampled[:, column], count))
            if count >= FEWEST_FOR_INTERVAL
            else None,
            p=figure(p_values[column]),
            tasks=count,
            verdict=_verdict(measure, change, p_values[column]),
        )
    return differences


def _p_values(first: Table, second: Table, families: list[str], *, paired: bool) -> Table:
    """NaN for a column that is in no family."""
    p_values = np.full(len(families), np.nan)
    for family in set(families) - {""}:
        chosen = np.array(families) == family
        if paired:
            p_values[chosen] = statistics.paired_p_values(second[:, chosen] - first[:, chosen])
        else:
            p_values[chosen] = statistics.unpaired_p_values(first[:, chosen], second[:, chosen])
    return p_values


def _verdict(measure: Measure, change: float, p: float) -> Verdict:
    if np.isnan(p):
        return "cannot tell"
    if p > _SIGNIFICANCE or abs(change) < (
        _SMALLEST_RISK_GAP if measure.group == "defect" else _SMALLEST_GAP
    ):
        return "no clear difference"
    direction: Verdict = "higher" if change > 0 else "lower"
    if measure.better is None:
        return direction
    return "better" if direction == measure.better else "worse"


def ranks(systems: Sequence[System], measure: str) -> dict[str, int]:
    """From 1, ties sharing a rank. A system with too few tasks has none, nor has one without a rival."""
    values = {
        system.name: estimate.value
        for system in systems
        if (estimate := system.measures[measure]).value is not None and estimate.tasks >= FEWEST_TASKS
    }
    if len(values) < 2:
        return {}
    return {name: 1 + sum(other > value for other in values.values()) for name, value in values.items()}


def reversal(contrast: Contrast, samples: Mapping[str, Sample], *, paired: bool) -> Reversal | None:
    outcome, process = contrast.differences["pass_rate"], contrast.differences["pb"]
    verdicts = {outcome.verdict, process.verdict}
    if (
        "cannot tell" in verdicts
        or not outcome.change
        or not process.change
        or outcome.change * process.change > 0
    ):
        return None
    names = (contrast.baseline, contrast.candidate)
    passing, tidy = names if process.change > 0 else names[::-1]
    return Reversal(
        ahead_on_outcome=passing,
        ahead_on_process=tidy,
        clear=verdicts == {"better", "worse"},
        runs=poor_passes(samples[passing], samples[tidy], paired=paired),
    )


def runs_behind(measure: Measure, lower: Sample, higher: Sample, *, paired: bool) -> list[list[RunValue]]:
    """The tasks with the widest gap, the worse system's run first. Unpaired, its worst runs alone."""
    # With this sign, more is worse.
    sign, worse, other = (-1, lower, higher) if measure.better == "higher" else (1, higher, lower)
    gaps = []
    for task, runs in worse.tasks.items():
        own = sorted(_values(worse.name, runs, measure), key=lambda run: -sign * run.value)[:1]
        rivals = _values(other.name, other.tasks[task], measure) if paired else []
        rival = sorted(rivals, key=lambda run: sign * run.value)[:1]
        if own and measure.group == "defect" and own[0].value < FLAGGED:
            continue
        if own and not paired:
            gaps.append((sign * own[0].value, own))
        elif own and rival and (gap := sign * (own[0].value - rival[0].value)) > 0:
            gaps.append((gap, own + rival))
    return [runs for _, runs in sorted(gaps, key=lambda pair: -pair[0])[:_MOST]]


def poor_passes(passing: Sample, tidy: Sample, *, paired: bool) -> list[list[RunValue]]:
    """The passes of one system that lie furthest behind the other in PB."""
    passes = {task: [run for run in runs if run.outcome == "pass"] for task, runs in passing.tasks.items()}
    return runs_behind(_PB, replace(passing, tasks=passes), tidy, paired=paired)


def _values(system: str, runs: Iterable[Scorecard], measure: Measure) -> list[RunValue]:
    return [
        RunValue(
            system=system,
            id=run.id,
            path=run.path,
            name=excerpt(run.task or run.title or run.id),
            outcome=run.outcome,
            value=value,
        )
        for run in runs
        if (value := value_of(run, measure)) is not None
    ]
