"""One unit of reading, which any process can carry out."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from wakeline.core.errors import WakelineError
from wakeline.process.loading.walking import files_under
from wakeline.process.outcomes.beside import outcome_files
from wakeline.process.readers.base.reader import Reader
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.registry import reader_for, reader_named

STANDARD_INPUT = "-"


class Job(msgspec.Struct, frozen=True):
    """A log with the other files that belong with it."""

    path: Path
    named: bool = False  # on the command line, so always scored
    subagents: tuple[Path, ...] = ()
    sequels: tuple[Path, ...] = ()  # later files of the same run
    earlier: tuple[Path, ...] = ()  # logs that open with the same history, and count it in this one's place
    inherited: tuple[Path, ...] = ()  # subagents of such logs, which the shared history may have started
    folder_reader: str | None = None
    sessions: tuple[str, ...] | None = None  # the ids of the runs that are wanted; None is all
    piped: bytes | Path | None = None  # standard input, or the file that it was saved to

    def files(self) -> list[Path]:
        """Every file whose content determines the result."""
        if self.piped is not None:
            return [] if isinstance(self.piped, bytes) else [self.piped]
        return [*self.known_files(), *(self.companions() or ())]

    def companions(self) -> list[Path] | None:
        """The other files that the log's reader opens. None if that reader never opens any."""
        with suppress(OSError, WakelineError):
            source = self.source(whole_text=False)
            find = getattr(self.reader(source), "companions", None)
            return find(source) if find else None
        return []

    def known_files(self) -> list[Path]:
        """Those of `files` that are known without a look into the log."""
        own = list(files_under(self.path)) if self.folder_reader else [self.path]
        return [
            *own,
            *self.subagents,
            *self.sequels,
            *self.earlier,
            *self.inherited,
            *outcome_files(self.path),
        ]

    def signature(self) -> bytes:
        """All else that determines the result."""
        piped = self.piped if isinstance(self.piped, bytes) else None
        paths = [
            [os.fsencode(str(path)) for path in group]
            for group in ([self.path], self.subagents, self.sequels, self.earlier, self.inherited)
        ]
        return msgspec.msgpack.encode((paths, self.named, self.sessions, piped))

    def source(self, *, whole_text: bool) -> Source:
        source = Source(self.path, whole_text=whole_text, content=self.piped, named=self.named)
        source.sessions, source.sequels = self.sessions, self.sequels
        return source

    def reader(self, source: Source) -> Reader | None:
        return reader_named(self.folder_reader) if self.folder_reader else reader_for(source)
