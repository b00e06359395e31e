"""What `opencode export` writes."""

from collections.abc import Iterator

from msgspec import Raw, Struct, field

from wakeline.formats.json_values import bracket, decode
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import dig
from wakeline.process.readers.opencode.records import Entry, Part, Session
from wakeline.process.readers.opencode.session import read_session
from wakeline.process.trajectory import Trajectory

FORMATS = (
    Format(
        "opencode-export",
        "opencode",
        "output of `opencode export`",
        lacks="subagents, unless they are exported too",
    ),
)


class _Export(Struct):
    info: Session = field(default_factory=Session)
    messages: list[Raw] = []


class _Message(Struct):
    info: Entry | None = None
    parts: list[Part] = []


def recognises(source: Source) -> bool:
    if not source.keys >= {"info", "messages"} or "trajectory_format" in source.keys:
        return False
    info = decode(source.fields["info"], object)
    if isinstance(info, dict) and "id" in info and not info.keys().isdisjoint(("time", "title", "projectID")):
        return True
    first = dig(decode(source.fields["messages"], object), 0)
    return isinstance(first, dict) and first.keys() >= {"info", "parts"}


def read(source: Source) -> Iterator[Trajectory]:
    for export in source.items(_Export):
        messages = (_entry(raw, source) for raw in export.messages if bracket(raw) == b"{")
        yield read_session(source, FORMATS[0], export.info, messages)


def _entry(raw: Raw, source: Source) -> Entry:
    message = decode(raw, _Message, source.losses)
    if message.info is None:
        return decode(raw, Entry, source.losses)
    message.info.content = message.parts
    return message.info
