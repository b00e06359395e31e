"""What every command on agent logs starts with: finding, scoring and pricing the runs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from wakeline.core.errors import NoRunsError, WakelineError
from wakeline.core.files import PathLike
from wakeline.core.prices import CostSettings, PriceList
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list, load_settings
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.batch.journal import journal_for
from wakeline.process.batch.scorer import Planned, Scored, Scorer
from wakeline.process.batch.tally import Tally
from wakeline.process.calibration import load_calibration
from wakeline.process.costing import PricedRun, priced
from wakeline.process.loading import Job, Selection, discover, plan, select
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.scorecard import Scorecard
from wakeline.process.settings import ScoreSettings
from wakeline.process.spending import RunRecord

Paths = PathLike | Iterable[PathLike]


class Collected(Struct):
    """The runs that count, and what was left out."""

    runs: list[PricedRun]
    skipped: list[Skipped] = field(default_factory=list)
    unmatched_outcomes: list[str] = field(default_factory=list)


class History(Struct):
    """The numbers of the selected runs, with what their logs no longer hold."""

    live: list[RunRecord]
    gone: list[RunRecord] = field(default_factory=list)  # runs with no log left
    faults: list[str] = field(default_factory=list)

    @property
    def records(self) -> list[RunRecord]:
        return [*self.gone, *self.live]

    def notes(self) -> list[str]:
        note = f"`cost` and trends include {self._gone()}. `wakeline forget` drops them."
        return [note] if self.gone else self.faults

    def left_out(self) -> list[str]:
        """For a result that takes the logs themselves."""
        note = f"This leaves out {self._gone()}. `wakeline score --by week` includes them."
        return [note] if self.gone else []

    def _gone(self) -> str:
        return f"{counted(len(self.gone), 'run')} whose logs are gone"


class Logs(Struct, frozen=True, kw_only=True):
    """Which logs to score, and how. Without `paths` they are the user's own."""

    paths: Paths | None
    settings: ScoreSettings
    selection: Selection = field(default_factory=Selection)
    config: PathLike | None = None
    outcomes: PathLike | None = None
    timelines: bool = False
    copies: bool = True  # whether a named file is scored even if another input holds its run
    cache: bool = True
    dispatch: Dispatch = field(default_factory=Dispatch)

    def collect(self, progress: Progress = no_progress, *, only: str = "") -> Collected:
        """`only` is the path of a run that was seen before, and spares the other logs."""
        outcomes, price_list = self._outcome_table(), self._price_list()
        planned = list(self._plan())
        wanted = [job for job in planned if only and isinstance(job, Job) and only.startswith(str(job.path))]

        def look_up_prices(scored: Scored) -> None:
            """A model's first price is slow to find, and the workers need not be idle for that."""
            for model in scored.models:
                price_list.prices(model)

        tally = Tally(
            self.dispatch.score(self._scorer(), wanted or planned, progress, look_up_prices), outcomes
        )
        runs = [priced(card, price_list) for card in tally.runs()]
        return Collected(runs, tally.skipped(), tally.unmatched_outcomes())

    @contextmanager
    def stream(
        self, output: Path | None, progress: Progress
    ) -> Iterator[tuple[Iterator[Scorecard], Tally, int]]:
        """In flat memory. Also gives the number of logs that an interrupted job for `output` had done."""
        outcomes, price_list = self._outcome_table(), self._price_list()
        scorer, planned = self._scorer(), self._plan()
        with journal_for(output) as journal:
            resumed = self.dispatch.score_into(journal, scorer, planned, progress)
            tally = Tally(journal, outcomes)
            yield (priced(card, price_list).card for card in tally.runs()), tally, resumed

    def with_history(self, progress: Progress, *, needs_logs: bool = True) -> tuple[Collected, History]:
        """Collects the runs, and remembers the user's own. Unless it `needs_logs`, the history is enough."""
        try:
            collected = self.collect(progress)
        except NoRunsError as error:
            history = self._history([])
            if needs_logs or not history.gone:
                raise NoRunsError("\n  ".join([str(error), *history.left_out()])) from error
            return Collected([]), history
        return collected, self._history(collected.runs)

    def _history(self, runs: list[PricedRun]) -> History:
        live = list(map(RunRecord.of, runs))
        if self.paths is not None or not load_settings("cost", CostSettings, self.config).history:
            return History(live)
        from wakeline.process.archive import remember

        try:
            live, others = remember(live, are_all=not self.selection)
        except WakelineError as error:
            return History(live, faults=[str(error)])
        return History(live, self.selection.remembered(others))

    def _price_list(self) -> PriceList:
        return PriceList(load_settings("cost", CostSettings, self.config).prices, cache=self.cache)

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
            return plan(discover(self.selection))
        paths = as_list(self.paths)
        planned = iter(select(paths, self.selection)) if self.selection else plan(paths)
        names_files = len(paths) > 1 and any(map(os.path.isfile, paths))
        return _named_together(list(planned), copies=self.copies) if names_files else planned


def _named_together(planned: list[Planned], *, copies: bool) -> Iterator[Planned]:
    """As in a folder, a subagent counts with its parent. Without `copies`, a copy does not count either."""
    joined = {path for job in planned if isinstance(job, Job) for path in job.subagents}
    for job in planned:
        if not isinstance(job, Job):
            yield job
        elif job.path not in joined:
            yield job if copies else replace(job, named=False)
