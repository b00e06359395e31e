"""Going through folders in a fixed order."""

from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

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
    return _with_hidden_keys(folder, _walk(folder, named)) if is_remote(folder) else _walk(folder, named)


def _with_hidden_keys(folder: Any, found: Iterator[Entry | Skipped]) -> Iterator[Entry | Skipped]:
    """In an object store, `a//b` is a key, and so can `x` be beside `x/y`. No walk reaches those."""
    entries = list(found)
    yield from entries
    seen, keys = {str(entry.path) for entry in entries}, set()
    with suppress(OSError):  # the walk has reported it
        keys = {key.removeprefix(folder.path.rstrip("/"))[1:] for key in folder.fs.find(folder.path)}
    for key in sorted(key for key in keys if key and not key.endswith("/")):
        if "//" in f"/{key}":
            yield Skipped(f"{str(folder).rstrip('/')}/{key}", "its key has an empty part; rename it")
        elif not keys.isdisjoint(map(str, PurePosixPath(key).parents)) and str(folder / key) not in seen:
            yield Entry(folder / key)


def _walk(folder: Path, named: bool) -> Iterator[Entry | Skipped]:
    pending, followed = [folder], {_real(folder)}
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
            elif name and name not in _NEVER_LOGS:
                below.append(path)
        except OSError as error:
            yield Skipped(str(path), describe(error))


def _real(path: Path) -> Path:
    return path if is_remote(path) else path.resolve()


def _leads_somewhere_new(folder: Path, followed: set[Path]) -> bool:
    if is_remote(folder) or not folder.is_symlink():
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
