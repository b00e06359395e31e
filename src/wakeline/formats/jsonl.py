"""JSON Lines of any size, in flat memory. A bad line costs that line alone."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import TypeVar

import msgspec

from wakeline.formats import limits
from wakeline.formats.json_values import TOO_DEEP, decode, decoder
from wakeline.formats.limits import UnreadableError, mebibytes
from wakeline.formats.losses import Losses

Shape = TypeVar("Shape")
_PADDING = b" \t\r\n\0\x1a\x1e" + codecs.BOM_UTF8
_TERMINAL_CODES = rb"\x1b\[[0-9;?]*[A-Za-z]"
_TOO_LONG = b"(too long)\n"


def read_lines(chunks: Iterable[bytes], shape: type[Shape], losses: Losses) -> Iterator[Shape]:
    """Each line of `formats.text.utf8_chunks` as `shape`. What is skipped goes to `losses`."""
    return map(itemgetter(1), numbered_lines(chunks, shape, losses))


def numbered_lines(
    chunks: Iterable[bytes], shape: type[Shape], losses: Losses
) -> Iterator[tuple[int, Shape]]:
    """As `read_lines`, with each line's number."""
    strictly, failures = decoder(shape).decode, 0
    for number, line in enumerate(split_lines(chunks), 1):
        try:
            record = strictly(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            if not (content := _trimmed(line)):
                continue
            try:
                record = decode(content, shape, losses, number)
            except UnreadableError as error:
                failures += 1
                losses.add(f"{_fault(line, error, failures)}, skipped", number)
                continue
        yield number, record


def split_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Lines with their ends. One that is past the limit is never held whole, and gives a mark instead."""
    return chain.from_iterable(_lines_by_chunk(chunks))


def _lines_by_chunk(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    start: list[bytes] = []  # of a line that has not ended yet
    size = 0
    for chunk in chunks:
        lines = io.BytesIO(chunk).readlines()
        rest = b"" if chunk.endswith(b"\n") or not lines else lines.pop()
        if lines:
            lines[0] = _joined([*start, lines[0]], size + len(lines[0]))
            start, size = [], 0
            yield lines
        size += len(rest)
        if size <= limits.LINE_BYTES:
            start.append(rest)
    if size:
        yield [_joined(start, size)]


def _joined(pieces: list[bytes], size: int) -> bytes:
    return b"".join(pieces) if size <= limits.LINE_BYTES else _TOO_LONG


def _trimmed(line: bytes) -> bytes:
    content = line.strip(_PADDING).removesuffix(b",")
    return re.sub(_TERMINAL_CODES, b"", content) if b"\x1b" in content[:1] + content[-8:] else content


def _fault(line: bytes, error: UnreadableError, failures: int) -> str:
    if failures > limits.UNREADABLE_LINES:
        raise UnreadableError(
            f"more than the limit of {limits.UNREADABLE_LINES:,} lines are not JSON records"
        )
    if line is _TOO_LONG:
        return f"longer than the limit of {mebibytes(limits.LINE_BYTES)}"
    is_cut = not line.endswith(b"\n") and line.startswith(b"{") and str(error) != TOO_DEEP
    return "cut off (is it still being written?)" if is_cut else str(error)
