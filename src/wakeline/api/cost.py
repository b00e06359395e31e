"""What agent runs cost."""

from datetime import date
from math import inf

from msgspec.structs import replace

from wakeline.api.logs import Logs, Paths
from wakeline.core.errors import NoRunsError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.loading import Selection, time_zone
from wakeline.process.settings import score_settings
from wakeline.process.spending import (
    Cost,
    Grouping,
    RunRecord,
    cost_notes,
    cost_rows,
    total_of,
    unpriced,
)


def cost(
    paths: Paths | None = None,
    *,
    by: Grouping = "day",
    timezone: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    project: str | None = None,
    last: int | None = None,
    config: PathLike | None = None,
    jobs: int | None = 1,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Cost:
    """Usage, cost and waste by day, week, month, project, model, agent or run.

    Days go by each reply's time. The other options are those of `score`. Without paths, runs whose
    logs are gone count too.
    """
    selection = Selection(since=since, until=until, project=project, last=last, timezone=timezone)
    settings = score_settings(config, None)
    logs = Logs(
        paths=paths,
        selection=selection,
        settings=settings,
        config=config,
        copies=False,
        cache=cache,
        dispatch=Dispatch(jobs=jobs),
    )
    collected, history = logs.with_history(progress, needs_logs=False)
    period = selection.period()
    history = replace(history, live=_within(history.live, *period), gone=_within(history.gone, *period))
    if not (records := history.records):
        raise NoRunsError(f"No run has a reply for {selection}.")
    rows = cost_rows(records, by, time_zone(timezone))
    titles = {run.card.id: run.card.title for run in collected.runs if by == "run"}
    return Cost(
        by=by,
        rows=[replace(row, title=titles.get(row.key)) for row in rows],
        total=total_of(records),
        unpriced=unpriced(bill for record in records for bill in record.bills),
        notes=[*cost_notes(collected.runs), *history.notes()],
        skipped=collected.skipped,
    )


def _within(records: list[RunRecord], start: float, end: float) -> list[RunRecord]:
    """A run that reaches past the period counts with its replies inside it, and without any not at all."""
    if (start, end) == (-inf, inf):
        return records
    kept = []
    for record in records:
        bills = [bill for bill in record.bills if bill.time is None or start <= bill.time < end]
        if bills or not record.bills:
            kept.append(replace(record, bills=bills, started=record.started and max(record.started, start)))
    return kept
