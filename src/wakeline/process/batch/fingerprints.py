"""Telling whether a file is still the same."""

import time
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from wakeline.formats.locations import is_remote

_CHUNK = 1 << 20
_CLOCK_TICK, _COARSE_TICK = 0.02, 2.0  # seconds


def stamp_of(path: Path) -> str:
    """From what the file system says of the file."""
    try:
        if is_remote(path):
            return f"{path} {_remote_checksum(path) or tuple(path.stat())}"
        status = path.stat()
    except OSError as error:
        return f"{path} {error.errno}"
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def has_settled(path: Path) -> bool:
    """Whether a further write would change the stamp. One within the same tick of the clock would not."""
    if is_remote(path):
        return False
    try:
        changed = path.stat().st_ctime
    except OSError:
        return True
    return time.time() - changed > (_CLOCK_TICK if changed % 1 else _COARSE_TICK)


def content_of(path: Path) -> str:
    """From the file's bytes. A remote file with a checksum is not fetched for this."""
    if not path.is_file():
        return f"{path} is no file"
    if is_remote(path) and (checksum := _remote_checksum(path)):
        return f"{path} {checksum}"
    digest = xxh3_128()
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
    return f"{path} {digest.hexdigest()}"


def _remote_checksum(path: Any) -> str | None:
    facts = path.fs.info(path.path)
    return next((str(facts[name]) for name in ("ETag", "etag", "md5Hash") if facts.get(name)), None)
