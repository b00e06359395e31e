"""Runs that wait in a temporary file until it is known which of them are copies."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from msgspec import Struct

from wakeline.core.skipped import Skipped
from wakeline.process.loading import Identity, duplicates, graded_captures, identify, load, plan
from wakeline.process.loading.planning import Input
from wakeline.process.trajectory import Outcome, Trajectory


class Waiting(Struct):
    """What names a run, and where the rest of it lies."""

    id: str
    path: str
    task: str | None
    outcome: Outcome | None
    offset: int


class Spool:
    """Each run of the inputs once, in order. `file` is empty, and no other program can open it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.waiting: list[Waiting] = []
        self.skipped: list[Skipped] = []
        self.inputs: set[str] = set()  # the real path of each file that was read
        self._file = file

    def fill(
        self, paths: Iterable[Input], prepare: Callable[[Trajectory], Trajectory], *, whole_text: bool
    ) -> None:
        identities: list[Identity] = []
        for job in plan(paths):
            if isinstance(job, Skipped):
                self.skipped.append(job)
                continue
            loaded = load(job, whole_text=whole_text)
            for run in loaded.runs:
                identities.append(identify(run, named=job.named))
                self.waiting.append(Waiting(run.id, run.path, run.task, run.outcome, self._file.tell()))
                pickle.dump(prepare(run), self._file)
            self.skipped += loaded.skipped
            self.inputs.update(os.path.realpath(str(path)) for path in job.files())
        for position, graded in graded_captures(identities).items():
            kept = self.waiting[position]
            kept.task, kept.outcome = kept.task or graded.task, graded.outcome
        dropped = duplicates(identities)
        self.skipped += (Skipped(self.waiting[position].path, reason) for position, reason in dropped.items())
        self.waiting = [entry for position, entry in enumerate(self.waiting) if position not in dropped]

    def runs(self) -> Iterator[Trajectory]:
        for entry in self.waiting:
            self._file.seek(entry.offset)
            run: Trajectory = pickle.load(self._file)
            run.task, run.outcome = run.task or entry.task, entry.outcome
            yield run
