"""Comparing the runs of two or more systems."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import UNSET

from wakeline.api.score import score
from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike
from wakeline.core.masking import excerpt
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list
from wakeline.core.skipped import Skipped
from wakeline.process.batch.tally import joined
from wakeline.process.comparison.ground import core_systems
from wakeline.process.comparison.result import Comparison
from wakeline.process.comparison.systems import compare_systems, named_runs
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.scorecard import Scorecard, Scores

Paths = PathLike | Iterable[PathLike]
Outcomes = PathLike | Mapping[str, PathLike] | None
_GROUPINGS = ("model", "agent")


def compare(
    systems: Mapping[str, Paths] | Paths,
    *,
    by: Literal["model", "agent"] | None = None,
    outcomes: Outcomes = None,
    calibration: PathLike | None = None,
    config: PathLike | None = None,
    timelines: bool = False,
    jobs: int | None = 1,
    cache: bool = True,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Compare systems by process and by outcome. The first is the baseline, and the last the candidate.

    `systems` maps each name to its logs. With `by`, it is one set of logs, split by each run's model or
    agent, the oldest system first. `outcomes` is one file, or a file for each name. `timelines` adds the
    scorecards and timelines of the runs behind each difference. The other options are those of `score`.
    """
    scorer = partial(
        score,
        calibration=calibration,
        config=config,
        timelines=timelines,
        jobs=jobs,
        cache=cache,
        scheduler=scheduler,
        progress=progress,
    )
    named = _named_paths(systems) if by is None else {"": _one_set(systems, by, outcomes)}
    runs, skipped, unmatched = _score_all(named, outcomes, scorer)
    candidate = None
    if by is not None:
        runs, unnamed = _split(runs[""], by)
        candidate, skipped = core_systems(runs)[-1], skipped + unnamed
    comparison = compare_systems(runs, candidate=candidate)
    comparison.notes += _doubts(comparison, outcomes)
    comparison.scorecards = named_runs(comparison, runs) if timelines else UNSET
    comparison.skipped, comparison.unmatched_outcomes = skipped, unmatched
    return comparison


def _score_all(
    named: Mapping[str, list[PathLike]], outcomes: Outcomes, scorer: Callable[[list[PathLike]], Scores]
) -> tuple[dict[str, list[Scorecard]], list[Skipped], list[str]]:
    """The runs by system, what was skipped, and the outcomes that match no run."""
    tables = _outcome_tables(outcomes, named)
    runs, skipped = {}, []
    for name, paths in named.items():
        scores = _scored(name, paths, scorer)
        runs[name] = [joined(run, tables.get(name)) for run in scores.runs]
        skipped += scores.skipped
    return runs, skipped, [row for table in dict.fromkeys(tables.values()) for row in table.unmatched()]


def _doubts(comparison: Comparison, outcomes: Outcomes) -> Iterator[str]:
    shared_file = outcomes is not None and not isinstance(outcomes, Mapping)
    if (
        shared_file
        and comparison.paired
        and comparison.contrasts[0].differences["pass_rate"].interval == (0, 0)
    ):
        yield (
            "Each task has the same outcome in both systems. If the file lists tasks rather than runs, "
            "give one for each system: --outcomes NAME=FILE."
        )


def _named_paths(systems: Mapping[str, Paths] | Paths) -> dict[str, list[PathLike]]:
    if not isinstance(systems, Mapping) or len(systems) < 2:
        raise WakelineError(
            "Name at least two systems, as in before=PATH after=PATH, or split one set with --by model."
        )
    return {name: as_list(paths) for name, paths in systems.items()}


def _one_set(paths: Mapping[str, Paths] | Paths, by: str, outcomes: Outcomes) -> list[PathLike]:
    if by not in _GROUPINGS:
        raise WakelineError(f"Cannot split by '{by}'. {suggest(by, _GROUPINGS)}")
    if isinstance(paths, Mapping) or isinstance(outcomes, Mapping):
        raise WakelineError(f"--by {by} names the systems itself. Give paths without NAME=, or leave it out.")
    return as_list(paths)


def _outcome_tables(outcomes: Outcomes, systems: Collection[str]) -> dict[str, OutcomeTable]:
    """One file is one table for all systems, so that a row has to match a run of only one."""
    if outcomes is None:
        return {}
    if not isinstance(outcomes, Mapping):
        return dict.fromkeys(systems, OutcomeTable.read(Path(outcomes)))
    for name in outcomes:
        if name not in systems:
            raise WakelineError(f"--outcomes names '{name}', which is no system. {suggest(name, systems)}")
    return {name: OutcomeTable.read(Path(path)) for name, path in outcomes.items()}


def _scored(name: str, paths: list[PathLike], scorer: Callable[[list[PathLike]], Scores]) -> Scores:
    try:
        if not paths or "" in paths:
            raise WakelineError("A path is missing. Give a log, or a folder of logs.")
        return scorer(paths)
    except WakelineError as error:
        raise WakelineError(f"{name}: {error}" if name else str(error)) from error


def _split(runs: list[Scorecard], by: str) -> tuple[dict[str, list[Scorecard]], list[Skipped]]:
    groups = defaultdict(list)
    for run in runs:
        groups[excerpt(getattr(run, by) or "")].append(run)
    unnamed = [Skipped(run.path, f"a run's log names no {by}") for run in groups.pop("", [])]
    if len(groups) < 2:
        found = f"only the {by} '{next(iter(groups))}'" if groups else f"no {by}"
        raise WakelineError(f"These logs name {found}. Name the systems yourself: before=PATH after=PATH.")
    core = core_systems(groups)
    order = sorted(groups, key=lambda name: (name not in core, _start(groups[name]), name))
    return {name: groups[name] for name in order}, unnamed


def _start(runs: list[Scorecard]) -> str:
    return min((run.started for run in runs if run.started), default="")
