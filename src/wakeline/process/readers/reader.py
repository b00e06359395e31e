"""What a reader is."""

from collections.abc import Iterable
from typing import Protocol

from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Trajectory


class NoRunError(UnreadableError):
    """The file is in the reader's format and holds no run. The message is the reason that users see."""


class Reader(Protocol):
    """One that opens other files also has `companions(source) -> Iterable[Path]`, for the cache's key."""

    def recognises(self, source: Source) -> bool:
        """Whether the content is in this format. Look at `source.keys` or `source.peek`, not the name."""

    def read(self, source: Source) -> Iterable[Trajectory]:
        """The runs in the source. Those without a model turn are dropped, and reported, by the caller."""
