"""`wakeline.volume`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from wakeline.api.audit import Names, audit_settings
from wakeline.code.loading import FactStore, load_project
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.folder import project_top, read_folder
from wakeline.code.sources.git import Repository
from wakeline.code.sources.tree import Tree
from wakeline.code.volume.groups import read_groups
from wakeline.code.volume.result import ENOUGH_SAMPLES, Volume
from wakeline.core.errors import WakelineError
from wakeline.core.extras import require
from wakeline.core.files import PathLike
from wakeline.core.masking import printable
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list
from wakeline.core.skipped import Skipped

Groups = dict[Path, dict[str, str]]
_Version = tuple[str, Tree, dict[str, str], str | None]  # name, files, groups, commit
_HISTORY_NOTE = (
    "Commits of one project are not independent, so the p-values are too small and the intervals too narrow."
)


def volume(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    history: bool = False,
    commits: int = 30,
    groups: PathLike | Mapping[str, Iterable[PathLike]] | None = None,
    select: Names = None,
    ignore: Names = None,
    exclude: Names = None,
    config: PathLike | None = None,
    jobs: int | None = 1,
    cache: bool = True,
    progress: Progress = no_progress,
) -> Volume:
    """Relate smells to lines of code, over the projects at `paths` or over `commits` commits of one.

    `groups` is a table with a column `path` and one per factor, or maps each group's name to its projects.
    All samples are audited with the same settings.
    """
    require("stats", "scipy", purpose="wakeline volume")
    projects = _projects([Path(path) for path in as_list(paths)], _read_groups(groups))
    if history and len(projects) > 1:
        raise WakelineError("--history follows one repository. Name only one.")
    first, is_history = next(iter(projects)), len(projects) == 1
    start = first.resolve() if is_history else Path()
    settings = audit_settings(config, start, select=select, ignore=ignore, exclude=exclude)
    versions = _commits(first, commits, progress) if is_history else _folders(projects, progress)
    return _analyse(versions, settings, FactStore(jobs=jobs, cache=cache), is_history)


def _analyse(
    versions: Iterable[_Version], settings: AuditSettings, store: FactStore, is_history: bool
) -> Volume:
    from wakeline.code.volume.analysis import FEWEST_SAMPLES, factors, sample_of, trends

    samples, skipped = [], []
    for name, tree, labels, commit in versions:
        project = load_project(tree, settings, store)
        sample = sample_of(project, printable(name), labels, commit)
        samples += [sample] if sample else []
        skipped += _skipped(printable(name), project.skipped.values(), has_code=sample is not None)
    if len(samples) < FEWEST_SAMPLES:
        unit = "commits" if is_history else "projects"
        raise WakelineError(f"A trend needs {FEWEST_SAMPLES} {unit} with source code; found {len(samples)}.")
    notes = _caveats(len(samples), is_history)
    return Volume(
        "history" if is_history else "projects", trends(samples), factors(samples), samples, skipped, notes
    )


def _skipped(name: str, entries: Iterable[Skipped], *, has_code: bool) -> list[Skipped]:
    if not has_code:
        return [Skipped(name, "no source code to audit")]
    return [Skipped(printable(f"{name}: {entry.path}"), entry.reason) for entry in dict.fromkeys(entries)]


def _caveats(samples: int, is_history: bool) -> list[str]:
    few = [f"With {samples} samples, only a strong trend can show."] if samples < ENOUGH_SAMPLES else []
    return [_HISTORY_NOTE, *few] if is_history else few


def _read_groups(groups: PathLike | Mapping[str, Iterable[PathLike]] | None) -> Groups:
    if groups is None:
        return {}
    if not isinstance(groups, Mapping):
        return read_groups(Path(groups))
    return {Path(path): {"group": name} for name, paths in groups.items() for path in as_list(paths)}


def _projects(paths: list[Path], groups: Groups) -> Groups:
    """Those named and those in a group, each once. A row may give just the name of a named folder."""
    found = {path.resolve(): (path, dict[str, str]()) for path in paths}
    by_name = {path.name: path for path in found}
    for path, labels in groups.items():
        place = path.resolve() if os.path.exists(path) else by_name.get(str(path), path)
        found.setdefault(place, (path, {}))[1].update(labels)
    return dict(found.values()) or {Path(): {}}


def _folders(projects: Groups, progress: Progress) -> Iterator[_Version]:
    tops = [project_top([path]) for path in projects]
    for done, (top, (path, labels)) in enumerate(zip(tops, projects.items(), strict=True)):
        progress(done, len(projects))
        yield path.as_posix(), read_folder(top, [path]), labels, None


def _commits(path: Path, most: int, progress: Progress) -> Iterator[_Version]:
    """Evenly spaced along the first parents, the first and the last among them."""
    top = project_top([path])
    with Repository(top) as git:
        if not (head := git.commit("HEAD")):
            raise WakelineError(f"{path} has no git history. Name a repository, or at least three projects.")
        focus = "/".join(path.resolve().relative_to(top).parts)
        line = git.mainline(head, focus or ".")
        steps = range(most) if line else ()
        chosen = dict.fromkeys(line[round(step * (len(line) - 1) / max(1, most - 1))] for step in steps)
        for done, (commit, date) in enumerate(chosen):
            progress(done, len(chosen))
            yield f"{date} {commit[:8]}", replace(git.tree(commit), focus=(focus,)), {}, commit
