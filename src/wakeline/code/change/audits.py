"""The findings of one version. The base stays the same from review to review, so they are cached."""

import msgspec

from wakeline.code.engine import find
from wakeline.code.finding import Finding
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rules import rules
from wakeline.code.sources.tree import Tree
from wakeline.core.cache import Cache, content_key


class Audits:
    def __init__(self, base_commit: str | None, *, cache: bool) -> None:
        self._history = base_commit or ""  # some rules read the commits up to it
        self._cache = Cache.open("findings", enabled=cache)

    def of(self, project: Project, edited: list[Module]) -> list[Finding]:
        """Of the rules that look at one module alone, only what they find in `edited`."""
        paths = {module.path for module in edited}
        key = content_key(self._history, tree_key(project.tree), msgspec.json.encode(project.settings))
        findings = self._cache.get_or_compute(
            key, list[Finding], lambda: find(project), keep=lambda: was_read_whole(project)
        )
        return [one for one in findings if one.path in paths or not rules()[one.rule].check_module]


def tree_key(tree: Tree) -> str:
    return content_key(tree.name, "\0".join(f"{file.path}\0{file.key}" for file in tree.files))


def was_read_whole(project: Project) -> bool:
    return not any(module.facts.skipped.startswith("cannot be read") for module in project.modules)
