"""Lines of JSON straight to events, which takes a quarter of the time of going through a dict."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import msgspec

from wakeline.formats.dates import SURELY_SECONDS
from wakeline.formats.json_values import decode
from wakeline.formats.limits import UnreadableError
from wakeline.production.model.event import Event
from wakeline.production.sources.records import BadRecordError, EventParser, Layout
from wakeline.production.sources.values import Spelling

_MISFIT = (msgspec.DecodeError, ValueError, RecursionError)
_MOST_KEYS = 200


class LineParser:
    """Takes lines with known keys and clean values itself, and leaves all others to the general parser."""

    def __init__(self, shape: type[Event], general: EventParser, spelling: Spelling) -> None:
        self._decode = msgspec.json.Decoder(shape).decode
        self._general, self._time = general, spelling.time

    def parse(self, line: msgspec.Raw) -> Event:
        try:
            event = self._decode(line)
            time = event.time
            if time is not None and not (type(time) is float and 0 <= time < SURELY_SECONDS):
                event.time = self._time(time)
            if event.trace or event.output:
                return event
        except _MISFIT:
            pass
        try:
            return self._general.parse(decode(line, object))  # type: ignore[arg-type]
        except UnreadableError as error:
            raise BadRecordError(str(error)) from error


def shape_of(sample: Sequence[Any], mapping: Mapping[str, str]) -> type[Event] | None:
    """An event under the keys of these records; None unless most of them fit it, each key in one way."""
    keys = tuple({key: None for record in sample if isinstance(record, dict) for key in record})
    layout = Layout(keys[:_MOST_KEYS], mapping)
    others = tuple(key for key in keys if key not in layout.columns.values())
    if layout.paths or layout.members or mapping.keys() - layout.columns or Layout(others, {}).names:
        return None
    types = {field.name: field.type for field in msgspec.structs.fields(Event)}
    types["time"] = float | int | str | None
    fields = [(name, types[name], column) for name, column in layout.columns.items()]
    fields += [(f"other{position}", msgspec.Raw, key) for position, key in enumerate(others)]
    try:
        made = msgspec.defstruct(
            "Line",
            [
                (name, kind, msgspec.field(default=getattr(Event(), name, None), name=key))
                for name, kind, key in fields
            ],
            bases=(Event,),
            kw_only=True,
            forbid_unknown_fields=True,
        )
    except ValueError:  # two fields from one key, or a key that no field can have
        return None
    shape = cast(type[Event], made)
    return shape if 2 * sum(_fits(record, shape) for record in sample) > len(sample) else None


def _fits(record: Any, shape: type[Event]) -> bool:
    try:
        msgspec.json.decode(msgspec.json.encode(record), type=shape)
    except _MISFIT:
        return False
    return True
