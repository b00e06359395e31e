"""Reading one file or folder by itself, with every failure turned into a reason."""

import os
import re
from collections.abc import Iterator

from wakeline.core.errors import WakelineError, describe
from wakeline.core.masking import encodable, excerpt, harmless
from wakeline.core.skipped import UNREAD, Skipped
from wakeline.core.wording import counted
from wakeline.formats.json_document import OPENING
from wakeline.process.loading.history import has_work
from wakeline.process.loading.job import Job
from wakeline.process.outcomes.beside import attach_outcome, is_sidecar
from wakeline.process.readers import registry
from wakeline.process.readers.base.reader import NoRunError, Reader
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Trajectory, Turn

_KEYS_SHOWN = 5
_LOG_NAME = re.compile(r"\.(?:jsonl|traj)(?:\.gz|\.zst)?$")
_LFS_POINTER = "a Git LFS pointer; fetch the file with `git lfs pull`"
_SIDECAR_NAMES = ("-session.json", "state.json", "grade.json")


def read_log(
    job: Job, skipped: list[Skipped], billed: list[Turn], *, whole_text: bool
) -> Iterator[Trajectory]:
    """The runs in the job's own file. One that holds no run may still add to `billed`."""
    source = job.source(whole_text=whole_text)
    found, reason, reader, failed = False, None, None, False
    try:
        reader = job.reader(source)
        if reader is None:
            reason = _why_unread(source, named=job.named)
        for run in _runs(job, reader, source) if reader else ():
            run.notes.extend(() if found else source.losses.notes())
            found = True
            if _fit_to_show(run).id in (job.sessions or [run.id]):
                yield run
    except Exception as error:
        reason, failed = reason_for(error), not isinstance(error, NoRunError)
        billed.extend(error.billed if isinstance(error, NoRunError) else ())
    is_lost = _is_lost(source, reason, is_known=reader is not None, failed=failed)
    skipped.extend(_account(source, reason, found=found, is_lost=is_lost))


def _is_lost(source: Source, reason: str | None, *, is_known: bool, failed: bool) -> bool:
    """Whether a file that gave no run is a log that may have held one."""
    is_log = is_known or _LOG_NAME.search(source.path.name) is not None
    return is_log and (failed or bool(source.losses) or reason == _LFS_POINTER)


def reason_for(error: Exception) -> str:
    """One odd file, or a fault in one reader, must not stop the others."""
    if isinstance(error, OSError):
        return describe(error)
    if isinstance(error, WakelineError):
        return str(error)
    if os.environ.get("WAKELINE_DEBUG"):
        raise error
    return f"{UNREAD} ({type(error).__name__}: {str(error)[:200]})"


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


def _account(source: Source, reason: str | None, *, found: bool, is_lost: bool) -> list[Skipped]:
    notes = [*filter(None, [reason]), *source.losses.notes()]
    if not notes or (reason is None and not found):
        return []
    opening = "read in part: " if found else f"{UNREAD}: " * (is_lost and not notes[0].startswith(UNREAD))
    return [Skipped(str(source.path), opening + "; ".join(notes))]


def _why_unread(source: Source, *, named: bool) -> str | None:
    """None for a file of outcomes or settings that was only met in a folder."""
    if registry.is_sidecar(source.path) or source.path.name.endswith(_SIDECAR_NAMES) or is_sidecar(source):
        return "holds outcomes, settings or notes, not a run; give the log or its folder" if named else None
    if source.keys:
        keys = [excerpt(key, 30) for key in source.fields]
        shown = ", ".join(keys[:_KEYS_SHOWN]) + (", …" if len(keys) > _KEYS_SHOWN else "")
        return f"JSON, but not an agent log of a known format (its keys: {shown})"
    if not source.head or OPENING.search(source.head):
        next(source.records(object), None)  # for the losses, which say what is wrong with it
    return _by_first_bytes(source.head)


def _by_first_bytes(head: bytes) -> str:
    if not head.strip():
        return "empty"
    if head.startswith((b"PK\x03\x04", b"BZh", b"\xfd7zXZ")) or head[257:262] == b"ustar":
        return "an archive; unpack it first (of compressed files, only gzip and zstd are read)"
    if head.startswith(b"version https://git-lfs"):
        return _LFS_POINTER
    if b"\0" in head:
        return "binary data, not an agent log"
    return "no agent log in its JSON" if OPENING.search(head) else "plain text, not an agent log in JSON"
