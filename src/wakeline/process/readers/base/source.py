"""A file as a reader sees it."""

import io
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from msgspec import Raw

from wakeline.formats.json_document import OPENING, split_documents, whole
from wakeline.formats.json_values import bracket, decode
from wakeline.formats.jsonl import read_lines, split_lines
from wakeline.formats.limits import NESTING, UnreadableError
from wakeline.formats.losses import Losses
from wakeline.formats.text import CHUNK_BYTES, utf8_chunks

Shape = TypeVar("Shape")
_HEAD_BYTES = 64 * 1024
_LINES_TO_TELL = 50


class Source:
    """A sequence of JSON records: the lines of a JSON Lines file, or the one value of a JSON document.

    Compression, encoding, banners and damage are dealt with here, and what they cost is kept in `losses`.
    A `shape` is any type that msgspec decodes; a Struct with few fields is the fastest, `object` takes all.
    For a reader of folders, only `path` and `open` mean anything.
    """

    def __init__(
        self,
        path: Path,
        *,
        whole_text: bool = False,
        content: bytes | Path | None = None,
        named: bool = False,
    ) -> None:
        self.path = path
        self.named = named  # the user asked for this very file
        self.sequels: tuple[Path, ...] = ()  # later files of the same run, in order
        self.sessions: tuple[str, ...] | None = None  # of a store that holds many, the ones that are wanted
        self.whole_text = whole_text
        self.losses = Losses()
        self.opened: list[Path] = []
        self.content = path if content is None else content  # differs from `path` for standard input

    def __getstate__(self) -> dict[str, object]:
        """Without what was read from the file, which may have grown since."""
        return {name: value for name, value in vars(self).items() if not hasattr(Source, name)}

    def open(self, path: Path) -> "Source":
        """Another file of the same run. Its losses count as this one's."""
        other = Source(path, whole_text=self.whole_text)
        other.losses, other.opened = self.losses, self.opened
        self.opened.append(path)
        return other

    def aside(self, path: Path) -> dict[str, Any]:
        """The JSON object in a small file beside the log. It is empty if that is missing or damaged."""
        try:
            return Source(path).document(dict[str, Any])
        except FileNotFoundError:
            return {}
        except (OSError, UnreadableError):
            self.losses.add(f"{path.name} beside it could not be read")
            return {}

    @cached_property
    def head(self) -> bytes:
        """The first 64 KiB, as UTF-8."""
        return self._opening[0][:_HEAD_BYTES]

    @cached_property
    def is_array(self) -> bool:
        """Whether the first record is a list."""
        return bracket(self._first) == b"["

    @property
    def is_json_lines(self) -> bool:
        return self._start is not None and self._documents is None

    @cached_property
    def fields(self) -> dict[str, Raw]:
        """The undecoded fields of the first record, or of its first item if that record is a list."""
        first = self._first
        try:
            # Bounded, since each view holds on to the one before, and a long chain overflows the stack.
            for _ in range(NESTING):
                if bracket(first) != b"[":
                    break
                first = next(iter(decode(first, list[Raw])), Raw(b"{}"))
            return decode(first, dict[str, Raw])
        except UnreadableError:
            return {}

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.fields)

    def peek(self, shape: type[Shape], count: int = 20) -> Iterator[Shape]:
        """The first of `items`, for recognising a format. Nothing is noted as lost."""
        if self.is_array:
            return _decoded(decode(self._first, list[Raw])[:count], shape, Losses())
        return self._first_records(shape, count)

    def records(self, shape: type[Shape]) -> Iterator[Shape]:
        """Every record, in flat memory for JSON Lines. Call it once: each pass notes its losses."""
        if self._documents is None:
            return read_lines(self._chunks(self.losses), shape, self.losses)
        return _decoded(self._documents, shape, self.losses)

    def items(self, shape: type[Shape]) -> Iterator[Shape]:
        """As `records`, but a record that is a list gives its items, one at a time."""
        if not self.is_array:
            return self.records(shape)
        return chain.from_iterable(_decoded(batch, shape, self.losses) for batch in self.records(list[Raw]))

    def document(self, shape: type[Shape]) -> Shape:
        """The first record, for a format that has one to a file; or UnreadableError."""
        records = self.records(Raw)
        first = next((raw for raw in records if bracket(raw)), Raw())
        if next(records, None) is not None:
            self.losses.add("more JSON after the first document, skipped")
        return decode(first, shape, self.losses)

    def lines(self) -> Iterator[str]:
        """The lines of a log in plain text, without their ends."""
        lines = split_lines(self._chunks(self.losses))
        return (line.decode(errors="replace").rstrip("\r\n") for line in lines)

    def stream(self) -> IO[bytes]:
        """The bytes as they are stored, for a format that is not JSON."""
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    @cached_property
    def _opening(self) -> tuple[bytes, bool]:
        """The start of the text, and whether that is all of it: a small log is read only once."""
        pieces, size, losses = [], 0, Losses()
        with self.stream() as stream:
            for chunk in utf8_chunks(stream, losses):
                pieces.append(chunk)
                size += len(chunk)
                if size >= CHUNK_BYTES:
                    break
        return b"".join(pieces), size < CHUNK_BYTES and not losses

    def _chunks(self, losses: Losses) -> Iterator[bytes]:
        opening, complete = self._opening
        if complete:
            yield opening
        else:
            with self.stream() as stream:
                yield from utf8_chunks(stream, losses)

    def _first_records(self, shape: type[Shape], count: int) -> Iterator[Shape]:
        if self._start is None:
            return iter(())
        if self._documents is not None:
            return _decoded(self._documents[:count], shape, Losses())
        return islice(read_lines(self._chunks_for_peeking(), shape, Losses()), count)

    def _chunks_for_peeking(self) -> Iterator[bytes]:
        """Most looks end within the head, which is at hand."""
        yield self.head
        given = len(self.head)
        for chunk in self._chunks(Losses()):
            yield chunk[given:]
            given = max(0, given - len(chunk))

    @cached_property
    def _start(self) -> int | None:
        """Where the JSON begins. None if nowhere, or only inside binary data such as a database."""
        text = self._opening[0]
        found = None if b"\0" in text[:512].strip(b"\0") and b"{" not in text[:16] else OPENING.search(text)
        return found.start() if found else None

    @cached_property
    def _first(self) -> Raw:
        if self._start is None:
            return Raw(b"{}")
        containers = (raw for raw in self._first_records(Raw, _LINES_TO_TELL) if bracket(raw))
        return next(containers, Raw(b"{}"))

    @cached_property
    def _documents(self) -> list[Raw] | None:
        """The records where they are not one to a line."""
        text, complete = self._opening
        if self._start is None or _is_json_lines(text, self._start):
            return None
        if not complete and text.find(b"\n", self._start) < 0 and self._has_second_line():
            return None
        return split_documents(whole(self._chunks(self.losses)), self.losses)

    def _has_second_line(self) -> bool:
        """Whether a very long first line is followed by another record."""
        size = 0
        for chunk in self._chunks(Losses()):
            size += len(chunk)
            if size > CHUNK_BYTES and b"\n{" in chunk:
                return True
        return False


def _is_json_lines(text: bytes, start: int) -> bool:
    """Whether one of the first lines is a whole record, and is not an entry of a list that opens above it."""
    above = b""
    for position in range(_LINES_TO_TELL):
        end = text.find(b"\n", start) + 1 or len(text)
        line = text[start:end]
        if position == 0 and line.strip() in (b"[", b"{"):
            return False
        stands_alone = line.startswith(b'{"') and not above.endswith((b",", b"[", b":"))
        if (position == 0 or stands_alone) and _is_json(line):
            return True
        start, above = end, line.strip() or above
    return False


def _is_json(line: bytes) -> bool:
    try:
        decode(line, Raw)
    except UnreadableError:
        return False
    return True


def _decoded(records: list[Raw], shape: type[Shape], losses: Losses) -> Iterator[Shape]:
    for raw in records:
        try:
            yield decode(raw, shape, losses)
        except UnreadableError as error:
            losses.add(f"an entry was skipped: {error}")
