"""What recurs across a project's runs."""

from datetime import date

from msgspec import Struct

from wakeline.api.logs import Logs, Paths
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.core.skipped import Skipped
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.habits.grouping import Habit, find_habits
from wakeline.process.loading import Selection
from wakeline.process.settings import score_settings
from wakeline.process.spending import cost_notes


class Habits(Struct, kw_only=True, tag_field="schema", tag="wakeline.habits/1"):
    """The result of `habits`."""

    habits: list[Habit]  # the costliest first
    runs: int
    notes: list[str]
    skipped: list[Skipped]


def habits(
    paths: Paths | None = None,
    *,
    since: str | date | None = None,
    until: str | date | None = None,
    project: str | None = None,
    last: int | None = None,
    config: PathLike | None = None,
    jobs: int | None = 1,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Habits:
    """What goes wrong in three or more runs of a project, with fixes. The options are those of `score`."""
    selection, settings = (
        Selection(since=since, until=until, project=project, last=last),
        score_settings(config, None),
    )
    logs = Logs(
        paths=paths,
        selection=selection,
        settings=settings,
        config=config,
        copies=False,
        cache=cache,
        dispatch=Dispatch(jobs=jobs),
    )
    collected, _ = logs.with_history(progress)
    runs = collected.runs
    return Habits(habits=find_habits(runs), runs=len(runs), notes=cost_notes(runs), skipped=collected.skipped)
