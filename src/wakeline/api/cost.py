"""What agent runs cost."""

from datetime import date
from math import inf

from msgspec.structs import replace

from wakeline.api.logs import Collected, Logs, Paths
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.loading import Selection
from wakeline.process.settings import score_settings
from wakeline.process.spending import (
    Cost,
    Grouping,
    RunRecord,
    cost_notes,
    cost_rows,
    time_zone,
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

    Days are those of `timezone`, or else local, and go by each reply's time. The other options are those of
    `score`. Without paths, runs whose logs are gone count too.
    """
    selection, zone = Selection(since=since, until=until, project=project, last=last), time_zone(timezone)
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
    try:
        collected = logs.collect(progress)
    except WakelineError:
        if not logs.with_history([])[0]:
            raise
        collected = Collected([])
    records, notes = logs.with_history(list(map(RunRecord.of, collected.runs)))
    records = [_within(record, *selection.period()) for record in records]
    rows = cost_rows(records, by, zone)
    titles = {run.card.id: run.card.title for run in collected.runs if by == "run"}
    return Cost(
        by=by,
        rows=[replace(row, title=titles.get(row.key)) for row in rows],
        total=total_of(records),
        unpriced=unpriced(bill for record in records for bill in record.bills),
        notes=[*cost_notes(collected.runs), *notes],
        skipped=collected.skipped,
    )


def _within(record: RunRecord, start: float, end: float) -> RunRecord:
    """A run that reaches past the period counts with its replies inside it."""
    if (start, end) == (-inf, inf):
        return record
    return replace(
        record, bills=[bill for bill in record.bills if bill.time is None or start <= bill.time < end]
    )
