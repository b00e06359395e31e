"""Reading a log that is still being written, without reading it again from the start."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from wakeline.formats.jsonl import read_lines
from wakeline.formats.text import CHUNK_BYTES
from wakeline.process.readers.base.reader import NoRunError, Parser
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Event

_CHECKED_BYTES = 256


class LiveLog:
    """One growing log of JSON Lines. A read costs what was added since the last, however long the log is."""

    def __init__(self, path: Path, parser: type[Parser[Any]]) -> None:
        self.path = path
        self._parser_type = parser
        self._parser: Parser[Any] | None = None
        self._offset = 0  # of the first line that has not been read
        self._last_bytes = b""  # before the offset: if they change, the file was rewritten

    def new_events(self) -> list[Event]:
        """What the main agent did since the last read, without operations. Raises OSError.

        A call that has no result yet gets it in place, during a later read.
        """
        with self.path.open("rb") as stream:
            stream.seek(self._offset - len(self._last_bytes))
            if self._parser is None or stream.read(len(self._last_bytes)) != self._last_bytes:
                self._parser = self._parser_type(Source(self.path, named=True))
                self._offset, self._last_bytes = stream.seek(0), b""
            parser = self._parser
            for record in read_lines(self._whole_lines(stream), parser.shape, parser.source.losses):
                parser.feed(record)
        try:
            run = parser.finish()
        except NoRunError:
            return []
        events = list(run.main.events)
        for agent in run.agents:
            agent.events.clear()  # the parser's own lists, which `finish` would go through again
        return events

    def _whole_lines(self, stream: IO[bytes]) -> Iterator[bytes]:
        for lines in iter(partial(stream.readlines, CHUNK_BYTES), []):
            is_cut = not lines[-1].endswith(b"\n")
            chunk = b"".join(lines[:-1] if is_cut else lines)
            self._offset += len(chunk)
            self._last_bytes = (self._last_bytes + chunk[-_CHECKED_BYTES:])[-_CHECKED_BYTES:]
            yield chunk
            if is_cut:
                return
