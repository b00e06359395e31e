"""Finding the user's own logs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wakeline.core.errors import NoRunsError
from wakeline.core.wording import counted
from wakeline.process.loading.families import Families
from wakeline.process.loading.job import Job
from wakeline.process.loading.selection import Selection, candidates_in
from wakeline.process.loading.spreading import Spread
from wakeline.process.loading.walking import Entry, walk
from wakeline.process.readers.base.profile import Home, Kin
from wakeline.process.readers.registry import profiles


def discover(
    selection: Selection | None = None, *, project: str | os.PathLike[str] | None = None, **filters: Any
) -> list[Job]:
    """Jobs for the logs in the agents' standard places, the most recently written first."""
    selection = selection or Selection(project=project, **filters)
    kins: dict[Path, Kin] = {}
    everything = candidates_in(_own_jobs(selection, kins), Spread(), kins)
    if not everything:
        raise NoRunsError(_nothing_found())
    if jobs := selection.among(everything):
        return jobs
    raise NoRunsError(f"Found {counted(len(everything), 'session')}, but none for {selection}.")


def _own_jobs(selection: Selection, kins: dict[Path, Kin]) -> Iterator[Job]:
    entries = _each_once(entry for own in profiles() for home in own.homes for entry in logs_in(home))
    families = Families(entries.values, Spread(), kins)
    here = Path.cwd()
    projects = [
        here,
        *here.parents,
        selection.project,
        *sorted({kin.cwd for kin in kins.values() if kin.cwd}),
    ]
    return filter(None, map(families.job, (entries | _each_once(_in_projects(projects))).values()))


def _each_once(entries: Iterable[Entry]) -> dict[str, Entry]:
    return {os.path.realpath(entry.path): entry for entry in entries}


def logs_in(home: Home) -> Iterator[Entry]:
    for root in map(Path, filter(os.path.exists, home.roots())):
        with suppress(OSError):
            for match in sorted(root.glob(home.inside)) if home.inside else [root]:
                yield from _logs_at(match, home.named)


def _logs_at(place: Path, named: str) -> Iterator[Entry]:
    for entry in walk(place) if place.is_dir() else [Entry(place)]:
        if isinstance(entry, Entry) and (
            entry.path == place or entry.folder_reader or named in entry.path.name
        ):
            yield entry


def _in_projects(folders: Iterable[str | os.PathLike[str] | None]) -> Iterator[Entry]:
    """Logs that lie in a project are sought here, above here, and wherever another agent has worked."""
    names = [name for own in profiles() for name in own.project_files]
    paths = (
        os.path.join(os.path.expanduser(folder), name) for folder in filter(None, folders) for name in names
    )
    return (Entry(Path(os.path.abspath(path))) for path in paths if os.path.isfile(path))


def _nothing_found() -> str:
    places = {
        f"\n  {own.title}: {Path(home.roots()[0], home.inside)}": None
        for own in profiles()
        for home in own.homes
        if home.roots()
    }
    advice = "Give a log or a folder of logs."
    return f"Found no agent logs in the standard places. {advice} Looked in:{''.join(places)}"
