"""Naming the project that a run worked on."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, islice
from zlib import crc32

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Trajectory

# `shop/.claude/worktrees/x`, `shop.worktrees/x` and `shop__worktrees/x` are all work on `shop`.
_BESIDE_ITS_PROJECT = r"(?:/\.\w+)?(?:/\.?|\.|__|-)worktrees/.*"
# Tools that keep work trees under the home folder put the project's name in the path.
_UNDER_HOME = r"/\.\w+/worktrees/(?:[0-9a-f]{4,8}/)?([^/]+)|/conductor/workspaces/([^/]+)"
_HOME = r"(?i)(?:[a-z]:|/mnt/[a-z])?/(?:(?:home|users)/[^/]+|root)(?=/|$)"
_TEMPORARY = r"(?i)/(?:te?mp|var/folders)/"
_HOLDS_PROJECTS = (
    r"(?i)~|\w:|code|coding|desktop|dev|developer|development|documents|downloads|git|github|github\.com|mnt|opt"
    r"|projects?|repos?|sources?|src|srv|te?mp|work|workspaces?"
)
_FILES_OF_A_RUN, _FILES_OF_A_PLACE, _FILES_OF_A_CLONE = 32, 2000, 2
_DEEPEST_FOLDER = 16
_KEEPS_ITS_NAME = 0.75  # of the runs of all projects of that name


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Where a run worked."""

    name: str
    folder: str = ""  # empty where it tells nothing of the project, as that of a temporary copy does
    repository: str | None = None
    in_repository: bool = False


def place_of(run: Trajectory) -> Place:
    name, folder = _located(run.cwd)
    return Place(name, folder, run.repository, bool(run.in_repository))


def files_of(run: Trajectory) -> bytes:
    """Checksums of the first files that it worked on. Those at the top have the same names in any project."""
    top = (run.cwd or "").replace("\\", "/").rstrip("/") + "/"
    paths = (
        step.path[len(top) :]
        for agent in run.agents
        for call in agent.calls
        for step in call.operations
        if step.kind in (Kind.READ, Kind.WRITE) and step.path and step.path.startswith(top)
    )
    nested = islice((path for path in paths if "/" in path and path[0] != "."), _FILES_OF_A_RUN)
    return array("I", sorted(set(map(checksum, nested)))).tobytes()


def folder_marks(cwd: str | None) -> bytes:
    """Checksums of the paths and names by which `--project` finds a folder. The history holds no text."""
    names = cwd.replace("\\", "/").rstrip("/").split("/")[:_DEEPEST_FOLDER] if cwd else []
    paths = {"/".join(names[:end]) + "/" for end in range(1, len(names) + 1)}
    stretches = {"/".join(names[a:b]).casefold() for a, b in combinations(range(len(names) + 1), 2)}
    return array("I", sorted(map(checksum, paths | stretches))).tobytes()


def checksum(path: str) -> int:
    return crc32(path.encode(errors="replace"))


def project_name(cwd: str | None) -> str | None:
    """The work folder's name. A git work tree counts as the project that it belongs to."""
    return _located(cwd)[0] or None


def _located(cwd: str | None) -> tuple[str, str]:
    folder = re.sub(r"^/?([a-z]):", lambda drive: f"{drive[1].upper()}:", (cwd or "").replace("\\", "/"))
    if managed := re.match(rf"{_HOME}(?:{_UNDER_HOME})", folder):
        return excerpt(managed[1] or managed[2]), ""
    folder = re.sub(_BESIDE_ITS_PROJECT, "", folder.rstrip("/"))
    name = "~" if re.fullmatch(_HOME, folder) else excerpt(folder.rpartition("/")[2])
    return name, "" if re.search(_TEMPORARY, folder) else folder


def project_names(runs: Iterable[tuple[Place, bytes]]) -> dict[Place, str]:
    """For runs' places and `files_of`. Subfolders and clones take their project's name."""
    counts: Counter[Place] = Counter()
    files: defaultdict[Place, set[int]] = defaultdict(set)
    for place, touched in runs:
        if place.name:
            counts[place] += 1
            files[place].update(array("I", touched) if len(files[place]) < _FILES_OF_A_PLACE else ())
    best_known_last = sorted(counts, key=lambda place: (bool(place.repository), place.in_repository))
    folders = {place.folder: place for place in best_known_last}
    roots = {place: _root(folders[place.folder], folders) if place.folder else place for place in counts}
    for place, root in roots.items():
        files[root] |= files[place]
    originals = _originals({root: files[root] for root in roots.values()})
    namesakes: defaultdict[str, Counter[Place]] = defaultdict(Counter)
    for place, root in roots.items():
        namesakes[originals[root].name][originals[root]] += counts[place]
    names = {root: name for group in namesakes.values() for root, name in _told_apart(group).items()}
    return {place: names[originals[root]] for place, root in roots.items()}


def _root(place: Place, folders: dict[str, Place]) -> Place:
    """The outermost folder that a run worked in and that may be the same repository."""
    above = place.folder
    while above := above.rpartition("/")[0]:
        if (outer := folders.get(above)) is None or outer.name == "~":
            continue
        if outer.repository and place.repository:
            place = outer if outer.repository == place.repository else place
        elif outer.in_repository or not (place.in_repository or re.fullmatch(_HOLDS_PROJECTS, outer.name)):
            place = outer
    return place


def _originals(files: dict[Place, set[int]]) -> dict[Place, Place]:
    """A clone has its original's remote, or else its name and some of its files."""

    def order(place: Place) -> tuple[object, ...]:
        is_renamed = not (place.repository or "").endswith(f"/{place.name.lower()}")
        return is_renamed, not place.folder, -len(files[place]), place.folder, place.name

    originals: dict[Place, Place] = {}
    by_remote: dict[str, Place] = {}
    by_file: dict[tuple[str, int], Place] = {}
    for place in sorted(files, key=order):
        own = [(place.name, file) for file in sorted(files[place])]
        shared = Counter(by_file[key] for key in own if key in by_file).most_common(1)
        original = next((other for other, count in shared if count >= _FILES_OF_A_CLONE), place)
        originals[place] = by_remote.setdefault(place.repository, original) if place.repository else original
        for key in own:
            by_file.setdefault(key, originals[place])
    return originals


def _told_apart(namesakes: Counter[Place]) -> dict[Place, str]:
    """As `work/api` and `oss/api`. With one folder a person they are clones, unless the remotes differ."""
    homes = Counter(_home(place.folder) for place in namesakes if place.folder)
    if len({place.repository for place in namesakes} - {None}) < 2 and max(homes.values(), default=0) < 2:
        return {place: place.name for place in namesakes}
    paths = {place: (place.folder or place.repository or place.name).split("/") for place in namesakes}
    depth, distinct = 2, len(set(map(tuple, paths.values())))
    while len({tuple(path[-depth:]) for path in paths.values()}) < distinct:
        depth += 1
    names = {place: _shown(place, "/".join(path[-depth:])) for place, path in paths.items()}
    ((busiest, runs),) = namesakes.most_common(1)
    return names | {busiest: busiest.name} if runs >= _KEEPS_ITS_NAME * namesakes.total() else names


def _shown(place: Place, ending: str) -> str:
    """Without the name of a user."""
    inside = place.folder.removeprefix(_home(place.folder))
    reaches_home = inside != place.folder and len(ending) >= len(inside)
    return excerpt(f"~{inside}" if reaches_home else ending)


def _home(folder: str) -> str:
    return home[0] if (home := re.match(_HOME, folder)) else ""
