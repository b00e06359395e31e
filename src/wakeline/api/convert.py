"""Logs of any format, written out again in Wakeline's own or as ATIF."""

import os
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from msgspec import Struct

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike, refuse_overwriting, replacing
from wakeline.core.skipped import Skipped, first_reasons
from wakeline.formats.locations import to_path
from wakeline.process.export.redaction import clipped, redacted
from wakeline.process.export.spool import Spool
from wakeline.process.export.writing import WRITERS, file_names, write_document, write_lines, write_list
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.trajectory import Trajectory


class Converted(Struct, kw_only=True):
    """What `convert` wrote, and what it left out."""

    runs: int
    files: list[str]
    content: bytes  # the runs, where neither an output nor a stream was given
    skipped: list[Skipped]


def convert(
    paths: Iterable[PathLike],
    *,
    to: str = "wakeline",
    output: PathLike | None = None,
    stream: BinaryIO | None = None,
    redact: bool = True,
    outcomes: PathLike | None = None,
) -> Converted:
    """Convert the runs in `paths`. An `output` with no ending is a folder, and gets a file for each run."""
    format, content = _format(to), BytesIO()
    table = None if outcomes is None else OutcomeTable.read(to_path(outcomes))

    def prepare(run: Trajectory) -> Trajectory:
        # Our own format keeps long text as scoring sees it. Masks come first: a secret may span the cut.
        return run if not redact else redacted(run) if format == "atif" else clipped(redacted(run))

    with TemporaryFile() as file:
        spool, files = Spool(file), []
        spool.fill(paths, prepare, whole_text=redact or format == "atif")
        if not spool.waiting:
            found = first_reasons(spool.skipped)
            raise WakelineError(f"Found no run to convert. Give agent logs, or folders of them.{found}")
        if table is not None:
            _join(spool, table, str(outcomes))
        if output is None:
            _write(spool, format, stream or content, as_lines=len(spool.waiting) > 1)
        else:
            spool.inputs.update([os.path.realpath(outcomes)] if outcomes else [])
            files = _write_files(spool, format, output)
    return Converted(runs=len(spool.waiting), files=files, content=content.getvalue(), skipped=spool.skipped)


def _format(asked: str) -> str:
    name = "wakeline" if asked.lower() == "json" else asked.lower()
    if name not in WRITERS:
        raise WakelineError(f"Cannot convert to '{asked}'. {suggest(name, WRITERS)}")
    return name


def _join(spool: Spool, table: OutcomeTable, file: str) -> None:
    for run in spool.waiting:
        if entry := table.apply(run.id, run.task, run.path):
            run.task = run.task or entry.task or None
            run.outcome = entry.outcome or run.outcome
    spool.skipped += (Skipped(file, f"the outcome of {name} matches no run") for name in table.unmatched())


def _write(spool: Spool, format: str, stream: BinaryIO, *, as_lines: bool) -> None:
    if as_lines:
        write_lines(spool.runs(), format, stream)
    elif len(spool.waiting) > 1:
        write_list(spool.runs(), format, stream)
    else:
        write_document(next(spool.runs()), format, stream)


def _write_files(spool: Spool, format: str, output: PathLike) -> list[str]:
    target, count = Path(output), len(spool.waiting)
    if target.is_dir() or os.fspath(output).endswith(("/", os.sep)) or not (target.suffix or target.exists()):
        return _write_folder(spool, format, target)
    if target.suffix in (".gz", ".zst"):
        raise WakelineError(f"{target} would not be compressed. Write a .jsonl file, and compress that.")
    if format == "atif" and count > 1 and target.suffix != ".jsonl":
        raise WakelineError(
            f"An ATIF file holds one run, and the input has {count:,}. Give -o a folder or a .jsonl file."
        )
    _refuse_inputs([target], spool)
    with replacing(target) as stream:
        _write(spool, format, stream, as_lines=target.suffix == ".jsonl")
    return [str(target)]


def _refuse_inputs(files: list[Path], spool: Spool) -> None:
    for path in files:
        refuse_overwriting(path, ())
        if os.path.realpath(path) in spool.inputs:
            raise WakelineError(f"{path} is one of the inputs. Give -o another place.")


def _write_folder(spool: Spool, format: str, folder: Path) -> list[str]:
    files = [folder / name for name in file_names(run.id for run in spool.waiting)]
    _refuse_inputs(files, spool)
    for path, run in zip(files, spool.runs(), strict=True):
        with replacing(path) as stream:
            write_document(run, format, stream)
    return list(map(str, files))
