"""From the paths that a user gave to jobs."""

import atexit
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from wakeline.core.errors import WakelineError, describe
from wakeline.core.executor import Executor
from wakeline.core.skipped import NOT_THERE, Skipped
from wakeline.formats.limits import DECOMPRESSED_BYTES, MIB, mebibytes
from wakeline.formats.locations import is_remote, to_path
from wakeline.process.loading.families import Families
from wakeline.process.loading.job import STANDARD_INPUT, Job
from wakeline.process.loading.spreading import Spread
from wakeline.process.loading.walking import Entry, listed, listing, walk

Input = str | os.PathLike[str] | Job | Skipped
_PIPED_IN_MEMORY = 32 * MIB


def plan(paths: Iterable[Input], executor: Executor | None = None) -> Iterator[Job | Skipped]:
    """A job for each log, in a fixed order. The first lines of each file are read, to find its relatives.

    A path that is missing is skipped with that reason, so that it never stops the others. With an
    `executor`, its workers list remote folders and read those lines.
    """
    inputs = _Inputs(paths)
    spread = Spread(executor, waits=bool(inputs.remote_folders))
    inputs.listings = dict(
        zip(inputs.remote_folders, spread.map(listing, inputs.remote_folders), strict=True)
    )
    families = Families(lambda: (entry for entry in inputs.entries() if isinstance(entry, Entry)), spread)
    for entry in inputs.entries():
        if not isinstance(entry, Entry):
            yield entry
        elif job := families.job(entry):
            yield job


class _Inputs:
    """The arguments, each once, however they are spelled and whichever folders contain them."""

    def __init__(self, paths: Iterable[Input]) -> None:
        self._given: list[Job | Skipped | tuple[Path, Path, bool]] = []
        self._real: set[Path] = set()
        for given in paths:
            if isinstance(given, Job | Skipped):
                self._given.append(given)
            else:
                self._add(to_path(given))
        self.remote_folders = [
            given[0] for given in self._given if isinstance(given, tuple) and given[2] and is_remote(given[0])
        ]
        self.listings: dict[Path, bytes] = {}
        # An argument inside a folder argument is read under its own name, and not again with the folder.
        self._within: dict[Path, list[Path]] = {}
        for real in self._real:
            for folder in self._real.intersection(real.parents):
                self._within.setdefault(folder, []).append(real)

    def _add(self, path: Path) -> None:
        try:
            real = path if is_remote(path) or str(path) == STANDARD_INPUT else Path(os.path.realpath(path))
            if real not in self._real:
                self._real.add(real)
                self._given.append(_classified(path, real))
        except OSError as error:
            self._given.append(Skipped(str(path), describe(error)))
        except Exception as error:
            if not is_remote(path):
                raise
            # Each fsspec back end has errors of its own, as for missing credentials.
            raise WakelineError(f"Cannot reach {path}: {error}") from error

    def entries(self) -> Iterator[Entry | Job | Skipped]:
        for given in self._given:
            if isinstance(given, tuple):
                path, real, is_folder = given
                yield from self._under(path, real) if is_folder else [Entry(path, named=True)]
            else:
                yield given

    def _under(self, folder: Path, real: Path) -> Iterator[Entry | Skipped]:
        inner = {folder / other.relative_to(real) for other in self._within.get(real, [])}
        packed = self.listings.get(folder)
        for entry in walk(folder, named=True) if packed is None else listed(folder, packed, named=True):
            if not (inner and isinstance(entry, Entry)) or inner.isdisjoint(
                [entry.path, *entry.path.parents]
            ):
                yield entry


def _classified(path: Path, real: Path) -> Job | Skipped | tuple[Path, Path, bool]:
    if str(path) == STANDARD_INPUT:
        if sys.stdin is None:
            return Skipped(STANDARD_INPUT, "standard input is closed")
        return Job(path, named=True, piped=_saved(sys.stdin.buffer))
    if path.is_dir() or path.is_file():
        return path, real, path.is_dir()
    if not path.exists():
        return Skipped(str(path), NOT_THERE)
    with path.open("rb") as pipe:  # such as <(zcat log.gz), which can be read only once
        return Job(path, named=True, piped=_saved(pipe))


def _saved(pipe: IO[bytes]) -> bytes | Path:
    start = pipe.read(_PIPED_IN_MEMORY)
    if len(start) < _PIPED_IN_MEMORY:
        return start
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile(prefix="wakeline-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        while start:
            copy.write(start)
            if copy.tell() > DECOMPRESSED_BYTES:
                raise OSError(f"more than the limit of {mebibytes(DECOMPRESSED_BYTES)} from a pipe")
            start = pipe.read(_PIPED_IN_MEMORY)
    return Path(copy.name)
