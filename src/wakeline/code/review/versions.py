"""Loading both versions so that they can be compared."""

from functools import cached_property

import msgspec
from msgspec.structs import replace

from wakeline.code.engine import find_across, find_within, numbered
from wakeline.code.finding import Finding
from wakeline.code.loading import FactStore, load_project
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.review.matching.change import Change
from wakeline.code.review.settings import Policy
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.checks import sets_up_checks
from wakeline.code.sources.selection import NOT_READ, is_blind_spot
from wakeline.code.sources.tree import SourceFile, Tree
from wakeline.code.version import ChangedFile, Version
from wakeline.core.cache import Cache, content_key
from wakeline.core.skipped import Skipped


class Versions:
    """A file that can be read in only one version is taken as unchanged: a syntax error fixes no finding."""

    def __init__(self, base: Tree, head: Tree, settings: AuditSettings, store: FactStore) -> None:
        old, new = load_project(base, settings, store), load_project(head, settings, store)
        self._store = store
        # The files that differ and were not compared, and those of them that somebody should look at.
        self.skipped = list(
            dict.fromkeys(
                new.skipped[file.path] for file in _differing(head, base) if file.path in new.skipped
            )
        )
        self.unreadable = [
            entry for entry in self.skipped if is_blind_spot(entry) or _was_read(old, new, entry.path)
        ]
        self.unreadable += [
            entry
            for path, entry in old.skipped.items()
            if entry.reason.endswith(NOT_READ) and path not in new.skipped
        ]
        broken = _broken_settings(old, new)
        self.skipped = [entry for entry in self.skipped if entry.path not in broken]
        self.unreadable += broken.values()
        self._broken = set(broken)
        self.were_read_whole = was_read_whole(old) and was_read_whole(new)
        if lost := _only_readable_in(new, old):
            self.skipped += [Skipped(path, f"in the base: {old.at[path].facts.skipped}") for path in lost]
            old = load_project(_patched(base, lost), settings, store)
        if lost := _only_readable_in(old, new):
            new = load_project(_patched(head, lost), settings, store)
        self.old, self.new = old, new

    @cached_property
    def change(self) -> Change:
        return Change(self.old, self.new)

    def sides(self, base: Policy, head: Policy) -> tuple[Version, Version]:
        """What change rules see."""
        before, after = (
            {
                file.path: ChangedFile(file, own, self._store.outline)
                for file in _differing(own.tree, other.tree)
                if _is_compared(file, own) and file.path not in self._broken
            }
            for own, other in ((self.old, self.new), (self.new, self.old))
        )
        for path in before.keys() & after.keys():
            before[path].other, after[path].other = after[path], before[path]
        return Version(self.old, list(before.values()), base), Version(self.new, list(after.values()), head)


def _differing(tree: Tree, other: Tree) -> list[SourceFile]:
    keys = {file.path: file.key for file in other.files}
    return sorted(
        (file for file in tree.files if file.key is None or keys.get(file.path) != file.key),
        key=lambda file: file.path,
    )


def _broken_settings(old: Project, new: Project) -> dict[str, Skipped]:
    """One that never parsed is a template, or a test's input."""
    changed = (file.path for file in _differing(new.tree, old.tree) if sets_up_checks(file.path))
    return {
        path: Skipped(path, error)
        for path in changed
        if path in old.manifests.files and path in new.manifests.files
        if (error := new.manifests.syntax_error(path)) and not old.manifests.syntax_error(path)
    }


def _is_compared(file: SourceFile, project: Project) -> bool:
    return file.path in project.manifests.files and file.path not in project.skipped


def _was_read(old: Project, new: Project, path: str) -> bool:
    """A change may not hide a file by making it look generated."""
    return path in new.at and path in old.at and not old.at[path].facts.skipped


def _only_readable_in(project: Project, other: Project) -> dict[str, SourceFile]:
    unread = {module.path for module in other.modules if module.facts.skipped}
    return {
        file.path: file
        for file in project.tree.files
        if file.path in unread and file.path in project.at and not project.at[file.path].facts.skipped
    }


def _patched(tree: Tree, files: dict[str, SourceFile]) -> Tree:
    return replace(tree, files=[files.get(file.path, file) for file in tree.files])


class Audits:
    """The findings of one version. The base stays the same from review to review, so they are cached."""

    def __init__(self, base_commit: str | None, *, cache: bool) -> None:
        self._history = base_commit or ""  # some rules read the commits up to it
        self._cache = Cache.open("findings", enabled=cache)

    def of(self, project: Project, edited: list[Module]) -> list[Finding]:
        """Of the rules that look at one module alone, only what they find in `edited`."""
        key = content_key(self._history, tree_key(project.tree), msgspec.json.encode(project.settings))
        findings = self._cache.get_or_compute(
            key, list[Finding], lambda: find_across(project), keep=lambda: was_read_whole(project)
        )
        paths = {module.path for module in edited}
        return numbered(
            [*findings, *find_within(project, [one for one in project.audited if one.path in paths])]
        )


def tree_key(tree: Tree) -> str:
    return content_key(tree.name, "\0".join(f"{file.path}\0{file.key}" for file in tree.files))


def was_read_whole(project: Project) -> bool:
    return not any(module.facts.skipped.startswith("cannot be read") for module in project.modules)
