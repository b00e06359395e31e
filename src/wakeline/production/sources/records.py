"""Flat records to events."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt
from wakeline.formats.tables import find_column
from wakeline.production.model.event import FIELDS, Event
from wakeline.production.sources.values import Spelling

ALIASES = {
    "time": ("timestamp",),
    "trace": ("trace_id",),
    "service": ("service.name",),
    "environment": ("deployment.environment.name",),
    "session": ("session_id", "conversation_id"),
    "user": ("user_id",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
}
_MEMBER = re.compile(
    r"(features|attributions|scores)[._: ]\s*(.+)|(feature|attribution|score)\.(.+)", re.IGNORECASE
)
_MOST_LAYOUTS = 1024
_MOST_UNUSED = 50


class BadRecordError(WakelineError):
    """One record is unusable. `problem` leaves out the value, so that records can be counted by it."""

    def __init__(self, problem: str, value: object = None) -> None:
        self.problem = problem
        self.value = "" if value is None else excerpt(str(value), 40)
        super().__init__(f"{problem}: '{self.value}'" if self.value else problem)


class Layout:
    """Where the fields are, in records with one set of keys."""

    def __init__(self, keys: tuple[str, ...], mapping: Mapping[str, str]) -> None:
        self.columns: dict[str, str] = {}
        self.paths: dict[str, list[str]] = {}  # into nested objects
        for name, column in mapping.items():
            if (position := find_column(keys, column)) is not None:
                self.columns[name] = keys[position]
            elif "." in column and column.partition(".")[0] in keys:
                self.paths[name] = column.split(".")
        self._find_unmapped([key for key in keys if key not in self.columns.values()], mapping)
        self.names = [*self.columns, *self.paths]
        self.fields = {name.partition(".")[0] for name in self.names}
        self.members = [(name, *name.split(".", 1)) for name in self.names if "." in name]
        self.plain = not self.paths and all(name == column for name, column in self.columns.items())
        self.plain &= not any(name in keys for name in mapping)
        # The fields that needed reading in an earlier record. The rest are only checked, which is faster.
        self.loose: list[str] = []

    def _find_unmapped(self, keys: list[str], mapping: Mapping[str, str]) -> None:
        for name in FIELDS:
            if (
                name not in mapping
                and (position := find_column(keys, name, *ALIASES.get(name, ()))) is not None
            ):
                self.columns[name] = keys[position]
        for key in keys:
            if member := _MEMBER.fullmatch(key):
                group = (member[1] or member[3] + "s").lower()
                self.columns.setdefault(f"{group}.{member[2] or member[4]}", key)

    def pick(self, record: Mapping[str, Any]) -> dict[str, Any]:
        if self.plain and not self.members:
            return dict(record)
        fields = {name: record[column] for name, column in self.columns.items()}
        for name, path in self.paths.items():
            fields[name] = _nested(record, path)
        for name, group, member in self.members:
            if not isinstance(known := fields.get(group), dict):
                known = {}
            fields[group] = {**known, member: fields.pop(name)}
        return fields


def _nested(value: Any, path: list[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


class EventParser:
    """Reads records whose keys are the fields, in any spelling, or the columns that `mapping` names."""

    def __init__(self, mapping: Mapping[str, str] | None = None, spelling: Spelling | None = None) -> None:
        self._mapping = mapping or {}
        self._spelling = spelling or Spelling()
        self._readers = self._spelling.readers()
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self.found: set[str] = set()  # the fields that some record had a column for
        self.unused: dict[str, None] = {}  # the first keys that are no field

    def parse(self, record: Mapping[str, Any]) -> Event:
        """The record's event, or BadRecordError."""
        if type(record) is not dict and not isinstance(record, Mapping):
            raise BadRecordError("not an object of fields")
        layout = self._layouts.get(keys := tuple(record)) or self._new_layout(keys)
        fields = layout.pick(record)
        if layout.loose:
            self._read(fields, layout.loose)
        try:
            return msgspec.convert(fields, Event)
        except (msgspec.ValidationError, UnicodeError):
            return self._parse_slowly(layout.pick(record), layout)

    def fields_of(self, record: Mapping[str, Any]) -> set[str]:
        """The fields that the record has a key for."""
        return (self._layouts.get(keys := tuple(record)) or self._new_layout(keys)).fields

    def _new_layout(self, keys: tuple[str, ...]) -> Layout:
        layout = Layout(tuple(key for key in keys if isinstance(key, str)), self._mapping)
        if len(self.unused) < _MOST_UNUSED:
            used = {*layout.columns.values(), *(path[0] for path in layout.paths.values())}
            self.unused.update(dict.fromkeys(str(key) for key in keys if key not in used))
        if not layout.names:
            raise BadRecordError("no key is a field of an event", ", ".join(map(str, keys)))
        always = ("time", *(("quality", "confidence", "scores") if self._spelling.scale else ()))
        layout.loose = [name for name in always if name in layout.fields]
        # Text is a valid feature, so no check would tell that a cell holds a number.
        layout.loose += {group for _, group, _ in layout.members if group == "features"}
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        self._layouts[keys] = layout
        self.found.update(name for name in layout.names if name in self._mapping or name in FIELDS)
        return layout

    def _parse_slowly(self, given: dict[str, Any], layout: Layout) -> Event:
        fields = {name: value for name, value in given.items() if name in FIELDS and value is not None}
        self._read(fields, [name for name in fields if name in self._readers])
        layout.loose += [name for name in fields if name not in layout.loose and not _fits(name, given[name])]
        return Event(**fields)

    def _read(self, fields: dict[str, Any], names: list[str]) -> None:
        for name in names:
            if (value := fields[name]) is not None:
                try:
                    fields[name] = self._readers[name](value)
                except ValueError as error:
                    raise BadRecordError(f"{name} {error}", value) from error


def _fits(name: str, value: object) -> bool:
    try:
        msgspec.convert({name: value}, Event)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True
