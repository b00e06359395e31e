"""Logs of any format, written out again in Wakeline's own or as ATIF."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike, write_atomically
from wakeline.core.masking import encodable
from wakeline.core.skipped import Skipped, first_reasons
from wakeline.formats.locations import to_path
from wakeline.process.export.redaction import redacted
from wakeline.process.export.writing import WRITERS, as_document, as_lines, file_names
from wakeline.process.loading import read_runs
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.trajectory import Trajectory


class Converted(Struct, kw_only=True):
    runs: int
    files: list[str]
    content: bytes  # what to print, where no output was named
    skipped: list[Skipped]


def convert(
    paths: Iterable[PathLike],
    *,
    to: str = "wakeline",
    output: PathLike | None = None,
    redact: bool = False,
    outcomes: PathLike | None = None,
) -> Converted:
    """Convert the runs in `paths`. An `output` with no ending is a folder, and gets a file for each run."""
    format = _format(to)
    table = None if outcomes is None else OutcomeTable.read(to_path(outcomes))
    # Our own format keeps long text as scoring sees it, unless a secret might lie across the cut.
    loaded = read_runs(paths, whole_text=redact or format == "atif")
    runs, skipped = list(loaded.runs), loaded.skipped
    if not runs:
        found = first_reasons(skipped)
        raise WakelineError(f"Found no run to convert. Give agent logs, or folders that hold them.{found}")
    if table is not None:
        skipped += _join(runs, table, str(outcomes))
    inputs = {os.path.realpath(run.path) for run in runs}
    inputs |= set() if outcomes is None else {os.path.realpath(outcomes)}
    runs = list(map(redacted, runs)) if redact else runs
    if output is None:
        content = as_lines(runs, format) if runs[1:] else as_document(runs, format)
        return Converted(runs=len(runs), files=[], content=content, skipped=skipped)
    files = _write(dict(_destinations(runs, format, output)), format, inputs)
    return Converted(runs=len(runs), files=files, content=b"", skipped=skipped)


def _format(asked: str) -> str:
    name = "wakeline" if asked.lower() == "json" else asked.lower()
    if name not in WRITERS:
        raise WakelineError(f"Cannot convert to '{asked}'. {suggest(name, WRITERS)}")
    return name


def _join(runs: list[Trajectory], table: OutcomeTable, file: str) -> list[Skipped]:
    for run in runs:
        if entry := table.apply(run.id, run.task, run.path):
            run.task = run.task or entry.task or None
            run.outcome = entry.outcome or run.outcome
    return [Skipped(file, f"the outcome of {name} matches no run") for name in table.unmatched()]


def _destinations(
    runs: list[Trajectory], format: str, output: PathLike
) -> Iterator[tuple[Path, list[Trajectory]]]:
    target = Path(output)
    if target.is_dir() or os.fspath(output).endswith(("/", os.sep)) or not (target.suffix or target.exists()):
        yield from ((target / name, [run]) for name, run in zip(file_names(runs), runs, strict=True))
    elif target.suffix in (".gz", ".zst"):
        raise WakelineError(
            f"{target} would not be compressed. Write a .json or .jsonl file, then compress it."
        )
    elif format == "atif" and runs[1:] and target.suffix != ".jsonl":
        raise WakelineError(
            f"An ATIF file holds one run, and the input has {len(runs):,}. Give -o a folder or a .jsonl file."
        )
    else:
        yield target, runs


def _write(files: dict[Path, list[Trajectory]], format: str, inputs: set[str]) -> list[str]:
    for path in files:
        if encodable(os.path.realpath(path)) in inputs:
            raise WakelineError(f"{path} is one of the inputs. Give -o another place.")
    for path, runs in files.items():
        write_atomically(path, (as_lines if path.suffix == ".jsonl" else as_document)(runs, format))
    return list(map(str, files))
