"""Which logs belong together: subagents with their parents, and forks with what they copied."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile, tee
from pathlib import Path

from msgspec.structs import replace

from wakeline.core.skipped import Skipped
from wakeline.formats.limits import UnreadableError
from wakeline.formats.losses import Losses
from wakeline.formats.text import utf8_chunks
from wakeline.process.loading.job import Job
from wakeline.process.loading.spreading import Answer, Item, Spread
from wakeline.process.loading.walking import Entry, last_written, walk
from wakeline.process.readers.base.builder import is_random_id, is_real_id
from wakeline.process.readers.base.clipping import digest
from wakeline.process.readers.base.profile import Kin
from wakeline.process.readers.registry import kin_of

# A log is compared with this many of the logs that open like it, so that time stays linear.
_MOST_EARLIER = 16
_LONGEST_ID = 256
_Sought = tuple[Path, float, bytes]  # a log that starts midway, its start, and its first reply's id


def _key(text: object) -> int:
    return digest(str(text))


def _opening_key(kin: Kin) -> int:
    """Equal for logs that open with the same reply. An id that may be a counter needs the time beside it."""
    if kin.first_reply is None:
        return 0
    return _key(kin.first_reply if is_random_id(kin.first_reply) else (kin.first_reply, kin.started))


class Families:
    """Built from the first lines of every input. A log with no relatives costs 32 bytes."""

    def __init__(
        self, entries: Callable[[], Iterable[Entry]], spread: Spread, kins: dict[Path, Kin] | None = None
    ) -> None:
        """`kins` is filled with what those lines say, for a caller that would read them again."""
        self._spread = spread
        self._kins = kins
        self._children: dict[int, dict[int, tuple[Path, int]]] = {}  # by the keys of parent's id and own path
        self._sequels: dict[int, dict[str, Path]] = {}  # by the key of the id, and the file's name
        self._midway: dict[Path, Kin] = {}
        self._searched: set[tuple[Path, str]] = set()
        paths, ids, openings, starts = self._survey(entries())
        self._parents = {path: id for path, id in zip(paths, ids, strict=True) if id in self._children}
        self._continued = self._find_continued(paths, ids)
        self._adopted = self._find_adopted()
        shared = _repeated(openings)
        self._openings = {path: key for path, key in zip(paths, openings, strict=True) if key in shared}
        self._forks = self._rank_forks(entries()) if shared else {}
        self._origins = self._find_origins(zip(entries(), starts, strict=False)) if self._midway else {}

    def job(self, entry: Entry) -> Job | None:
        """None for the log of a subagent, or a later part of a log, that another job reads."""
        key = _key(entry.path)
        if (key in self._adopted and not entry.named) or self._continued.get(key) == ():
            return None
        origins, forks = self._origins.get(entry.path, []), self._forks.get(self._openings.get(key, 0), [])
        own = self._subagents(entry.path)
        inherited = dict.fromkeys(path for relative in origins + forks for path in self._subagents(relative))
        return Job(
            entry.path,
            named=entry.named,
            subagents=own,
            sequels=self._continued.get(key, ()),
            earlier=(*origins, *takewhile(lambda path: path != entry.path, forks)),
            inherited=tuple(path for path in inherited if path not in own),
            folder_reader=entry.folder_reader,
        )

    def _survey(
        self, entries: Iterable[Entry]
    ) -> tuple[Sequence[int], Sequence[int], Sequence[int], Sequence[float]]:
        """Index the relatives. Give the keys of each entry's path, id and first reply, and its start."""
        paths, ids, openings, starts = array("Q"), array("Q"), array("Q"), array("d")
        for entry, kin in self._asked(_kin, entries):
            self._index(entry.path, kin)
            if self._kins is not None:
                self._kins[entry.path] = kin
            if entry.named and kin.id:
                self._look_nearby(kin_of(entry.path))
            if kin.starts_midway and kin.first_reply and kin.started:
                self._midway[entry.path] = kin
            paths.append(_key(entry.path))
            ids.append(_key(kin.id))
            openings.append(_opening_key(kin))
            starts.append((kin.first_reply and kin.started) or 0)
        return paths, ids, openings, starts

    def _asked(self, ask: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[tuple[Item, Answer]]:
        ours, theirs = tee(items)
        return zip(ours, self._spread.map(ask, theirs), strict=True)

    def _subagents(self, path: Path) -> tuple[Path, ...]:
        key = _key(path)
        return tuple(child for _, child in self._descendants(key)) if key in self._parents else ()

    def _index(self, path: Path, kin: Kin) -> None:
        if is_real_id(kin.parent) and kin.parent != kin.id:
            self._children.setdefault(_key(kin.parent), {})[_key(path)] = (path, _key(kin.id))
        elif kin.is_sequel and is_real_id(kin.id):
            self._sequels.setdefault(_key(kin.id), {}).setdefault(path.name, path)

    def _look_nearby(self, kin: Kin) -> None:
        for place in kin.nearby():
            with suppress(OSError):
                if place not in self._searched and place[0].is_dir():
                    self._searched.add(place)
                    for other in _candidates(*place):
                        self._index(other, kin_of(other))

    def _descendants(self, path_key: int) -> Iterator[tuple[int, Path]]:
        ids, seen = [self._parents[path_key]], {path_key}
        for id in ids:
            for key, (path, own_id) in self._children.get(id, {}).items():
                if key not in seen:
                    seen.add(key)
                    ids.append(own_id)
                    yield key, path

    def _find_continued(self, paths: Sequence[int], ids: Sequence[int]) -> dict[int, tuple[Path, ...]]:
        """For the first part of each log that has several, the later ones; and for each of those, none."""
        inputs: dict[int, list[int]] = {id: [] for id in self._sequels}
        for path, id in zip(paths, ids, strict=True):
            inputs.get(id, []).append(path)
        continued: dict[int, tuple[Path, ...]] = {}
        for id, by_name in self._sequels.items():
            later = {_key(path): path for _, path in sorted(by_name.items())}
            first = [key for key in inputs[id] if key not in later] or [
                key for key in later if key in inputs[id]
            ][:1]
            continued.update(dict.fromkeys(later, ()))
            for key in first:
                if not (rest := tuple(path for other, path in later.items() if other != key)):
                    del continued[key]
                else:
                    continued[key] = rest
        return continued

    def _find_adopted(self) -> set[int]:
        """The descendants of each log that is not itself waiting to join another."""
        present = set(self._parents.values())
        waiting = {key for id in present for key in self._children[id]}
        return {key for top in self._parents if top not in waiting for key, _ in self._descendants(top)}

    def _rank_forks(self, entries: Iterable[Entry]) -> dict[int, list[Path]]:
        ranked: dict[int, list[tuple[tuple[bool, bool, int], Path]]] = {}
        for entry, rank in self._asked(
            _rank, (entry for entry in entries if _key(entry.path) in self._openings)
        ):
            family = ranked.setdefault(self._openings[_key(entry.path)], [])
            family.append((rank, entry.path))
            family.sort(key=lambda member: member[0])
            del family[_MOST_EARLIER:]
        return {opening: [path for _, path in family] for opening, family in ranked.items()}

    def _find_origins(self, logs: Iterable[tuple[Entry, float]]) -> dict[Path, list[Path]]:
        """For each log that starts midway, the logs beside it that began earlier and hold its first reply."""
        by_folder: dict[Path, list[_Sought]] = {}
        for path, kin in self._midway.items():
            by_folder.setdefault(path.parent, []).append(
                (path, kin.started or 0, f'"{kin.first_reply}"'.encode())
            )
        searches = (
            (entry.path, started, beside)
            for entry, started in logs
            if started and (beside := by_folder.get(entry.path.parent))
        )
        found: dict[Path, list[Path]] = {}
        for (origin, *_), copies in self._asked(_copies_from, searches):
            for path in copies:
                found.setdefault(path, []).append(origin)
        return found


def _kin(entry: Entry) -> Kin:
    """Without the part that cannot be sent to another machine."""
    return Kin() if entry.folder_reader else replace(kin_of(entry.path), nearby=tuple)


def _copies_from(search: tuple[Path, float, list[_Sought]]) -> list[Path]:
    origin, started, beside = search
    ended = last_written(origin, started)
    sought = {path: reply for path, time, reply in beside if started < time <= ended}
    held = _held(origin, set(sought.values()))
    return [path for path, reply in sought.items() if reply in held]


def _held(path: Path, sought: set[bytes]) -> set[bytes]:
    if not sought:
        return sought
    missing, tail = set(sought), b""
    with suppress(OSError, UnreadableError), path.open("rb") as stream:
        for chunk in utf8_chunks(stream, Losses()):
            seam = tail + chunk[:_LONGEST_ID]
            missing, tail = {id for id in missing if id not in chunk and id not in seam}, chunk[-_LONGEST_ID:]
    return sought - missing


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
