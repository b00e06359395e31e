"""Comparing the runs of two or more systems."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Literal

from msgspec import UNSET
from msgspec.structs import replace

from wakeline.api.logs import Collected, History, Logs, Paths
from wakeline.core.errors import NoRunsError, WakelineError, suggest
from wakeline.core.files import PathLike
from wakeline.core.masking import excerpt
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list
from wakeline.core.skipped import Skipped
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.batch.tally import joined
from wakeline.process.comparison.ground import core_systems
from wakeline.process.comparison.result import Comparison
from wakeline.process.comparison.systems import compare_systems, named_runs
from wakeline.process.costing import PricedRun
from wakeline.process.habits.grouping import habit_changes
from wakeline.process.loading import Selection, moment
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.settings import score_settings

Outcomes = PathLike | Mapping[str, PathLike] | None
_GROUPINGS = ("model", "agent")


def compare(
    systems: Mapping[str, Paths] | Paths | None = None,
    *,
    by: Literal["model", "agent"] | None = None,
    split: str | date | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    project: str | None = None,
    last: int | None = None,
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

    `systems` maps each name to its logs. With `by` or `split` it is one set of logs, by default the user's
    own: `by` splits it by each run's model or agent, the oldest system first, and `split` into the runs
    before a date and those from it on. `outcomes` is one file, or a file for each name. `timelines` adds the
    scorecards and timelines of the runs behind each difference. The other options are those of `score`.
    """
    logs = Logs(
        paths=None,
        selection=Selection(since=since, until=until, project=project, last=last),
        settings=score_settings(config, calibration),
        config=config,
        timelines=timelines,
        cache=cache,
        dispatch=Dispatch(jobs=jobs, scheduler=scheduler),
    )
    named = _named_paths(systems) if by is None and split is None else _one_set(systems, by, split, outcomes)
    groups, skipped, unmatched, history = _score_all(named, outcomes, logs, progress)
    if by or split:
        try:
            groups, unplaced = _split_by(groups[""], by) if by else _split_at(groups[""], split or "")
        except NoRunsError as error:
            raise NoRunsError(" ".join([str(error), *history.left_out()])) from error
        skipped += unplaced
    runs = {name: [run.card for run in own] for name, own in groups.items()}
    comparison = compare_systems(runs, candidate=core_systems(runs)[-1] if by else None)
    comparison.habits = habit_changes(*groups.values()) if split else []
    comparison.notes = [*history.left_out(), *comparison.notes, *_doubts(comparison, outcomes)]
    comparison.scorecards = named_runs(comparison, runs) if timelines else UNSET
    comparison.skipped, comparison.unmatched_outcomes = skipped, unmatched
    return comparison


def _score_all(
    named: Mapping[str, list[PathLike] | None], outcomes: Outcomes, logs: Logs, progress: Progress
) -> tuple[dict[str, list[PricedRun]], list[Skipped], list[str], History]:
    """The runs by system, what was skipped, the outcomes that match no run, and the last set's history."""
    tables = _outcome_tables(outcomes, named)
    runs, skipped, history = {}, [], History([])
    for name, paths in named.items():
        collected, history = _scored(name, paths, logs, progress)
        runs[name] = [replace(run, card=joined(run.card, tables.get(name))) for run in collected.runs]
        skipped += collected.skipped
    unmatched = [row for table in dict.fromkeys(tables.values()) for row in table.unmatched()]
    return runs, skipped, unmatched, history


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


def _named_paths(systems: Mapping[str, Paths] | Paths | None) -> dict[str, list[PathLike] | None]:
    if not isinstance(systems, Mapping) or len(systems) < 2:
        raise WakelineError(
            "Name at least two systems, as in before=PATH after=PATH, or split one set with "
            "--by model or --split DATE."
        )
    return {name: as_list(paths) for name, paths in systems.items()}


def _one_set(
    paths: Mapping[str, Paths] | Paths | None, by: str | None, split: str | date | None, outcomes: Outcomes
) -> dict[str, list[PathLike] | None]:
    if by is not None and split is not None:
        raise WakelineError("Give either --by or --split.")
    if by is not None and by not in _GROUPINGS:
        raise WakelineError(f"Cannot split by '{by}'. {suggest(by, _GROUPINGS)}")
    if isinstance(paths, Mapping) or isinstance(outcomes, Mapping):
        option = f"--by {by}" if by else "--split"
        raise WakelineError(f"{option} names the systems itself. Give paths without NAME=, or leave it out.")
    return {"": None if paths is None else as_list(paths)}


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


def _scored(
    name: str, paths: list[PathLike] | None, logs: Logs, progress: Progress
) -> tuple[Collected, History]:
    try:
        if paths is not None and (not paths or "" in paths):
            raise WakelineError("A path is missing. Give a log, or a folder of logs.")
        return replace(logs, paths=paths).with_history(progress)
    except WakelineError as error:
        raise WakelineError(f"{name}: {error}" if name else str(error)) from error


def _split_by(runs: list[PricedRun], by: str) -> tuple[dict[str, list[PricedRun]], list[Skipped]]:
    groups = defaultdict(list)
    for run in runs:
        groups[excerpt(getattr(run.card, by) or "")].append(run)
    unnamed = [Skipped(run.card.path, f"a run's log names no {by}") for run in groups.pop("", [])]
    if len(groups) < 2:
        found = f"only the {by} '{next(iter(groups))}'" if groups else f"no {by}"
        raise NoRunsError(f"These logs name {found}. Name the systems yourself: before=PATH after=PATH.")
    core = core_systems({name: [run.card for run in own] for name, own in groups.items()})
    order = sorted(groups, key=lambda name: (name not in core, _start(groups[name]), name))
    return {name: groups[name] for name in order}, unnamed


def _split_at(runs: list[PricedRun], split: str | date) -> tuple[dict[str, list[PricedRun]], list[Skipped]]:
    at = moment(split)
    groups: dict[str, list[PricedRun]] = {"before": [], "after": []}
    for run in runs:
        if run.card.started:
            groups["before" if datetime.fromisoformat(run.card.started).timestamp() < at else "after"].append(
                run
            )
    if not all(groups.values()):
        days = sorted(run.card.started[:10] for run in runs if run.card.started)
        span = f"They run from {days[0]} to {days[-1]}." if days else "Their logs hold no times."
        side = "after" if groups["before"] else "before"
        raise NoRunsError(f"No run began {side} {split} in these logs. {span}")
    return groups, [
        Skipped(run.card.path, "a run's log holds no times") for run in runs if not run.card.started
    ]


def _start(runs: list[PricedRun]) -> str:
    return min((run.card.started for run in runs if run.card.started), default="")
