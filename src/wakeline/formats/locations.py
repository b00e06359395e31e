"""From what a user typed to a path, local or remote."""

import os
import re
from io import BytesIO
from pathlib import Path
from typing import IO, Any, cast

from wakeline.core.errors import WakelineError
from wakeline.core.extras import require

_BLOCK_BYTES = 64 * 1024
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def is_remote(path: Path) -> bool:
    return _URL.match(str(path)) is not None


def to_path(location: str | os.PathLike[str]) -> Path:
    """A local path, or for an fsspec URL an object with the same methods. Use only those methods on it."""
    text = os.fspath(location) if isinstance(location, os.PathLike) else str(location)
    if not _URL.match(text):
        return Path(os.path.expanduser(text))
    require("cluster", "upath", "fsspec", purpose="Reading a URL")
    from upath import UPath

    try:
        return cast("Path", UPath(text))
    except (ValueError, ImportError) as error:
        raise WakelineError(f"Cannot open {text}: {error}") from error


def open_for_peeking(path: Path) -> IO[bytes]:
    """A file of which only the start will be read."""
    return _Ranges(path) if is_remote(path) else path.open("rb")


class _Ranges(BytesIO):
    """A remote file, at one request for each block. fsspec's own asks for the size first, and reads ahead."""

    def __init__(self, path: Any) -> None:
        super().__init__()
        self._path = path
        self._fetched = 0

    def read(self, size: int | None = -1) -> bytes:
        piece = super().read(size)
        if piece or self._fetched % _BLOCK_BYTES:
            return piece
        try:
            block = self._path.fs.cat_file(self._path.path, self._fetched, self._fetched + _BLOCK_BYTES)
        except OSError:
            if not self._fetched:
                raise
            return b""  # the file ends with the last block
        self._fetched += len(block)
        super().__init__(block)
        return super().read(size)
