"""From a tree of files to a Project. Facts come from the cache where it has them, else from workers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

import msgspec

from wakeline.code.collector import collector_paused
from wakeline.code.facts import ModuleFacts, Statements, Uses
from wakeline.code.languages.registry import BY_ENDING, LANGUAGES
from wakeline.code.module import Module
from wakeline.code.outline import Outline
from wakeline.code.project import Project
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.kinds import ending_of
from wakeline.code.sources.manifests import Manifests
from wakeline.code.sources.selection import Selection
from wakeline.code.sources.tree import SourceFile, Tree, blob_id
from wakeline.core.cache import Cache
from wakeline.core.errors import describe
from wakeline.core.executor import Executor, LocalExecutor
from wakeline.core.masking import printable
from wakeline.core.progress import Progress, no_progress
from wakeline.core.skipped import Skipped

_BATCH_BYTES = 100_000
# Less work than this is done before a pool of processes has started.
_BATCHES_WORTH_A_POOL = 4
_Job = tuple[str, str, bytes]  # key, ending, content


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

    def outline(self, file: SourceFile) -> Outline:
        from wakeline.code.languages.read import read_outline

        content, ending = file.read(), ending_of(file.path)
        key = f"outline {ending} {blob_id(content)}"
        return self._cache.get_or_compute(key, Outline, partial(read_outline, content, ending))

    def _jobs(self, files: list[SourceFile], keys: list[str]) -> Iterator[_Job]:
        """The work that is left to do. Each file's key is added to `keys` on the way."""
        asked = set()
        for file in files:
            ending = "" if file.words_only else ending_of(file.path)
            try:
                content = None if file.key else file.read()
                key = f"{ending} {file.key or blob_id(content or b'')}"
                if key not in asked and not self._recall(key):
                    asked.add(key)
                    yield key, ending, file.read() if content is None else content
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
            key: cache.get_or_compute(key, ModuleFacts, partial(read_facts, content, ending))
            for key, ending, content in jobs
        }
    # Much faster than the pickling that it would get otherwise.
    return msgspec.msgpack.encode(found)


def load_project(tree: Tree, settings: AuditSettings, store: FactStore) -> Project:
    with collector_paused():
        selection = Selection(tree, settings)
        pairs = zip(selection.sources, store.facts(selection.sources), strict=True)
        modules = [_module(file.path, facts) for file, facts in pairs]
        files = {**selection.others, **{file.path: file for file in selection.sources}}
        manifests = Manifests(files, tree.name)
        _link(modules, manifests)
        skipped = _skipped(tree, selection, modules) | {entry.path: entry for entry in manifests.faults}
        return Project(tree, settings, modules, manifests, dict(sorted(skipped.items())))


def _module(path: str, facts: ModuleFacts) -> Module:
    return Module(path, BY_ENDING[ending_of(path)], facts)


def _link(modules: list[Module], manifests: Manifests) -> None:
    """A module whose name is not its own alone goes by its path."""
    taken: Counter[str] = Counter()
    for language in LANGUAGES:
        if own := [module for module in modules if module.language is language]:
            language.link(own, manifests)
            taken.update(module.name for module in own)
            for module in own:
                module.name = printable(module.name if taken[module.name] == 1 else module.path)


def _skipped(tree: Tree, selection: Selection, modules: list[Module]) -> dict[str, Skipped]:
    unread = [Skipped(module.path, module.facts.skipped) for module in modules if module.facts.skipped]
    found = {entry.path: entry for entry in (*tree.skipped, *unread)} | selection.left_out
    return {path: entry for path, entry in found.items() if tree.is_in_focus(path)}
