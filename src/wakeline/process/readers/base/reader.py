"""What a reader is, and the fold that turns records into runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Trajectory, Turn

Shape = TypeVar("Shape")


class NoRunError(UnreadableError):
    """The file is in the reader's format and holds no run. The message is the reason that users see.

    `billed` are replies in it that were paid for all the same, and count in the run that it belongs to.
    """

    def __init__(self, reason: str, billed: Sequence[Turn] = ()) -> None:
        super().__init__(reason)
        self.billed = billed


class Reader(Protocol):
    """A module or object that reads one format. These further members are optional:

    - `FORMATS`, a tuple of `Format` for the documentation;
    - `PARSER`, a subclass of `Parser`, so that a growing log is read from where it was left;
    - `companions(source)`, the other files that `read` opens, for the cache's key;
    - `sessions(source)`, a `Kin` for each run of a store that holds many.
    """

    def recognises(self, source: Source) -> bool:
        """Whether the content is in this format. Look at `source.keys` or `source.peek`, not the name."""

    def read(self, source: Source) -> Iterable[Trajectory]:
        """The runs in the source. Those without a model turn are dropped, and reported, by the caller."""


class Parser(ABC, Generic[Shape]):
    """One run in the making, fed a record at a time. It can be pickled between two records."""

    shape: type[Shape]

    def __init__(self, source: Source) -> None:
        self.source = source

    @abstractmethod
    def feed(self, record: Shape) -> None:
        """Take the next record."""

    @abstractmethod
    def finish(self) -> Trajectory:
        """The run so far. More records may follow, and may complete the events that it holds."""

    def is_of_another_run(self, record: Shape) -> bool:
        """Whether `record` opens the next run, in a format that can hold several."""
        del record
        return False

    @classmethod
    def read(cls, source: Source) -> Iterator[Trajectory]:
        parser = cls(source)
        for record in source.items(cls.shape):
            if parser.is_of_another_run(record):
                yield parser.finish()
                parser = cls(source)
            parser.feed(record)
        yield parser.finish()
