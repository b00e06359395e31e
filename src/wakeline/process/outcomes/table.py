"""Outcomes from a file that the user names, matched to runs by path, id or task."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from msgspec.structs import replace

from wakeline.core.errors import WakelineError, describe
from wakeline.core.masking import excerpt, printable
from wakeline.formats.limits import UnreadableError
from wakeline.formats.tables import Table, text_lines
from wakeline.formats.text import utf8_chunks
from wakeline.process.outcomes.entries import (
    OUTCOME_FIELDS,
    RUN_FIELDS,
    TASK_FIELDS,
    Entry,
    NoVerdict,
    entries_of,
    entry_of,
)
from wakeline.process.outcomes.sidecars import bare_name
from wakeline.process.readers.base.source import Source

_EXPECTED = "Give each row a task, run or path, and an outcome such as pass, fail, true or 0."
_FOLDERS_NAMED_AFTER_RUNS = 3
_OPPOSITES = {"pass": ("fail",), "passed": ("failed",), "resolved": ("unresolved",), "success": ("failure",)}
_SUMMARY_ROW = re.compile(r"(?i)(?:grand )?(?:totals?|sum|mean|average):?")


class OutcomeTable:
    """The user's file of outcomes, indexed by run and by task."""

    def __init__(self, entries: Iterable[Entry], name: str) -> None:
        self._name = name
        self._entries: dict[str, Entry] = {}
        self._matched: set[str] = set()
        for entry in _keyed_by_what_tells_apart(list(entries)):
            self._add(entry)
        if not self._entries:
            raise WakelineError(f"{name} holds no outcomes. {_EXPECTED}")

    @classmethod
    def read(cls, path: Path) -> "OutcomeTable":
        """From CSV, JSON or JSON Lines, told by content."""
        try:
            return cls(_entries_in(Source(path)), str(path))
        except OSError as error:
            raise WakelineError(f"Cannot read {path}: {describe(error)}.") from error
        except UnreadableError as error:
            raise WakelineError(f"Cannot read {path}: {error}.") from error
        except NoVerdict as error:
            raise WakelineError(f"{path}, {error}. {_EXPECTED}") from error

    def _add(self, entry: Entry) -> None:
        name = entry.run or entry.task
        if not name and entry.outcome is None:
            return
        if not name:
            raise NoVerdict(f"{entry.where}: it names no task, run or path")
        earlier = self._entries.setdefault(_key(name), entry)
        if earlier.outcome is None:
            self._entries[_key(name)] = entry
        elif entry.outcome not in (None, earlier.outcome):
            raise WakelineError(
                f"{self._name}: '{excerpt(name)}' is a {earlier.outcome} in {earlier.where} and a "
                f"{entry.outcome} in {entry.where}. Keep one, or tell the runs apart by a path column."
            )

    def apply(self, id: str, task: str | None, path: str) -> Entry | None:
        """The row for this run, which counts as matched from now on."""
        for key in map(_key, _names(id, task, path)):
            if key in self._entries:
                self._matched.add(key)
                return self._entries[key]
        return None

    def unmatched(self) -> list[str]:
        left = (entry for key, entry in self._entries.items() if key not in self._matched and entry.outcome)
        names = (entry.run or entry.task for entry in left)
        return [excerpt(name, 200) for name in names if not _SUMMARY_ROW.fullmatch(name)]


def _key(name: str) -> str:
    return normalize("NFKC", printable(name)).replace("\\", "/").removeprefix("./").rstrip("/").casefold()


def _names(id: str, task: str | None, path: str) -> Iterator[str]:
    """What a table may call a run, the most exact first."""
    yield id
    yield path
    location = PurePosixPath(Path(os.path.abspath(path)).as_posix())
    for start in range(len(location.parts)):
        yield str(PurePosixPath(*location.parts[start:]))
    folders = location.parent.parts[::-1]
    if "agent" in folders or "agent-logs" in folders:
        yield from (above for name, above in pairwise(folders) if name.startswith("agent"))
    if task is not None:
        yield task
    yield bare_name(Path(path))
    if task is None:
        yield from folders[:_FOLDERS_NAMED_AFTER_RUNS]


def _keyed_by_what_tells_apart(entries: list[Entry]) -> list[Entry]:
    """Beside a task, a `run` or `id` column often holds a row number, or the name of the whole batch."""
    runs = [entry.run for entry in entries]
    tasks_by_run = {(entry.run, entry.task) for entry in entries}
    names_runs = len(set(runs)) == len(tasks_by_run) and not all(run.isdecimal() for run in runs)
    return entries if names_runs else [replace(entry, run="") if entry.task else entry for entry in entries]


def _entries_in(source: Source) -> list[Entry]:
    if source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UnreadableError("it is a workbook or an archive; save it as CSV")
    is_json = source.head.lstrip()[:1] == b"{" or bool(source.keys)
    rows = [] if is_json else list(_rows_in(source))
    documents = list(source.records(object)) if is_json else []
    # Half a report would make failures of the tasks that it no longer lists as resolved.
    if faults := [note for note in source.losses.notes() if "the JSON, skipped" not in note]:
        raise UnreadableError(faults[0].partition(";")[0].removesuffix(", skipped"))
    return rows or list(
        entries_of(documents[0] if len(documents) == 1 else documents, source.path.parent.name)
    )


def _rows_in(source: Source) -> Iterator[Entry]:
    with source.stream() as stream:
        lines = list(text_lines(utf8_chunks(stream, source.losses)))
    table = Table(lines, str(source.path), (*RUN_FIELDS, *TASK_FIELDS, *OUTCOME_FIELDS))
    if table.find(*OUTCOME_FIELDS) is None:
        raise NoVerdict(
            f"line {table.header_line}: no column is called outcome, resolved, passed, reward or score "
            f"(found: {excerpt(', '.join(table.columns))})"
        )
    unnamed = table.find(*RUN_FIELDS, *TASK_FIELDS) is None and table.find(*OUTCOME_FIELDS) != 0
    rows = list(table)
    if unnamed and _starts_with_data(table.columns, [cells for _, cells in rows]):
        raise NoVerdict(
            f"line {table.header_line}: this is an outcome; put a header such as task,outcome first"
        )
    for line, cells in rows:
        if len(cells) > len(table.columns):
            raise NoVerdict(f"line {line}: it has more cells than the header")
        try:
            yield entry_of(dict(zip(table.columns, cells, strict=True)), f"line {line}", cells[0] * unnamed)
        except NoVerdict:
            if not _SUMMARY_ROW.fullmatch(cells[0]):
                raise


def _starts_with_data(header: list[str], rows: list[list[str]]) -> bool:
    """`pass` can head a column, but beside a one-word name and above more such words it is a value."""
    word = header[-1].casefold()
    below = {cells[-1].casefold() for cells in rows}
    alike = _OPPOSITES.get(word, ())
    return " " not in header[0] and bool(alike) and not below.isdisjoint((word, *alike))
