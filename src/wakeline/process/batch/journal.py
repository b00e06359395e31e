"""The results of a long job on disk: they stay out of memory, and an interrupted job goes on from them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from struct import Struct
from typing import IO

import msgspec
from xxhash import xxh3_64_intdigest

from wakeline.core.cache import code_version
from wakeline.core.errors import WakelineError, describe
from wakeline.process.batch.scorer import Planned, Scored

_FRAME = Struct("<QQ")  # a record's length and checksum
_decode = msgspec.msgpack.Decoder(tuple[str, Scored]).decode


class Journal:
    """Records in the order of the plan, each under the stamp that its job had before it was read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def still_to_do(
        self, planned: Iterable[Planned], stamp: Callable[[Planned], str]
    ) -> tuple[int, Iterator[Planned]]:
        """Keep the records that still hold. Gives their number, and the rest of the plan."""
        remaining, kept, end = iter(planned), 0, 0
        for recorded, _ in self._records():
            if (job := next(remaining, None)) is None:
                break
            if recorded != code_version() + stamp(job):
                remaining = chain([job], remaining)
                break
            kept, end = kept + 1, self._file.tell()
        self._file.seek(end)
        self._file.truncate()
        return kept, remaining

    def append(self, stamp: str, scored: Scored) -> None:
        record = msgspec.msgpack.encode((code_version() + stamp, scored))
        self._file.write(_FRAME.pack(len(record), xxh3_64_intdigest(record)) + record)
        self._file.flush()

    def __iter__(self) -> Iterator[Scored]:
        return (scored for _, scored in self._records())

    def _records(self) -> Iterator[tuple[str, Scored]]:
        """Up to the first that is cut off, damaged or of another release."""
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while len(frame := self._file.read(_FRAME.size)) == _FRAME.size:
            length, checksum = _FRAME.unpack(frame)
            record = self._file.read(min(length, size))
            if xxh3_64_intdigest(record) != checksum:
                return
            try:
                yield _decode(record)
            except msgspec.DecodeError:
                return


@contextmanager
def journal_for(output: Path | None) -> Iterator[Journal]:
    """Beside `output`, until the block ends well. Without a file to write, there is nothing to resume."""
    if output is None or (output.exists() and not output.is_file()):
        from tempfile import TemporaryFile

        with TemporaryFile() as scratch:
            yield Journal(scratch)
        return
    path = output.with_name(f".{output.name}.journal")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            _lock(file, output)
            journal = Journal(file)
            try:
                yield journal
            except WakelineError:
                if not any(scored.identities for scored in journal):
                    path.unlink()
                raise
        path.unlink(missing_ok=True)
    except OSError as error:
        raise WakelineError(f"Cannot write {output}: {describe(error)}.") from error


def _lock(file: IO[bytes], output: Path) -> None:
    """A lock that workers do not inherit, so that those of a killed job cannot hold it."""
    if hasattr(os, "lockf"):
        try:
            file.seek(0)
            os.lockf(file.fileno(), os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError) as error:
            raise WakelineError(
                f"Another Wakeline is writing {output}. Wait, or choose another file."
            ) from error
