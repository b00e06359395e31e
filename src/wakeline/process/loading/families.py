"""Which logs belong together: subagents with their parents, and forks with what they copied."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from pathlib import Path

from wakeline.core.skipped import Skipped
from wakeline.process.loading.job import Job
from wakeline.process.loading.walking import Entry, walk
from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.readers.base.clipping import digest
from wakeline.process.readers.kinship import Kin, kin_of, nearby_places

# A log is compared with this many of the logs that open like it, so that time stays linear.
_MOST_EARLIER = 8


def _key(text: object) -> int:
    return digest(str(text))


class Families:
    """Built from the first lines of every input. A log with no relatives costs 24 bytes."""

    def __init__(self, entries: Callable[[], Iterable[Entry]]) -> None:
        self._children: dict[int, dict[int, tuple[Path, int]]] = {}  # by the keys of parent's id and own path
        self._searched: set[tuple[Path, str]] = set()
        paths, ids, roots = self._survey(entries())
        self._parents = {path: id for path, id in zip(paths, ids, strict=True) if id in self._children}
        self._adopted = self._find_adopted()
        shared = _repeated(roots)
        self._roots = {path: root for path, root in zip(paths, roots, strict=True) if root in shared}
        self._forks = self._rank_forks(entries()) if shared else {}

    def job(self, entry: Entry) -> Job | None:
        """None for a subagent's log that its parent's job reads."""
        key = _key(entry.path)
        if key in self._adopted and not entry.named:
            return None
        family = self._forks.get(self._roots.get(key, 0), [])
        own = self._subagents(entry.path)
        inherited = dict.fromkeys(path for relative in family for path in self._subagents(relative))
        return Job(
            entry.path,
            named=entry.named,
            subagents=own,
            earlier=tuple(takewhile(lambda path: path != entry.path, family)),
            inherited=tuple(path for path in inherited if path not in own),
            folder_reader=entry.folder_reader,
        )

    def _survey(self, entries: Iterable[Entry]) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        """Index the subagents, and give the keys of each entry's path, id and root."""
        paths, ids, roots = array("Q"), array("Q"), array("Q")
        for entry in entries:
            kin = Kin() if entry.folder_reader else kin_of(entry.path)
            self._add_child(entry.path, kin)
            if entry.named and kin.id:
                self._look_nearby(entry.path, kin)
            paths.append(_key(entry.path))
            ids.append(_key(kin.id))
            roots.append(_key(kin.root) if kin.root else 0)
        return paths, ids, roots

    def _subagents(self, path: Path) -> tuple[Path, ...]:
        key = _key(path)
        return tuple(child for _, child in self._descendants(key)) if key in self._parents else ()

    def _add_child(self, path: Path, kin: Kin) -> None:
        if is_real_id(kin.parent) and kin.parent != kin.id:
            self._children.setdefault(_key(kin.parent), {})[_key(path)] = (path, _key(kin.id))

    def _look_nearby(self, path: Path, kin: Kin) -> None:
        for place in nearby_places(path, kin):
            with suppress(OSError):
                if place not in self._searched and place[0].is_dir():
                    self._searched.add(place)
                    for other in _candidates(*place):
                        self._add_child(other, kin_of(other))

    def _descendants(self, path_key: int) -> Iterator[tuple[int, Path]]:
        ids, seen = [self._parents[path_key]], {path_key}
        for id in ids:
            for key, (path, own_id) in self._children.get(id, {}).items():
                if key not in seen:
                    seen.add(key)
                    ids.append(own_id)
                    yield key, path

    def _find_adopted(self) -> set[int]:
        """The descendants of each log that is not itself waiting to join another."""
        present = set(self._parents.values())
        waiting = {key for id in present for key in self._children[id]}
        return {key for top in self._parents if top not in waiting for key, _ in self._descendants(top)}

    def _rank_forks(self, entries: Iterable[Entry]) -> dict[int, list[Path]]:
        ranked: dict[int, list[tuple[tuple[bool, bool, int], Path]]] = {}
        for entry in entries:
            if root := self._roots.get(_key(entry.path)):
                family = ranked.setdefault(root, [])
                family.append((_rank(entry), entry.path))
                family.sort(key=lambda member: member[0])
                del family[_MOST_EARLIER:]
        return {root: [path for _, path in family] for root, family in ranked.items()}


def _repeated(keys: Sequence[int]) -> set[int]:
    return {key for key, following in pairwise(sorted(keys)) if key and key == following}


def _rank(entry: Entry) -> tuple[bool, bool, int]:
    """Shared history counts in the first of a family: the largest, so that a log that it contains is dropped.

    Named logs are never dropped, so among those the smallest is first, and the others add only what is new.
    """
    size = 0
    with suppress(OSError):
        size = entry.path.stat().st_size
    return not entry.named, kin_of(entry.path).is_fork, size if entry.named else -size


def _candidates(folder: Path, prefix: str) -> Iterator[Path]:
    if not prefix:
        return (entry.path for entry in walk(folder) if not isinstance(entry, Skipped))
    return iter(sorted(path for path in folder.iterdir() if path.name.startswith(prefix) and path.is_file()))
