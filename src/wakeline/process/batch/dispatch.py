"""Handing a plan to workers, and taking their results in order."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice
from typing import TypeVar

from msgspec import Struct

from wakeline.core.executor import Executor, LocalExecutor, available_cores
from wakeline.core.progress import Progress
from wakeline.core.skipped import Skipped
from wakeline.formats.locations import is_remote
from wakeline.process.batch.journal import Journal
from wakeline.process.batch.scorer import Planned, Scored, Scorer

Result = TypeVar("Result")
# A plan of up to this many jobs is held whole, so that the progress bar has a total.
_LOOK_AHEAD = 5000
_LARGEST_BATCH = 32
_BATCHES_PER_SIZE = 32
_JOBS_PER_WORKER = 3


class Dispatch(Struct, frozen=True, kw_only=True):
    """Where jobs run: in so many local processes, or on a cluster."""

    jobs: int | None = 1
    scheduler: str | None = None

    def score(
        self,
        scorer: Scorer,
        planned: Iterable[Planned],
        progress: Progress,
        arrived: Callable[[Scored], None],
    ) -> list[Scored]:
        """`arrived` sees each fresh result while the workers go on."""
        jobs = list(planned)
        stored = scorer.unchanged(jobs)
        # The largest go first, so that no worker is left alone with one at the end.
        order = sorted((at for at, one in enumerate(stored) if one is None), key=lambda at: -_size(jobs[at]))
        results = self._results(scorer, map(jobs.__getitem__, order), len(jobs) - len(order), progress)
        for at, scored in zip(order, results, strict=True):
            stored[at] = scored
            arrived(scored)
        return list(filter(None, stored))

    def score_into(
        self, journal: Journal, scorer: Scorer, planned: Iterable[Planned], progress: Progress
    ) -> int:
        """Gives the number of jobs that the journal held already."""
        kept, remaining = journal.still_to_do(planned, scorer.stamp)
        for stamp, scored in self._results(partial(_stamped, scorer), remaining, kept, progress):
            journal.append(stamp, scored)
        return kept

    def _results(
        self,
        work: Callable[[list[Planned]], list[Result]],
        planned: Iterator[Planned],
        done: int,
        progress: Progress,
    ) -> Iterator[Result]:
        first = list(islice(planned, _LOOK_AHEAD))
        total = done + len(first) if len(first) < _LOOK_AHEAD else None
        if first:
            Scorer.load_rules()
        for results in self._executor(len(first)).map(work, _batches(chain(first, planned))):
            done += len(results)
            progress(done, total)
            yield from results

    def cluster(self) -> Executor | None:
        if self.scheduler is None:
            return None
        from wakeline.core.cluster import ClusterExecutor

        return ClusterExecutor(self.scheduler)

    def _executor(self, size: int) -> Executor:
        return self.cluster() or LocalExecutor(
            max(1, min(self.jobs or available_cores(), size // _JOBS_PER_WORKER))
        )


def _size(job: Planned) -> int:
    """Remote files are not asked, since each answer may take a request."""
    if isinstance(job, Skipped) or is_remote(job.path):
        return 0
    try:
        return sum(map(os.path.getsize, (job.path, *job.subagents)))
    except OSError:
        return 0


def _stamped(scorer: Scorer, batch: list[Planned]) -> list[tuple[str, Scored]]:
    stamps = list(map(scorer.stamp, batch))
    return list(zip(stamps, scorer(batch), strict=True))


def _batches(planned: Iterator[Planned]) -> Iterator[list[Planned]]:
    """Small at first, so that a few logs spread over all workers; then large, so that many cost little."""
    for number in count():
        batch = list(islice(planned, min(_LARGEST_BATCH, 1 + number // _BATCHES_PER_SIZE)))
        if not batch:
            return
        yield batch
