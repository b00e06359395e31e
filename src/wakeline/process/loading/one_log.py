"""Reading one file or folder by itself, with every failure turned into a reason."""

import os
from collections.abc import Iterator

from wakeline.core.errors import WakelineError, describe
from wakeline.core.masking import encodable, harmless
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted
from wakeline.process.loading.diagnosis import why_unread
from wakeline.process.loading.history import has_work
from wakeline.process.loading.job import Job
from wakeline.process.outcomes.beside import attach_outcome
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.kinship import is_harness_helper
from wakeline.process.readers.reader import NoRunError, Reader
from wakeline.process.trajectory import Trajectory


def read_log(job: Job, skipped: list[Skipped], *, whole_text: bool) -> Iterator[Trajectory]:
    source = job.source(whole_text=whole_text)
    found, reason = False, None
    try:
        reader = job.reader(source)
        if reader is None:
            reason = why_unread(source, named=job.named)
        for run in _runs(job, reader, source) if reader else ():
            run.notes.extend(() if found else source.losses.notes())
            found = True
            yield _fit_to_show(run)
    except Exception as error:
        reason = reason_for(error)
    skipped.extend(_account(source, reason, found=found))


def reason_for(error: Exception) -> str:
    """One odd file, or a fault in one reader, must not stop the others."""
    if isinstance(error, OSError):
        return describe(error)
    if isinstance(error, WakelineError):
        return str(error)
    if os.environ.get("WAKELINE_DEBUG"):
        raise error
    return f"could not be read ({type(error).__name__}: {str(error)[:200]})"


def _runs(job: Job, reader: Reader, source: Source) -> Iterator[Trajectory]:
    found, empty = False, 0
    for run in reader.read(source):
        _complete(run, job, source)
        # An attempt at a benchmark's task counts in its pass rate even if it died before the first reply.
        if has_work(run.main.events) or run.task is not None:
            found = True
            yield run
        else:
            empty += 1
    if not found:
        raise NoRunError("no model turn")
    if empty:
        source.losses.add(f"left out {counted(empty, 'session')} with no model turn")


def _complete(run: Trajectory, job: Job, source: Source) -> None:
    if is_harness_helper(run) and not job.named:
        raise NoRunError("a warm-up or summary that the harness ran for itself, not a delegated task")
    if job.piped is None:
        attach_outcome(run, job.path)
    if not job.folder_reader:
        run.parts = [encodable(str(path)) for path in source.opened]


def _fit_to_show(run: Trajectory) -> Trajectory:
    """What names a run goes into every output whole, and not as an excerpt."""
    run.path, run.id, run.format = encodable(run.path), harmless(encodable(run.id)), harmless(run.format)
    run.agent, run.model, run.task, run.subagent_of = (
        name and harmless(name) for name in (run.agent, run.model, run.task, run.subagent_of)
    )
    run.notes = list(map(harmless, run.notes))
    return run


def _account(source: Source, reason: str | None, *, found: bool) -> list[Skipped]:
    notes = [*filter(None, [reason]), *source.losses.notes()]
    if not notes or (reason is None and not found):
        return []
    return [Skipped(str(source.path), ("read in part: " if found else "") + "; ".join(notes))]
