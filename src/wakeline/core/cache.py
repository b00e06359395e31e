"""A cache that can only ever change how long a result takes."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from xxhash import xxh3_64_digest, xxh3_128, xxh3_128_hexdigest

from wakeline.core.plugins import plugin_stamps

Value = TypeVar("Value")
_FORMAT = "v1"
_CHECKSUM_BYTES = 8
_DAY = 24 * 3600
_KEEP_DAYS = 30


def content_key(*parts: bytes | str) -> str:
    """A key for everything that a result depends on."""
    digest = xxh3_128()
    for part in parts:
        raw = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        digest.update(len(raw).to_bytes(8))
        digest.update(raw)
    return digest.hexdigest()


@cache
def code_version() -> str:
    """A digest of Wakeline's files and plug-ins: a version number would miss a newer commit."""
    folders, stamps = [str(Path(__file__).parent.parent)], []
    for folder in folders:
        for entry in os.scandir(folder):
            if not entry.is_dir():
                stamps.append(f"{entry.name} {(status := entry.stat()).st_size} {status.st_mtime_ns}")
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return content_key("\n".join(sorted(stamps)), *plugin_stamps())


def _folder() -> Path:
    if chosen := os.environ.get("WAKELINE_CACHE_DIR"):
        return Path(chosen) / _FORMAT
    from platformdirs import user_cache_path

    return user_cache_path("wakeline") / _FORMAT


class Cache(msgspec.Struct, frozen=True):
    """One checksummed file per entry, so that processes share it without locks. Picklable.

    An entry that is damaged, half written or unreachable is a miss.
    """

    folder: str | None = None
    version: str = ""

    @classmethod
    def open(cls, name: str, *, enabled: bool = True) -> "Cache":
        if not enabled:
            return cls()
        folder = _folder() / name
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _drop_old_entries(folder)
        return cls(str(folder), code_version())

    def get(self, key: str, shape: type[Value]) -> Value | None:
        """The stored value, or None."""
        if self.folder is None:
            return None
        name, entry = self._entry(self.folder, key)
        with suppress(OSError, ValueError, msgspec.DecodeError), open(entry, "rb", buffering=0) as stream:
            checksum, payload = stream.read(_CHECKSUM_BYTES), stream.read()
            if checksum == xxh3_64_digest(name + payload):
                return msgspec.msgpack.decode(payload, type=shape)
        return None

    def put(self, key: str, value: object) -> None:
        if self.folder is None:
            return
        name, entry = self._entry(self.folder, key)
        with suppress(OSError, UnicodeError, OverflowError):
            payload = msgspec.msgpack.encode(value)
            _store(entry, xxh3_64_digest(name + payload) + payload)

    def get_or_compute(
        self,
        key: str,
        shape: type[Value],
        compute: Callable[[], Value],
        keep: Callable[[], bool] = lambda: True,
    ) -> Value:
        """The stored value, or else a fresh one, which is stored if `keep` then says so."""
        if (stored := self.get(key, shape)) is not None:
            return stored
        value = compute()
        if self.folder is not None and keep():
            self.put(key, value)
        return value

    def _entry(self, folder: str, key: str) -> tuple[bytes, str]:
        name = xxh3_128_hexdigest(f"{self.version}{key}".encode())
        return name.encode(), os.path.join(folder, name[:2], name)


def _store(entry: str, content: bytes) -> None:
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(entry))
    with open(draft := f"{entry}.{os.getpid()}", "wb") as stream:
        stream.write(content)
    os.replace(draft, entry)


def _drop_old_entries(folder: Path) -> None:
    """Once a day, delete the entries that were written over a month ago."""
    marker, now = folder / "pruned", time.time()
    if marker.exists() and now - marker.stat().st_mtime < _DAY:
        return
    marker.touch()
    for entry in folder.glob("??/*"):
        if now - entry.stat().st_mtime > _KEEP_DAYS * _DAY:
            entry.unlink(missing_ok=True)
