"""A file or a pipe as events. Its content tells its format."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import msgspec

from wakeline.core.errors import WakelineError, describe
from wakeline.core.prices import PriceList
from wakeline.formats import otlp, parquet
from wakeline.formats.dates import date_order
from wakeline.formats.genai_calls import request_of
from wakeline.formats.json_document import OPENING, split_documents, whole
from wakeline.formats.json_values import decode, parse
from wakeline.formats.jsonl import numbered_lines
from wakeline.formats.limits import MIB, UnreadableError
from wakeline.formats.locations import is_remote
from wakeline.formats.losses import Losses
from wakeline.formats.tables import Table, text_lines
from wakeline.formats.text import utf8_chunks
from wakeline.production.model.event import Event
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.intake import Intake
from wakeline.production.sources.lines import LineParser, shape_of
from wakeline.production.sources.records import BadRecordError, Layout
from wakeline.production.sources.table import known_columns, table_records
from wakeline.production.sources.telemetry import TelemetryReader

STANDARD_INPUT = "-"
Numbered = tuple[int, Any]
Record = otlp.Span | otlp.LogRecord
_CHUNK = MIB // 8  # decoded at once, so it should fit the processor's cache
_RECORDS_AHEAD = 200
_LINES_BEFORE_JSON = 5
_WRAPPERS = ("events", "records", "rows", "data")
# Agent logs have times, versions, names and statuses too, but none of these at the top of most records.
_TELLING = {"trace", "output", "quality", "confidence", "proxy", "latency_ms", "fallback", "scores"}
_TRANSCRIPTS = {"messages", "traj", "trajectory", "history", "steps", "agents", "sessionId"}


class EventFile:
    """An open file. `holds_events` looks only at its start; `events` reads it, once."""

    def __init__(self, path: Path, stream: IO[bytes], settings: MonitorSettings) -> None:
        self._path, self._settings = path, settings
        self.intake = Intake("standard input" if str(path) == STANDARD_INPUT else str(path), settings)
        magic = stream.read(len(parquet.MAGIC))
        self._stream: IO[bytes] = io.BufferedReader(_Resumed(magic, stream))
        self._is_parquet = magic == parquet.MAGIC
        self._chunks = (
            iter(()) if self._is_parquet else utf8_chunks(self._stream, self.intake.losses, size=_CHUNK)
        )
        self.head = next(self._chunks, b"")
        opening = OPENING.search(self.head, 0, 65536)
        is_json = opening is not None and self.head.count(b"\n", 0, opening.start()) < _LINES_BEFORE_JSON
        self._json_start = opening.start() if opening and (is_json or "json" in path.name.lower()) else None
        self._documents: list[Numbered] | None = None

    def content(self) -> bytes:
        """All of the text, for a reader of another kind. It can be asked for more than once."""
        self.head = whole(chain([self.head], self._chunks))
        return self.head

    def holds_events(self) -> bool:
        """Whether this is surely a file of events or telemetry, and no agent's log."""
        if self._is_parquet:
            return True
        if self._json_start is None:
            return not _is_binary(self.head) and self._are_fields(self._table_columns())
        first = [record for _, record in self._first_records() if isinstance(record, dict)]
        telling = sum(self._are_fields(tuple(record)) for record in first)
        return otlp.is_telemetry(first) or 2 * telling > len(first)

    @property
    def is_table(self) -> bool:
        return not self._is_parquet and self._json_start is None

    def events(self) -> Iterator[Event]:
        intake, records = self.intake, self._records()
        if self._is_telemetry():
            return self._from_telemetry(records)
        if (shape := self._shape_of_lines()) is None:
            return intake.events(records, intake.parser.parse)
        lines = numbered_lines(chain([self.head], self._chunks), msgspec.Raw, intake.losses)
        return intake.events(lines, LineParser(shape, intake.parser, intake.spelling).parse)

    def _shape_of_lines(self) -> type[Event] | None:
        """For a long file with one record to a line, if they are alike."""
        if self._json_start is None or self._documents is not None or self._settings.scale:
            return None
        if len(first := dict(self._first_records())) < _RECORDS_AHEAD:
            return None
        for record in first.values():
            with suppress(BadRecordError):
                self.intake.parser.parse(record)  # so that it knows the keys, for its account of them
        return shape_of(list(first.values()), self._settings.map)

    def flat_records(self) -> Iterable[Numbered]:
        """The records as they were logged. Of telemetry, its events with features, and what users asked."""
        if self._is_telemetry():
            return enumerate(self._requests(self._records()), 1)
        return self._records()

    def _is_telemetry(self) -> bool:
        return self._json_start is not None and otlp.is_telemetry(
            [record for _, record in self._first_records()]
        )

    def _records(self) -> Iterable[Numbered]:
        if self._is_parquet:
            if str(self._path) != STANDARD_INPUT and not is_remote(self._path) and self._path.is_file():
                return enumerate(parquet.parquet_rows(self._path), 1)
            return enumerate(parquet.piped_parquet_rows(self._stream), 1)
        if not self.is_table:
            return self._json_records()
        if _is_binary(self.head):
            raise UnreadableError("not text: give JSON Lines, CSV, Parquet, OTLP as JSON, or agent logs")
        return table_records(chain([self.head], self._chunks), self.intake, self._settings)

    def _json_records(self) -> Iterable[Numbered]:
        first, spelling = self._first_records(), self.intake.spelling
        column = self._settings.map.get("time", "time")
        times = (str(record.get(column)) for _, record in first if isinstance(record, dict))
        spelling.date_order = spelling.date_order or date_order(times)
        if self._documents is not None:
            return self._documents
        records = numbered_lines(chain([self.head], self._chunks), object, self.intake.losses)
        # Batches of records, one to a line, show as several records with one line number.
        return records if len(dict(first)) == len(first) > 1 else _flattened(records)

    def _are_fields(self, keys: tuple[str, ...]) -> bool:
        if _TRANSCRIPTS.intersection(keys).difference(self._settings.map.values()):
            return False
        names = Layout(keys, self._settings.map).fields
        return bool(names & (_TELLING | set(self._settings.map))) or {"kind", "name"} <= names

    def _table_columns(self) -> tuple[str, ...]:
        try:
            return tuple(Table(text_lines([self.head[:65536]]), "", known_columns(self._settings)).columns)
        except WakelineError:
            return ()

    def _first_records(self) -> list[Numbered]:
        if self._documents is None:
            start = self._json_start or 0
            lines = self.head[start : start + _CHUNK].splitlines()[:_LINES_BEFORE_JSON]
            if any(line.startswith(b"{") and parse(line.decode(errors="replace")) for line in lines):
                return list(islice(_flattened(numbered_lines([self.head], object, Losses())), _RECORDS_AHEAD))
            if lines[0].startswith(b'{"') and len(self.head) >= _CHUNK and self._is_long_line(start):
                return list(islice(_flattened(numbered_lines([self.head], object, Losses())), 1))
            documents = split_documents(self.content(), self.intake.losses)
            values = _flattened((0, decode(raw, object)) for raw in documents)
            self._documents = [(number, value) for number, (_, value) in enumerate(values, 1)]
        return self._documents[:_RECORDS_AHEAD]

    def _is_long_line(self, start: int) -> bool:
        """Read on to the end of a first line of megabytes, such as a batch of spans."""
        while (end := self.head.find(b"\n", start)) < 0 and (chunk := whole(islice(self._chunks, 64))):
            self.head = whole([self.head, chunk])
        return end > 0 and self.head[start:end].rstrip().endswith(b"}")

    def _from_telemetry(self, documents: Iterable[Numbered]) -> Iterator[Event]:
        return (event for _, events in self._telemetry(documents) for event in events)

    def _requests(self, documents: Iterable[Numbered]) -> Iterator[dict[str, Any]]:
        for record, events in self._telemetry(documents):
            if events and events[0].features:
                yield {name: getattr(events[0], name) for name in ("trace", "features", "attributions")}
            elif isinstance(record, otlp.Span) and (request := request_of(record)):
                yield request

    def _telemetry(self, documents: Iterable[Numbered]) -> Iterator[tuple[Record, list[Event]]]:
        intake, reader = self.intake, TelemetryReader(self.intake.parser, PriceList(self._settings.prices))
        for line, document in documents:
            found = otlp.decode(document)
            for reason in found.rejected:
                intake.reject(BadRecordError("not a usable span or log record", reason), line)
            for record in list[Record]((*found.spans, *found.logs)):
                try:
                    yield record, reader.events(record)
                except BadRecordError as error:
                    intake.reject(error, line)


class _Resumed(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, first: bytes, rest: IO[bytes]) -> None:
        self._first, self._rest = first, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece, self._first = self._first or self._rest.read(len(buffer)), b""
        buffer[: len(piece)] = piece
        return len(piece)


@contextmanager
def open_events(path: Path, settings: MonitorSettings) -> Iterator[EventFile]:
    """`-` is standard input. A failure to read, also within the block, names the file."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == STANDARD_INPUT else path.open("rb") as stream:
            yield EventFile(path, stream, settings)
    except OSError as error:
        raise WakelineError(f"Cannot read {path}: {describe(error)}.") from error
    except UnreadableError as error:
        raise WakelineError(f"Cannot read {path}: {error}.") from error


def _is_binary(head: bytes) -> bool:
    return head.count(b"\0", 0, 512) > 2


def _flattened(values: Iterable[Numbered]) -> Iterator[Numbered]:
    """A list, or an object that holds nothing but one, stands for its items."""
    for numbered in values:
        value = numbered[1]
        if type(value) is dict and len(value) == 1 and (key := next(iter(value))) in _WRAPPERS:
            value = value[key]
        if type(value) is list:
            yield from ((numbered[0], item) for item in value)
        else:
            yield numbered
