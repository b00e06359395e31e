"""From each system's scorecards to the comparison."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from wakeline.core.wording import counted
from wakeline.process.comparison.contrast import contrast, ranks, reversal
from wakeline.process.comparison.ground import Ground, common_ground, runs_of
from wakeline.process.comparison.measures import Sample, estimates, measures_of, sample_of
from wakeline.process.comparison.result import FEWEST_TASKS, Comparison, Contrast, Measure, Reversal, System
from wakeline.process.scorecard import Scorecard


def compare_systems(runs: Mapping[str, Sequence[Scorecard]], *, candidate: str | None = None) -> Comparison:
    """`runs` holds two or more systems, the baseline first. The candidate is the last, unless it is named."""
    ground = common_ground(runs)
    measures, samples = _samples(ground)
    systems = [_system(sample, len(runs[name]), measures) for name, sample in samples.items()]
    by_process, by_outcome = ranks(systems, "pb"), ranks(systems, "pass_rate")
    for system in systems:
        system.process_rank, system.outcome_rank = by_process.get(system.name), by_outcome.get(system.name)
    pairs = [_pair(runs, first, second) for first, second in _pairs(ground, candidate or systems[-1].name)]
    contrasts = [found for found, _ in pairs]
    return Comparison(
        systems=systems,
        paired=ground.paired,
        shared_tasks=ground.shared_tasks,
        regression=contrasts[0].is_regression,
        measures=measures,
        contrasts=contrasts,
        reversals=sorted((found for _, found in pairs if found), key=lambda found: not found.clear),
        left_out=ground.left_out,
        notes=[
            *_design_notes(ground, systems),
            *_data_notes(ground, systems),
            *_order_notes(systems, contrasts),
        ],
    )


def _samples(ground: Ground) -> tuple[list[Measure], dict[str, Sample]]:
    measures = measures_of(
        [run for tasks in ground.tasks.values() for run in runs_of(tasks)], ground.left_out
    )
    return measures, {name: sample_of(name, tasks, measures) for name, tasks in ground.tasks.items()}


def _pair(
    runs: Mapping[str, Sequence[Scorecard]], first: str, second: str
) -> tuple[Contrast, Reversal | None]:
    """On the ground of these two alone, so that a third system cannot change their verdict."""
    ground = common_ground({first: runs[first], second: runs[second]})
    measures, samples = _samples(ground)
    found = contrast(samples[first], samples[second], measures, paired=ground.paired)
    return found, reversal(found, samples, paired=ground.paired)


def named_runs(comparison: Comparison, runs: Mapping[str, Sequence[Scorecard]]) -> dict[str, list[Scorecard]]:
    """The scorecards of the runs that the comparison gives as examples."""
    examples = [found.runs for found in comparison.reversals]
    examples += [difference.runs for pair in comparison.contrasts for difference in pair.differences.values()]
    named = {(run.system, run.id, run.path) for rows in examples for row in rows for run in row}
    return {
        system: [run for run in own if (system, run.id, run.path) in named] for system, own in runs.items()
    }


def _system(sample: Sample, runs_read: int, measures: Sequence[Measure]) -> System:
    found, runs = estimates(sample, measures), runs_of(sample.tasks)
    return System(
        name=sample.name,
        runs=runs_read,
        compared_runs=len(runs),
        pb=found["pb"].value,
        pass_rate=found["pass_rate"].value,
        fragile_successes=sum(run.fragile for run in runs),
        measures=found,
        waste={
            measure.name: round(fmean(run.defects[measure.name].wasted_tokens for run in runs))
            for measure in measures
            if measure.group == "defect"
        },
    )


def _pairs(ground: Ground, candidate: str) -> list[tuple[str, str]]:
    """The baseline and the candidate, then every other pair with enough tasks."""
    gate = next(iter(ground.tasks)), candidate
    large = [name for name in ground.core if len(ground.tasks[name]) >= FEWEST_TASKS]
    return [gate, *(pair for pair in combinations(large, 2) if pair != gate)]


def _design_notes(ground: Ground, systems: Sequence[System]) -> Iterator[str]:
    if not ground.paired:
        shared = f"only {counted(ground.shared_tasks, 'task id')}" if ground.shared_tasks else "no task ids"
        yield f"Compared unpaired: the systems share {shared}, so a difference may come from the tasks."
    elif spare := [f"{s.runs - s.compared_runs:,} of {s.name}" for s in systems if s.runs > s.compared_runs]:
        yield f"Runs left out, on tasks that not every system has: {', '.join(spare)}."
    if few := [system.name for system in systems if system.measures["pb"].tasks < FEWEST_TASKS]:
        yield f"Too few runs of {', '.join(few)}: a verdict needs scored runs of {FEWEST_TASKS} tasks."


def _data_notes(ground: Ground, systems: Sequence[System]) -> Iterator[str]:
    if blind := [system.name for system in systems if system.pass_rate is None]:
        yield f"No outcomes for {', '.join(blind)}, so no pass rate. --outcomes FILE supplies them."
    for name, tasks in ground.tasks.items():
        runs = runs_of(tasks)
        if name not in blind and (unjudged := sum(run.outcome is None for run in runs)):
            yield f"The pass rate of {name} leaves out {counted(unjudged, 'run')} without an outcome."
        if idle := sum(not run.tool_calls for run in runs):
            yield f"The process scores of {name} leave out {counted(idle, 'run')} without a tool call."


def _order_notes(systems: Sequence[System], contrasts: Sequence[Contrast]) -> Iterator[str]:
    scores = {system.name: system.pb or 0 for system in systems}
    for pair in contrasts:
        if (scores[pair.candidate] - scores[pair.baseline]) * (pair.differences["pb"].change or 0) < 0:
            yield (
                f"By themselves, {pair.baseline} and {pair.candidate} are in the other order on PB: "
                "the table counts only what every system shows. Go by the pair's own verdict."
            )
