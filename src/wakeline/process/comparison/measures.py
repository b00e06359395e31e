"""What is measured of each run, and a system's runs as a table of tasks by measures."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from wakeline.core import statistics
from wakeline.core.proportions import wilson
from wakeline.core.statistics import Table
from wakeline.process.comparison.ground import Tasks
from wakeline.process.comparison.result import Estimate, Measure
from wakeline.process.scorecard import Scorecard

FEWEST_FOR_INTERVAL = 4
FRAGILE = Measure("fragile", "summary", "lower", share=True)


class Sample(Struct):
    """One system's runs, and their means by task."""

    name: str
    tasks: Tasks
    table: Table


def measures_of(runs: Sequence[Scorecard], left_out: Collection[str]) -> list[Measure]:
    first = runs[0]
    conduct = sorted({finding.rule for run in runs for finding in run.findings} - first.defects.keys())
    is_priced = any(run.cost_usd is not None for run in runs)
    measures = [
        Measure("pass_rate", "summary", "higher", share=True),
        Measure("pb", "summary", "higher"),
        FRAGILE,
        *(Measure(name, "dimension", "higher") for name in first.dimensions),
        *(Measure(name, "defect", "lower") for name in first.defects),
        *(Measure(name, "conduct", "lower", share=True) for name in conduct),
        *(Measure(name, "control", "higher") for name in ("cp", *first.control)),
        Measure("tool_calls", "size", None),
        Measure("output_tokens", "size", None),
        Measure("wasted_tokens", "size", "lower"),
        *(Measure(name, "size", "lower") for name in ("cost_usd", "wasted_usd") if is_priced),
    ]
    return [measure for measure in measures if measure.name not in left_out]


def value_of(run: Scorecard, measure: Measure) -> float | None:
    """None where the run says nothing of it. A run without calls has no process to judge."""
    if measure.name == "pass_rate":
        return None if run.outcome is None else float(run.outcome == "pass")
    if measure.name == "fragile":
        return float(run.fragile) if run.outcome == "pass" else None
    if measure.group != "size" and not run.tool_calls:
        return None
    return _process_value(run, measure)


def _process_value(run: Scorecard, measure: Measure) -> float | None:
    name = measure.name
    if measure.group == "defect":
        return run.defects[name].risk
    if measure.group == "conduct":
        return float(any(finding.rule == name for finding in run.findings))
    if measure.group == "dimension":
        return run.dimensions[name]
    value: float | None = run.control[name] if name in run.control else getattr(run, name)
    return value


def sample_of(name: str, tasks: Tasks, measures: Sequence[Measure]) -> Sample:
    rows = [
        statistics.means(np.array([[value_of(run, measure) for measure in measures] for run in runs], float))
        for runs in tasks.values()
    ]
    return Sample(name, tasks, np.array(rows))


def estimates(sample: Sample, measures: Sequence[Measure]) -> dict[str, Estimate]:
    resampled = statistics.bootstrap_means(sample.table)
    columns = zip(
        measures, statistics.means(sample.table), statistics.counts(sample.table), resampled.T, strict=True
    )
    found = {}
    for measure, mean, count, draws in columns:
        bounds = None
        if measure.share and count:
            bounds = wilson(mean, count)
        elif count >= FEWEST_FOR_INTERVAL:
            bounds = statistics.interval(draws, count)
        found[measure.name] = Estimate(value=figure(mean), interval=rounded(bounds), tasks=int(count))
    return found


def figure(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4) + 0.0


def rounded(bounds: tuple[float, float] | None) -> tuple[float, float] | None:
    return bounds and (round(float(bounds[0]), 4) + 0.0, round(float(bounds[1]), 4) + 0.0)
