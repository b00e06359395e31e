"""Going through folders in a fixed order."""

import posixpath
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from wakeline.core.errors import describe
from wakeline.core.skipped import Skipped
from wakeline.formats.locations import is_remote
from wakeline.process.readers.registry import folder_reader, is_sidecar

_NEVER_LOGS = frozenset({".git", "node_modules", "__pycache__", ".venv"})
_BEFORE_ANY_AGENT = 1_577_836_800  # 2020. Some archives and images date every file to 1970 or 1980.


class Entry(NamedTuple):
    """A file, or a folder that a reader takes whole."""

    path: Path
    named: bool = False
    folder_reader: str | None = None


def walk(folder: Path, *, named: bool = False) -> Iterator[Entry | Skipped]:
    """The files under `folder` that may be logs, and the folders that a reader takes whole."""
    return listed(folder, listing(folder), named=named) if is_remote(folder) else _walk(folder, named)


def listing(folder: Any) -> bytes:
    """All that `listed` needs of a remote folder, compressed. An object store gives 1,000 keys a request."""
    try:
        keys = [key.removeprefix(folder.path.rstrip("/"))[1:] for key in folder.fs.find(folder.path)]
        rows = list(_rows(folder, [key for key in keys if key and not key.endswith("/")]))
    except OSError as error:
        rows = [("", None, describe(error))]
    return zlib.compress(msgspec.json.Encoder().encode_lines(rows))


def listed(folder: Path, packed: bytes, *, named: bool = False) -> Iterator[Entry | Skipped]:
    for line in BytesIO(zlib.decompress(packed)):
        key, reader, fault = msgspec.json.decode(line)
        if fault:
            yield Skipped(f"{str(folder).rstrip('/')}/{key}".rstrip("/"), fault)
        else:
            yield Entry(folder / key if key else folder, named and not key, reader)


def _rows(folder: Path, keys: list[str]) -> Iterator[tuple[str, str | None, str | None]]:
    """A key, the reader of that folder, or a fault; in the order of `_walk`. `x` can lie beside `x/y`."""
    files: dict[str, set[str]] = defaultdict(set)
    folders: dict[str, set[str]] = defaultdict(set)
    for key in keys:
        if "//" in f"/{key}":
            yield key, None, "its key has an empty part; rename it"
            continue
        above, name = posixpath.split(key)
        files[above].add(name)
        while above:
            above, name = posixpath.split(above)
            folders[above].add(name)
    pending = [""]
    while pending:
        current = pending.pop()
        if reader := folder_reader((folder / current).name, sorted(files[current] | folders[current])):
            yield current, reader, None
            continue
        inside = (posixpath.join(current, name) for name in sorted(files[current]))
        yield from ((key, None, None) for key in inside if not is_sidecar(folder / key))
        pending += (
            posixpath.join(current, name) for name in sorted(folders[current] - _NEVER_LOGS, reverse=True)
        )


def _walk(folder: Path, named: bool) -> Iterator[Entry | Skipped]:
    pending, followed = [folder], {folder.resolve()}
    while pending:
        current = pending.pop()
        try:
            names = sorted({entry.name for entry in current.iterdir()})
        except OSError as error:
            yield Skipped(str(current), describe(error))
            continue
        if reader := folder_reader(current.name, names):
            yield Entry(current, named and current is folder, reader)
            continue
        below: list[Path] = []
        yield from _files(current, names, below)
        pending.extend(reversed([path for path in below if _leads_somewhere_new(path, followed)]))


def _files(folder: Path, names: list[str], below: list[Path]) -> Iterator[Entry | Skipped]:
    for name in names:
        path = folder / name
        try:
            if path.is_file():
                yield from () if is_sidecar(path) else (Entry(path),)
            elif not path.is_dir():
                yield Skipped(str(path), "not a regular file, or a link to nothing")
            elif name not in _NEVER_LOGS:
                below.append(path)
        except OSError as error:
            yield Skipped(str(path), describe(error))


def _leads_somewhere_new(folder: Path, followed: set[Path]) -> bool:
    if not folder.is_symlink():
        return True
    target = folder.resolve()
    if any(target.is_relative_to(known) or known.is_relative_to(target) for known in followed):
        return False
    followed.add(target)
    return True


def files_under(folder: Path) -> Iterator[Path]:
    return iter(sorted((path for path in folder.rglob("*") if path.is_file()), key=str))


def last_written(path: Path, started: float | None) -> float:
    """A time that nothing in the log is later than. It is infinite where the file's own cannot be right."""
    with suppress(OSError):
        if path.is_file() and (written := path.stat().st_mtime) >= (started or _BEFORE_ANY_AGENT):
            return written
    return inf
