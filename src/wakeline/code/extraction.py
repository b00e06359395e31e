"""The facts of many files: from the cache where it has them, else parsed by workers."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

import msgspec

from wakeline.code.collector import collector_paused
from wakeline.code.facts import ModuleFacts, Statements, Uses
from wakeline.code.sources.kinds import dialect_of
from wakeline.code.sources.tree import SourceFile, blob_id
from wakeline.core.cache import Cache
from wakeline.core.errors import describe
from wakeline.core.executor import Executor, LocalExecutor
from wakeline.core.progress import Progress, no_progress

_BATCH_BYTES = 100_000
# Less work than this is done before a pool of processes has started.
_BATCHES_WORTH_A_POOL = 4
_Job = tuple[str, str, bytes]  # key, dialect, content


class FactStore:
    """Gives facts by content. Use one for several versions of a tree, and what they share is read once."""

    def __init__(
        self, *, jobs: int | None = None, cache: bool = True, progress: Progress = no_progress
    ) -> None:
        self._cache = Cache.open("facts", enabled=cache)
        self._executor = LocalExecutor(jobs)
        self._progress = progress
        self._known: dict[str, ModuleFacts] = {}

    def facts(self, files: list[SourceFile]) -> list[ModuleFacts]:
        keys: list[str] = []
        batches = _batched(self._jobs(files, keys))
        first = list(islice(batches, _BATCHES_WORTH_A_POOL))
        executor: Executor = self._executor if len(first) == _BATCHES_WORTH_A_POOL else LocalExecutor(1)
        for packed in executor.map(partial(_parse, self._cache), chain(first, batches)):
            self._known.update(msgspec.msgpack.decode(packed, type=dict[str, ModuleFacts]))
            self._progress(min(len(self._known), len(files)), len(files))
        # Only the latest version is kept, so that a long history needs flat memory.
        self._known = {key: self._known[key] for key in keys}
        return [self._known[key] for key in keys]

    def _jobs(self, files: list[SourceFile], keys: list[str]) -> Iterator[_Job]:
        """The work that is left to do. Each file's key is added to `keys` on the way."""
        asked = set()
        for file in files:
            dialect = "" if file.words_only else dialect_of(file.path)
            try:
                content = None if file.key else file.read()
                key = f"{dialect} {file.key or blob_id(content or b'')}"
                if key not in asked and not self._recall(key):
                    asked.add(key)
                    yield key, dialect, file.read() if content is None else content
            except OSError as error:
                key = f"cannot be read: {describe(error)}"
                self._known[key] = ModuleFacts(skipped=key, uses=Uses(), statements=Statements())
            keys.append(key)

    def _recall(self, key: str) -> bool:
        if key not in self._known and (stored := self._cache.get(key, ModuleFacts)) is not None:
            self._known[key] = stored
        return key in self._known


def _batched(jobs: Iterable[_Job]) -> Iterator[list[_Job]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += len(job[2])
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse(cache: Cache, jobs: list[_Job]) -> bytes:
    from wakeline.code.languages.read import read_facts

    with collector_paused():
        found = {
            key: cache.get_or_compute(key, ModuleFacts, partial(read_facts, content, dialect))
            for key, dialect, content in jobs
        }
    # Much faster than the pickling that it would get otherwise.
    return msgspec.msgpack.encode(found)
