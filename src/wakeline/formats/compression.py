"""gzip and zstd, recognised by their first bytes and unpacked a piece at a time."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any, cast

from wakeline.formats import limits
from wakeline.formats.limits import MIB, UnreadableError, mebibytes
from wakeline.formats.losses import Losses

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = b"\x2a\x4d\x18"
_ZSTD_WINDOW = 128 * MIB
_ZSTD_STEP = 8192


class _Peeked:
    """A stream whose first bytes can be looked at, even a pipe. It counts what was taken from it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.start = self._unread = stream.read(len(_ZSTD))
        self.taken = 0

    def read(self, size: int) -> bytes:
        piece, self._unread = self._unread[:size], self._unread[size:]
        piece += self._stream.read(size - len(piece))
        self.taken += len(piece)
        return piece


def decompressed(stream: IO[bytes], losses: Losses, size: int) -> Iterator[bytes]:
    """The content in pieces of at most `size`. A cut or damaged archive gives what is before the damage."""
    source = _Peeked(stream)
    if source.start.startswith(_GZIP):
        import gzip
        import zlib

        archive: Any = gzip.GzipFile(fileobj=cast("IO[bytes]", source))
        return _unpacked(partial(archive.read1, size), source, limits.GZIP_RATIO, zlib.error, losses)
    if source.start == _ZSTD or source.start[1:] == _ZSTD_SKIPPABLE:
        from zstandard import ZstdDecompressor, ZstdError

        archive = ZstdDecompressor(max_window_size=_ZSTD_WINDOW).stream_reader(
            cast("IO[bytes]", source), _ZSTD_STEP, read_across_frames=True
        )
        return _unpacked(partial(archive.read1, size), source, limits.ZSTD_RATIO, ZstdError, losses)
    return iter(partial(source.read, size), b"")


def _unpacked(
    read: partial[bytes], source: _Peeked, ratio: int, damage: type[Exception], losses: Losses
) -> Iterator[bytes]:
    from gzip import BadGzipFile

    given = 0
    try:
        for piece in iter(read, b""):
            given += len(piece)
            _check_size(source.taken, given, ratio)
            yield piece
    except (EOFError, BadGzipFile, damage):
        losses.add("the compressed data is cut off or damaged, so only the part before that was read")


def _check_size(taken: int, given: int, ratio: int) -> None:
    if given > limits.DECOMPRESSED_BYTES:
        passed = mebibytes(limits.DECOMPRESSED_BYTES)
    elif given > max(limits.RATIO_FROM_BYTES, taken * ratio):
        passed = f"{ratio} times its size"
    else:
        return
    raise UnreadableError(
        f"decompresses to more than the limit of {passed}; if you trust it, unpack it first"
    )
