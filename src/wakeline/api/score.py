"""Scoring agent logs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.batch.journal import journal_for
from wakeline.process.batch.scorer import Planned, Scorer
from wakeline.process.batch.tally import Tally
from wakeline.process.calibration import load_calibration
from wakeline.process.loading import discover, plan
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.scorecard import Scores
from wakeline.process.settings import ScoreSettings, score_settings


def score(
    paths: PathLike | Iterable[PathLike] | None = None,
    *,
    since: str | None = None,
    project: str | None = None,
    last: int | None = None,
    outcomes: PathLike | None = None,
    calibration: PathLike | None = None,
    config: PathLike | None = None,
    timelines: bool = False,
    jobs: int | None = 1,
    cache: bool = True,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Scores:
    """Score the runs in `paths`: files, folders or fsspec URLs.

    Without paths, score the user's own logs, narrowed by `since`, `project` and `last`. `timelines` adds
    each run's calls to its scorecard. `jobs=None` uses every core. Raises WakelineError if there is no run.
    """
    return ScoreRequest(
        paths=None if paths is None else as_list(paths),
        since=since,
        project=project,
        last=last,
        outcomes=outcomes,
        settings=score_settings(config, calibration),
        timelines=timelines,
        cache=cache,
        dispatch=Dispatch(jobs=jobs, scheduler=scheduler),
    ).collect(progress)


class ScoreRequest(Struct, frozen=True, kw_only=True):
    """The arguments of `score`, to be carried out in memory or as a stream."""

    paths: list[PathLike] | None
    since: str | None = None
    project: str | None = None
    last: int | None = None
    outcomes: PathLike | None = None
    settings: ScoreSettings
    timelines: bool = False
    cache: bool
    dispatch: Dispatch

    def collect(self, progress: Progress) -> Scores:
        outcomes = self._outcome_table()
        tally = Tally(self.dispatch.score(self._scorer(), self._plan(), progress), outcomes)
        runs = list(tally.runs())
        return Scores(runs=runs, skipped=tally.skipped(), unmatched_outcomes=tally.unmatched_outcomes())

    @contextmanager
    def stream(self, output: Path | None, progress: Progress) -> Iterator[tuple[Tally, int]]:
        """In flat memory. Also gives the number of logs that an interrupted job for `output` had done."""
        outcomes, scorer, planned = self._outcome_table(), self._scorer(), self._plan()
        with journal_for(output) as journal:
            resumed = self.dispatch.score_into(journal, scorer, planned, progress)
            yield Tally(journal, outcomes), resumed

    def _outcome_table(self) -> OutcomeTable | None:
        return None if self.outcomes is None else OutcomeTable.read(Path(self.outcomes))

    def _scorer(self) -> Scorer:
        return Scorer(
            settings=self.settings,
            calibration=load_calibration(self.settings.calibration),
            timelines=self.timelines,
            cached=self.cache,
            elsewhere=self.dispatch.scheduler is not None,
        )

    def _plan(self) -> Iterator[Planned]:
        if self.paths is None:
            return plan(discover(since=self.since, project=self.project, last=self.last))
        if (self.since, self.project, self.last) != (None, None, None):
            raise WakelineError(
                "--since, --project and --last choose among your own logs. Give them no path."
            )
        return plan(self.paths)
