"""The inputs of `monitor` as one stream: files of events, folders, standard input and agent logs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike
from wakeline.core.masking import excerpt
from wakeline.core.skipped import Skipped, first_reasons
from wakeline.formats.limits import UnreadableError
from wakeline.formats.locations import to_path
from wakeline.production.model.event import Event
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.files import STANDARD_INPUT, open_events

_COLUMNS_SHOWN = 12
_MAP_HINT = "Say which column is which field, as in --map output=answer --map quality=correct."


class Traffic:
    """Reads inputs in the order given, and keeps the account of what was skipped."""

    def __init__(self, settings: MonitorSettings) -> None:
        self._settings = settings
        self.sources: list[str] = []
        self.skipped: list[Skipped] = []
        self.skipped_rows = 0
        self._fields: set[str] = set()
        self._unused: dict[str, None] = {}
        self._run_names = Counter[str]()

    def events(self, inputs: Iterable[PathLike]) -> Iterator[Event]:
        return chain.from_iterable(self._streams(inputs))

    def files_in_folders(self, inputs: Iterable[PathLike]) -> list[Path]:
        return [file for path in map(to_path, inputs) if path.is_dir() for file in self._event_files_in(path)]

    def check(self, events: int) -> None:
        """After reading: refuse a `--map` that names no column, and reading nothing."""
        if self._fields or self._unused:
            self._check_mapping()
        if not events:
            reasons = first_reasons(self.skipped)
            hint = f"\n  {_MAP_HINT}" if self._unused and not self._fields else ""
            raise WakelineError(f"Found no event in {', '.join(self.sources) or 'the input'}.{reasons}{hint}")

    def notes(self) -> list[str]:
        if not self._unused or {"output", "quality"} <= self._fields:
            return []
        names = ", ".join(excerpt(name, 40) for name in list(self._unused)[:_COLUMNS_SHOWN])
        return [f"Columns that were not used: {names}. {_MAP_HINT}"]

    def _streams(self, inputs: Iterable[PathLike]) -> Iterator[Iterable[Event]]:
        logs: list[Path] = []  # neighbours are read together, since one run can span several files
        for path in map(to_path, inputs):
            self.sources.append("standard input" if str(path) == STANDARD_INPUT else str(path))
            files = self._event_files(path)
            if files and logs:
                yield self._from_logs(logs)
                logs = []
            logs += [] if files else [path]
            yield from map(self._from_file, files)
        if logs:
            yield self._from_logs(logs)

    def _check_mapping(self) -> None:
        for name, column in self._settings.map.items():
            if name not in self._fields:
                known = [excerpt(key, 40) for key in [*self._unused, *self._fields - {*self._settings.map}]]
                problem = f"{', '.join(self.sources)} has no column '{column}'"
                raise WakelineError(f"--map {name}={column}: {problem}. {suggest(column, known)}")

    def _event_files(self, path: Path) -> list[Path]:
        """The files of events at `path`; none where it holds agent logs."""
        if path.is_dir():
            return self._event_files_in(path)
        return [] if path.is_file() and not self._holds_events(path) and _holds_runs(path) else [path]

    def _event_files_in(self, folder: Path) -> list[Path]:
        """A folder holds events if most of its bytes do: one of agent logs may have a table of outcomes."""
        events, others = list[Path](), list[Path]()
        for file in sorted(folder.rglob("[!.]*")):
            if file.is_file():
                (events if self._holds_events(file) else others).append(file)
        if _size(events) <= _size(others):
            return []
        self.skipped += [Skipped(str(file), "holds no events") for file in others]
        return events

    def _holds_events(self, path: Path) -> bool:
        try:
            with open_events(path, self._settings) as file:
                return file.holds_events()
        except WakelineError:
            return False

    def _from_file(self, path: Path) -> Iterator[Event]:
        with open_events(path, self._settings) as file:
            if str(path) == STANDARD_INPUT and not file.holds_events() and _holds_runs(path, file.head):
                yield from self._from_logs([path], file.content())
            else:
                yield from file.events()
        self.skipped += file.intake.skipped
        self.skipped_rows += file.intake.skipped_rows
        self._fields |= file.intake.parser.found
        self._unused |= file.intake.parser.unused

    def _from_logs(self, paths: list[Path], piped: bytes | None = None) -> Iterator[Event]:
        from wakeline.joins.log_events import log_events
        from wakeline.process.loading import Job, plan

        jobs = plan(paths) if piped is None else [Job(paths[0], named=True, piped=piped)]
        return log_events(jobs, self.skipped, self._run_names)


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def _holds_runs(path: Path, content: bytes | None = None) -> bool:
    from wakeline.process.readers.base.source import Source
    from wakeline.process.readers.registry import reader_for

    try:
        return reader_for(Source(path, content=content)) is not None
    except (OSError, UnreadableError):
        return False
