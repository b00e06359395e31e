"""A conversation as the OpenHands SDK stores it: `base_state.json`, and one file for each event."""

import re
from collections.abc import Iterator
from pathlib import Path

from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.loose import Record, dig, mapping, named_by_content, string
from wakeline.process.readers.openhands_sdk import add_events
from wakeline.process.trajectory import Trajectory

_STATE = "base_state.json"
_EVENT_NAME = re.compile(r"event-(\d{1,12})-.*\.json")


def recognises(source: Source) -> bool:
    return bool(_event_files(_conversation(source)))


def companions(source: Source) -> list[Path]:
    folder = _conversation(source)
    return [path for path in (folder / _STATE, *_event_files(folder)) if path.is_file()]


def read(source: Source) -> Iterator[Trajectory]:
    folder = _conversation(source)
    state = _record(source, folder / _STATE) if (folder / _STATE).is_file() else {}
    builder = RunBuilder(source, "openhands-sdk", id=string(state.get("id")), agent="openhands")
    run = builder.trajectory
    run.model = string(dig(state, "agent", "llm", "model")) or None
    run.cwd = string(dig(state, "workspace", "working_dir")) or None
    add_events(builder, (_record(source, path) for path in _event_files(folder)), _own_metrics(state))
    yield builder.finish() if run.id else named_by_content(builder.finish(), folder.name)


def _conversation(source: Source) -> Path:
    return source.path.parent if source.path.name == "events" else source.path


def _event_files(folder: Path) -> list[Path]:
    paths = (folder / "events").iterdir() if (folder / "events").is_dir() else ()
    numbered = [(int(found[1]), path) for path in paths if (found := _EVENT_NAME.match(path.name))]
    return [path for _, path in sorted(numbered)]


def _record(source: Source, path: Path) -> Record:
    try:
        return source.open(path).document(Record)
    except (UnreadableError, OSError):
        source.losses.add(f"{path.name} is unreadable, skipped")
        return {}


def _own_metrics(state: Record) -> list[Record]:
    by_use = mapping(state, "stats", "usage_to_metrics") or mapping(state, "stats", "service_to_metrics")
    own = dig(state, "agent", "llm", "usage_id") or dig(state, "agent", "llm", "service_id")
    names = [string(own)] if string(own) in by_use else [name for name in by_use if "condenser" not in name]
    return [mapping(by_use, name) for name in names]
