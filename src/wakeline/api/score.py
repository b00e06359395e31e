"""Scoring agent logs."""

from datetime import date
from typing import get_args

from wakeline.api.logs import History, Logs, Paths
from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.habits.grouping import find_habits
from wakeline.process.loading import Selection, time_zone
from wakeline.process.settings import score_settings
from wakeline.process.spending import (
    Period,
    RunRecord,
    cost_notes,
    cost_row,
    fitting_period,
    total_of,
    trend,
)
from wakeline.process.summary import Scores, select_runs


def score(
    paths: Paths | None = None,
    *,
    since: str | date | None = None,
    until: str | date | None = None,
    project: str | None = None,
    last: int | None = None,
    by: Period | None = None,
    timezone: str | None = None,
    outcomes: PathLike | None = None,
    calibration: PathLike | None = None,
    config: PathLike | None = None,
    timelines: bool = False,
    jobs: int | None = 1,
    cache: bool = True,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Scores:
    """Score the runs in `paths`: files, folders or fsspec URLs. Without paths, score the user's own logs.

    `since`, `until`, `project` and `last` narrow the runs. `by` is the period of the trend. Days, in both,
    are those of `timezone`, or else local. `timelines` adds each run's calls to its scorecard. `jobs=None`
    uses every core. Raises WakelineError if there is no run; with `by`, one whose log is gone will do.
    """
    logs = Logs(
        paths=paths,
        selection=Selection(since=since, until=until, project=project, last=last, timezone=timezone),
        settings=score_settings(config, calibration),
        config=config,
        outcomes=outcomes,
        timelines=timelines,
        cache=cache,
        dispatch=Dispatch(jobs=jobs, scheduler=scheduler),
    )
    return scores_of(logs, progress, by=by)


def scores_of(logs: Logs, progress: Progress, *, by: Period | None, run: str | None = None) -> Scores:
    """`run` keeps only the runs with that text in their id, task or path."""
    if by not in (None, *get_args(Period)):
        raise WakelineError(f"Cannot show a trend by '{by}'. {suggest(str(by), get_args(Period))}")
    if run is None:
        is_gated = logs.settings.fail_under is not None or bool(logs.settings.fail_on)
        collected, history = logs.with_history(progress, needs_logs=by is None or is_gated)
        runs = collected.runs
    else:
        collected = logs.collect(progress)
        runs = select_runs(collected.runs, run)
        history = History(list(map(RunRecord.of, runs)))
    records = history.records
    period = by or fitting_period(records)
    return Scores(
        runs=[one.card for one in runs],
        skipped=collected.skipped,
        unmatched_outcomes=collected.unmatched_outcomes,
        total=cost_row("total", len(runs), [bill for one in runs for bill in one.bills]),
        habits=find_habits(runs),
        by=period,
        trend=trend(records, period, time_zone(logs.selection.timezone)),
        trend_total=total_of(records),
        notes=[*cost_notes(runs), *history.notes()],
    )
