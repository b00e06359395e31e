"""Finding the user's own logs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from wakeline.core.errors import WakelineError
from wakeline.core.wording import counted
from wakeline.formats.dates import epoch
from wakeline.process.loading.families import Families
from wakeline.process.loading.identity import Identity, duplicates, identify
from wakeline.process.loading.job import Job
from wakeline.process.loading.projects import Project
from wakeline.process.loading.reading import load
from wakeline.process.loading.since import moment
from wakeline.process.loading.walking import Entry
from wakeline.process.readers.homes import Home, homes
from wakeline.process.readers.kinship import is_companion, kin_of


class _Found(NamedTuple):
    active: float  # when it was last written to
    job: Job
    cwd: str | None = None


def discover(
    since: str | date | None = None, project: str | os.PathLike[str] | None = None, last: int | None = None
) -> list[Job]:
    """Jobs for the logs in the agents' standard places, the most recently active first.

    `project` is a folder or a name. `last` counts runs, so empty sessions and copies do not use it up.
    """
    if last is not None and last < 1:
        raise WakelineError(f"--last must be 1 or more, not {last}.")
    earliest = 0 if since is None else moment(since)
    everything = _everything(homes())
    chosen = [found for found in everything if found.active >= earliest]
    jobs = [found.job for found in (chosen if project is None else _of_project(chosen, Project(project)))]
    if not jobs:
        raise WakelineError(_none_chosen(everything, since, project))
    return _one_job_per_store(jobs if last is None else _latest_runs(jobs, last))


def _of_project(sessions: list[_Found], project: Project) -> Iterator[_Found]:
    return (
        found for found in sessions if project.holds(found.job.path, found.cwd or kin_of(found.job.path).cwd)
    )


def _none_chosen(everything: list[_Found], since: object, project: object) -> str:
    filters = " and ".join(
        f"--{name} {value}" for name, value in (("since", since), ("project", project)) if value
    )
    latest = date.fromtimestamp(everything[0].active)
    return f"Found {counted(len(everything), 'session')}, the latest from {latest}, but none for {filters}."


def _everything(places: list[Home]) -> list[_Found]:
    paths = list({os.path.realpath(path): path for path in _matches(places)}.values())
    stores = [path for path in paths if path.suffix == ".db" or path.name == "storage"]
    found = [*_stored_sessions(stores), *_logs([Entry(path) for path in paths if path not in stores])]
    if not found:
        folders = "".join(f"\n  {place.folder}" for place in places)
        raise WakelineError(
            f"Found no agent logs in the standard places:{folders}\nGive a log or a folder of logs."
        )
    return sorted(found, key=lambda session: (-session.active, str(session.job.path)))


def _matches(places: list[Home]) -> Iterator[Path]:
    for folder, patterns in places:
        with suppress(OSError):
            yield from (
                path
                for pattern in patterns
                for path in sorted(folder.glob(pattern))
                if not is_companion(path)
            )


def _logs(entries: list[Entry]) -> Iterator[_Found]:
    files = [entry for entry in entries if entry.path.is_file()]
    for job in filter(None, map(Families(lambda: files).job, files)):
        with suppress(OSError):
            yield _Found(job.path.stat().st_mtime, job)


def _stored_sessions(stores: list[Path]) -> Iterator[_Found]:
    """Databases come first: the storage folder stays behind after its sessions have moved into one."""
    seen: set[str] = set()
    for path in stores:
        from wakeline.process.readers.opencode import database, storage

        job = Job(path, folder_reader="opencode.storage" if path.is_dir() else None)
        try:
            sessions = (storage if job.folder_reader else database).sessions(job.source(whole_text=False))
        except (OSError, WakelineError):
            yield _Found(0, job)  # loading it will report why
            continue
        for session in sessions:
            if session.id not in seen:
                seen.add(session.id)
                active = epoch(session.time.updated or session.time.created) or 0
                yield _Found(active, replace(job, sessions=(session.id,)), session.directory)


def _latest_runs(jobs: list[Job], count: int) -> list[Job]:
    chosen: list[Job] = []
    identities: list[Identity] = []
    for job in jobs:
        if found := [identify(run) for run in load(job).runs]:
            chosen.append(job)
            identities.extend(found)
            if len(identities) >= count and len(identities) - len(duplicates(identities)) >= count:
                break
    return chosen or jobs[:count]


def _one_job_per_store(jobs: list[Job]) -> list[Job]:
    by_path: dict[Path, list[Job]] = {}
    for job in jobs:
        by_path.setdefault(job.path, []).append(job)
    return [
        replace(first, sessions=tuple(id for job in (first, *rest) for id in job.sessions or ()) or None)
        for first, *rest in by_path.values()
    ]
