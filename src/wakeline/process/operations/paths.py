"""One spelling for each file."""

from functools import lru_cache
from posixpath import normpath


@lru_cache(maxsize=4096)
def resolve(path: str, folder: str | None) -> str:
    """`path` without `.` and `..`, with forward slashes, and absolute if `folder` is."""
    if has_drive(path) or (folder and has_drive(folder)):
        path, folder = path.replace("\\", "/"), folder and folder.replace("\\", "/")
    path = path.removeprefix("file://")
    if folder and not is_absolute(path) and not _starts_at(path, folder):
        path = f"{folder.rstrip('/')}/{path}"
    return normpath(path)


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or has_drive(path)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _starts_at(path: str, folder: str) -> bool:
    """A log whose home folder was replaced by `.` spells its full paths from the same relative folder."""
    return folder.startswith("./") and is_within(normpath(path), normpath(folder))


def has_drive(path: str) -> bool:
    return path[1:3] in (":\\", ":/")
