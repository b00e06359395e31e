"""Opening an SQLite database without changing it, or the folder that it is in."""

import io
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wakeline.formats.compression import decompressed
from wakeline.formats.limits import MIB
from wakeline.formats.locations import is_remote
from wakeline.formats.losses import Losses

_MAGIC = b"SQLite format 3\0"
_WRITE_AHEAD = b"\x02"


@contextmanager
def read_only(content: Path | bytes) -> Iterator[sqlite3.Connection]:
    """One consistent view, with what a live writer has in its write-ahead log.

    A database that is remote, compressed or piped is read from a temporary copy.
    """
    with ExitStack() as stack:
        uri = None if isinstance(content, bytes) or is_remote(content) else _in_place(content)
        if uri is None:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="wakeline-")))
            uri = _copy(content, folder / "copy.db").as_uri()
        connection = stack.enter_context(closing(sqlite3.connect(uri, uri=True, timeout=10)))
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        yield connection


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _in_place(path: Path) -> str | None:
    path = path.resolve()
    with path.open("rb") as stream:
        header = stream.read(19)
    if not header.startswith(_MAGIC):
        return None
    # Even a read-only connection creates the log and its index where they are missing.
    if header.endswith(_WRITE_AHEAD) and not _beside(path, "-wal").exists():
        return f"{path.as_uri()}?immutable=1"
    if header.endswith(_WRITE_AHEAD) and not _beside(path, "-shm").exists():
        return None
    return f"{path.as_uri()}?mode=ro"


def _copy(content: Path | bytes, target: Path) -> Path:
    with (
        io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream,
        target.open("wb") as copy,
    ):
        copy.writelines(decompressed(stream, Losses(), MIB))
    if not isinstance(content, bytes) and (log := _beside(content, "-wal")).is_file():
        with log.open("rb") as log_stream, _beside(target, "-wal").open("wb") as copy:
            shutil.copyfileobj(log_stream, copy)
    return target
