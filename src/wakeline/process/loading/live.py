"""Reading a log that is still being written, without reading it again from the start."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from wakeline.formats.jsonl import read_lines
from wakeline.formats.text import CHUNK_BYTES
from wakeline.process.operations import annotate
from wakeline.process.readers.base.reader import NoRunError, Parser
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.registry import reader_for
from wakeline.process.trajectory import Call, Status, Trajectory

_CHECKED_BYTES = 256


class LiveLog:
    """One growing log. It can be pickled between two reads.

    Formats with a `Parser` go on from `offset`; any other is read whole each time. `session` picks one run
    from a store of many. Subagents' own files, and history that other files hold too, are not looked at.
    """

    def __init__(self, path: Path, session: str | None = None) -> None:
        self.path = path
        self.offset = 0  # of the first line that has not been read
        self._session = session
        self._parser: Parser[Any] | None = None
        self._last_bytes = b""  # before the offset: if they change, the file was rewritten
        self._unanswered: list[Call] = []

    def read(self) -> Trajectory | None:
        """The latest run so far, with operations. While a parser lasts, it holds the same event objects."""
        try:
            run = self._resumed() or self._whole()
        except NoRunError:
            return None
        if run is not None:
            for call in self._unanswered:
                call.operations = []  # they depend on how it ended
            annotate(run)
            calls = (call for agent in run.agents for call in agent.calls)
            self._unanswered = [call for call in calls if call.status is Status.UNANSWERED]
        return run

    def _resumed(self) -> Trajectory | None:
        with self.path.open("rb") as stream:
            stream.seek(self.offset - len(self._last_bytes))
            if self._parser is None or stream.read(len(self._last_bytes)) != self._last_bytes:
                self._start(stream)
            if (parser := self._parser) is None:
                return None
            for record in read_lines(self._whole_lines(stream), parser.shape, parser.source.losses):
                if parser.is_of_another_run(record):
                    parser = self._parser = type(parser)(parser.source)
                parser.feed(record)
        return parser.finish() if self.offset else None

    def _start(self, stream: IO[bytes]) -> None:
        source = Source(self.path, named=True)
        stream.seek(0)
        is_plain = stream.read(1) == b"{" and source.is_json_lines
        kind = getattr(reader_for(source), "PARSER", None) if is_plain else None
        self._parser, self.offset, self._last_bytes = kind and kind(source), stream.seek(0), b""

    def _whole_lines(self, stream: IO[bytes]) -> Iterator[bytes]:
        for lines in iter(partial(stream.readlines, CHUNK_BYTES), []):
            is_cut = not lines[-1].endswith(b"\n")
            chunk = b"".join(lines[:-1] if is_cut else lines)
            self.offset += len(chunk)
            self._last_bytes = (self._last_bytes + chunk[-_CHECKED_BYTES:])[-_CHECKED_BYTES:]
            yield chunk
            if is_cut:
                return

    def _whole(self) -> Trajectory | None:
        source = Source(self.path, named=True)
        source.sessions = (self._session,) if self._session else None
        reader = reader_for(source)
        runs = list(reader.read(source)) if reader else []
        return runs[-1] if runs else None
