"""What `opencode run --format json` prints. It has no prompt, model or child sessions."""

from collections.abc import Iterator

from msgspec import Struct, field

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.opencode.records import Part, Session
from wakeline.process.readers.opencode.session import SessionReader
from wakeline.process.trajectory import Trajectory

_PART_TYPES = {"step_start": "step-start", "step_finish": "step-finish", "tool_use": "tool"}
FORMATS = (
    Format(
        "opencode-run-json",
        "opencode",
        "output of `opencode run --format json`",
        lacks="the prompt, the model, subagents",
    ),
)


class _Line(Struct):
    type: str = ""
    timestamp: float | str | None = None
    session: str = field(default="", name="sessionID")
    part: Part | None = None


def recognises(source: Source) -> bool:
    return source.keys >= {"type", "sessionID"} and not source.keys.isdisjoint(("part", "error"))


def read(source: Source) -> Iterator[Trajectory]:
    readers: dict[str, SessionReader] = {}
    for line in source.items(_Line):
        id = line.session or next(iter(readers), "")
        if id not in readers:
            readers[id] = SessionReader(source, FORMATS[0], Session(id))
        _add(readers[id], line)
    return (reader.run.finish() for reader in readers.values())


def _add(reader: SessionReader, line: _Line) -> None:
    if line.part is not None:
        line.part.type = line.part.type or _PART_TYPES.get(line.type, line.type)
        reader.part(line.part, epoch(line.timestamp))
    elif line.type == "error":
        reader.turn(epoch(line.timestamp))  # a request that failed is still an attempt
    else:
        reader.run.unknown(line.type)
