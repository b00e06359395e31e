"""Choosing runs by their times and their project."""

import os
import re
import time
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from functools import partial
from itertools import chain
from math import inf
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from wakeline.core.errors import NoRunsError, WakelineError, suggest
from wakeline.core.executor import Executor
from wakeline.core.skipped import Skipped
from wakeline.core.wording import counted
from wakeline.formats.dates import AmbiguousDateError, is_day_first
from wakeline.formats.locations import is_remote
from wakeline.process.loading.identity import Identity, duplicates, identify
from wakeline.process.loading.job import Job
from wakeline.process.loading.planning import Input, plan
from wakeline.process.loading.reading import load
from wakeline.process.loading.spreading import Spread
from wakeline.process.loading.walking import last_written
from wakeline.process.projects import checksum
from wakeline.process.readers.base.profile import Kin
from wakeline.process.readers.registry import kin_of
from wakeline.process.trajectory import Call, Trajectory

if TYPE_CHECKING:
    from wakeline.process.spending import RunRecord

_AGO = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+?)s?(?: ago)?")
_HOUR, _DAY = 3600, 86400
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), _HOUR),
    **dict.fromkeys(("d", "day"), _DAY),
    **dict.fromkeys(("w", "week"), 7 * _DAY),
    **dict.fromkeys(("mo", "month"), 30 * _DAY),
    **dict.fromkeys(("y", "year"), 365 * _DAY),
}
_LONGEST_MONTH = 31
_DAYS_BACK = {"today": 0, "yesterday": 1}


class Candidate(Struct):
    """A log, or one session of a store, with what is known of it before it is read."""

    job: Job
    kin: Kin
    latest: float  # nothing in it is later than this


class Selection(Struct, frozen=True, kw_only=True):
    """Which runs are wanted. It is false where that is all of them."""

    since: str | date | None = None  # active at or after this, by the times in the log
    until: str | date | None = None  # begun before this; a day or a month counts whole
    project: str | os.PathLike[str] | None = None  # a folder, or the name of one
    last: int | None = None  # counts runs, so empty sessions and copies do not use it up
    timezone: str | None = None  # where days start; by default the local one

    def __post_init__(self) -> None:
        if self.last is not None and self.last < 1:
            raise WakelineError(f"--last must be 1 or more, not {self.last}.")
        start, end = self.period()
        if start >= end:
            raise WakelineError(f"--since {self.since} is not before --until {self.until}.")

    def __bool__(self) -> bool:
        return bool(str(self))

    def __str__(self) -> str:
        given = ((name, getattr(self, name)) for name in ("since", "until", "project", "last"))
        return " and ".join(f"--{name} {value}" for name, value in given if value is not None)

    def period(self) -> tuple[float, float]:
        """The start and the end, in seconds since the epoch."""
        zone = time_zone(self.timezone)
        start = -inf if self.since is None else moment(self.since, zone)
        if self.until is None:
            return start, inf
        end = datetime.fromtimestamp(moment(self.until, zone), zone)
        if re.fullmatch(r"\d{4}-\d\d?|[A-Za-z]+ \d{4}", str(self.until)):
            return start, (end + timedelta(days=_LONGEST_MONTH)).replace(day=1).timestamp()
        is_day = ":" not in str(self.until) and end.time() == datetime.min.time()
        return start, (end + timedelta(days=is_day)).timestamp()

    def remembered(self, records: Iterable["RunRecord"]) -> list["RunRecord"]:
        """The wanted ones of runs that have no log. `last` counts those with a log alone."""
        start, end = self.period()
        project = None if self.project is None else _Project(self.project)
        return [
            one
            for one in records
            if (one.ended or one.started or -inf) >= start and (one.started or -inf) < end
            if self.last is None and (project is None or project.held(one))
        ]

    def among(self, candidates: list[Candidate]) -> list[Job]:
        """Jobs for the wanted runs. A log is read only where its start and its file's time leave doubt."""
        ordered = sorted(candidates, key=lambda found: (-found.latest, str(found.job.path)))
        return _one_job_per_store(_Chooser(self).jobs(ordered) if self else (found.job for found in ordered))


def select(
    paths: Iterable[Input], selection: Selection, executor: Executor | None = None
) -> list[Job | Skipped]:
    """What `plan` gives for `paths`, narrowed to the selected runs."""
    planned = list(plan(paths, executor))
    if not selection:
        return planned
    jobs = [job for job in planned if isinstance(job, Job)]
    candidates = candidates_in(jobs, Spread(executor, waits=any(is_remote(job.path) for job in jobs)), {})
    chosen = {job.path: job for job in selection.among(candidates)}
    if candidates and not chosen:
        raise NoRunsError(f"Found {counted(len(candidates), 'log')}, but no run for {selection}.")
    kept = (chosen.get(item.path) if isinstance(item, Job) else item for item in planned)
    return list(filter(None, kept))


def candidates_in(jobs: Iterable[Job], spread: Spread, kins: dict[Path, Kin]) -> list[Candidate]:
    """One for each log, and one for each session of a store, unless an earlier store has it too.

    `kins` are those that are known already.
    """
    found: dict[object, Candidate] = {}
    for candidate in chain.from_iterable(spread.map(partial(_candidates, kins), jobs)):
        found.setdefault(candidate.job.sessions or candidate.job.path, candidate)
    return list(found.values())


def _candidates(kins: dict[Path, Kin], job: Job) -> list[Candidate]:
    kin = (
        Kin()
        if job.piped or job.folder_reader
        else kins.get(job.path) or replace(kin_of(job.path), nearby=tuple)
    )
    sessions = None if kin.id else _stored_sessions(job)
    if sessions is None:
        return [
            Candidate(job, kin, max(last_written(path, kin.started) for path in (job.path, *job.sequels)))
        ]
    return [Candidate(replace(job, sessions=(own.id or "",)), own, own.ended or inf) for own in sessions]


def _stored_sessions(job: Job) -> list[Kin] | None:
    with suppress(OSError, WakelineError):  # loading it will report why
        source = job.source(whole_text=False)
        if sessions := getattr(job.reader(source), "sessions", None):
            return list(sessions(source))
    return None


class _Chooser:
    def __init__(self, selection: Selection) -> None:
        self._start, self._end = selection.period()
        self._project = None if selection.project is None else _Project(selection.project)
        self._last = selection.last

    def jobs(self, newest_first: list[Candidate]) -> Iterator[Job]:
        possible = filter(self._is_possible, newest_first)
        if self._last is not None:
            yield from self._latest(possible, self._last)
            return
        for found in possible:
            if self._is_certain(found.kin):
                yield found.job
            else:
                yield from _narrowed(found.job, *self._runs(found))

    def _is_possible(self, found: Candidate) -> bool:
        if found.latest < self._start or (found.kin.started or 0) >= self._end:
            return False
        return (
            self._project is None or not found.kin.cwd or self._project.holds(found.job.path, found.kin.cwd)
        )

    def _is_certain(self, kin: Kin) -> bool:
        in_time = (kin.ended or kin.started or -inf) >= self._start and (kin.started or self._end == inf)
        return bool(in_time) and (self._project is None or bool(kin.cwd))

    def _runs(self, found: Candidate) -> tuple[list[tuple[float, str, Identity]], int]:
        """The end, id and identity of each wanted run of a log, and how many runs it has."""
        wanted, total = [], 0
        for run in load(found.job).runs:
            total += 1
            started, ended = _span(run) or (found.latest, found.latest)
            in_project = self._project is None or self._project.holds(
                found.job.path, found.kin.cwd or run.cwd
            )
            if ended >= self._start and (started < self._end or self._end == inf) and in_project:
                wanted.append((ended, run.id, identify(run)))
        return wanted, total

    def _latest(self, newest_first: Iterable[Candidate], count: int) -> Iterator[Job]:
        best: list[tuple[float, str, Identity]] = []
        read: dict[int, tuple[Job, int]] = {}  # by the id of a run's identity
        for found in newest_first:
            if len(best) == count and found.latest <= best[-1][0]:
                break
            wanted, total = self._runs(found)
            read.update((id(run[2]), (found.job, total)) for run in wanted)
            best = sorted(best + wanted, key=lambda run: -run[0])
            copies = duplicates([identity for *_, identity in best])
            best = [run for position, run in enumerate(best) if position not in copies][:count]
        for run in best:
            job, total = read[id(run[2])]
            yield from _narrowed(job, [run], total)


def _span(run: Trajectory) -> tuple[float, float] | None:
    """When a run began and ended. Without a start, its times are no clock times."""
    if run.started is None:
        return None
    events = (event for agent in run.agents for event in agent.events)
    times = ((event.ended if type(event) is Call else None) or event.time or 0 for event in events)
    return run.started, max(run.started, max(times, default=0))


def _narrowed(job: Job, wanted: list[tuple[float, str, Identity]], total: int) -> list[Job]:
    if not wanted:
        return []
    return [job if len(wanted) == total else replace(job, sessions=tuple(id for _, id, _ in wanted))]


def _one_job_per_store(jobs: Iterable[Job]) -> list[Job]:
    by_path: dict[Path, list[Job]] = {}
    for job in jobs:
        by_path.setdefault(job.path, []).append(job)
    return [
        replace(first, sessions=tuple(id for job in (first, *rest) for id in job.sessions or ()) or None)
        for first, *rest in by_path.values()
    ]


def time_zone(name: str | None) -> tzinfo | None:
    """None is the machine's own."""
    if name is None:
        return None
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo("UTC" if name.lower() == "utc" else name)
    except (KeyError, ValueError, OSError):
        zones = available_timezones()
        near = [zone for zone in zones if name.lower().replace(" ", "_") in zone.lower()]
        mend = suggest(name, near[:5]) if near else "Give a name such as Europe/Berlin or UTC."
        raise WakelineError(f"Unknown time zone '{name}'. {mend}") from None


def moment(since: str | date, zone: tzinfo | None = None) -> float:
    """Seconds since the epoch. A date with no zone of its own is in `zone`, or else in local time."""
    text = str(since).strip()
    today = datetime.now(zone).date()
    if (word := text.lower()) in _DAYS_BACK:
        text = str(today - timedelta(days=_DAYS_BACK[word]))
    if re.fullmatch(r"\d+M", text):
        raise WakelineError(f"'{text}' may be minutes or months. Write {text[:-1]}min or {text[:-1]}mo.")
    if (ago := _AGO.fullmatch(word)) and ago[2] in _SECONDS:
        return time.time() - float(ago[1]) * _SECONDS[ago[2]]
    from dateutil.parser import parse

    try:
        if re.search(r"\d{4}\D|\D\d{4}|^\d{8}$|[a-z]{3}\W+\d|\d\W+[a-z]{3}", word) or word in _DAYS_BACK:
            when = parse(text, default=datetime(today.year, 1, 1), dayfirst=is_day_first(text, None))
            return when.replace(tzinfo=when.tzinfo or zone).timestamp()
    except AmbiguousDateError as error:
        raise WakelineError(f"'{text}' {error}. Write it as 2026-03-01.") from error
    except (ValueError, OverflowError, OSError):
        pass
    raise WakelineError(f"Cannot read '{text}' as a time. Give one like 7d, 12h, yesterday or 2026-03-01.")


class _Project:
    """A folder, with all that is below it; or the name of the work folder or of one above it."""

    def __init__(self, given: str | os.PathLike[str]) -> None:
        text = os.path.expanduser(os.fspath(given))
        is_folder = os.path.isabs(text) or os.path.isdir(text)
        self._folders = {os.path.abspath(text), os.path.realpath(text)} if is_folder else set()
        is_name = not os.path.isabs(text) and not text.startswith(("./", "..")) and text != "."
        self._name = text.strip("/").casefold() if is_name else None

    def holds(self, log: Path, cwd: str | None) -> bool:
        if cwd is None:
            return self._by_place(log)
        if any(PurePath(cwd).is_relative_to(folder) for folder in self._folders):
            return True
        return self._name is not None and f"/{self._name}/" in cwd.replace("\\", "/").casefold() + "/"

    def held(self, run: "RunRecord") -> bool:
        """As `holds`, by the checksums of its folder. A record without them goes by its project's name."""
        folders = {folder.replace("\\", "/").rstrip("/") + "/" for folder in self._folders}
        if run.folder:
            wanted = map(checksum, filter(None, (*folders, self._name)))
            return not set(array("I", run.folder)).isdisjoint(wanted)
        ending = f"/{run.project}/".casefold().removeprefix("/~")
        is_named = run.project is not None and f"/{self._name}/" in ending
        return is_named or (ending != "/" and any(folder.casefold().endswith(ending) for folder in folders))

    def _by_place(self, log: Path) -> bool:
        """With no work folder in the log, the log's own folder spells it: with dashes, or as its SHA-256."""
        from hashlib import sha256

        names = set(log.parts[-4:-1])
        spellings = {re.sub(r"[\W_]", "-", folder) for folder in self._folders}
        spellings |= {spelling.lstrip("-") for spelling in spellings}
        spellings |= {sha256(os.fsencode(folder)).hexdigest() for folder in self._folders}
        by_name = self._name is not None and any(
            f"-{name}".casefold().endswith(f"-{self._name}") for name in names
        )
        return by_name or not names.isdisjoint(spellings)
