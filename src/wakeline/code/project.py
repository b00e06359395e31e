"""One version of a project: its modules, and the graphs over them. This is all that rules see."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from wakeline.code.facts import Class, Function
from wakeline.code.graphs.imports import ImportGraph
from wakeline.code.graphs.symbols import Symbols
from wakeline.code.module import Module
from wakeline.code.settings import AuditSettings
from wakeline.code.sources.manifests import Manifests
from wakeline.code.sources.tree import Tree
from wakeline.core.skipped import Skipped

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.language import Language

# A commit that changes more files than this is a sweep, such as a reformatting.
_LARGEST_COMMIT = 30


class Project:
    """Linked modules. The graphs over them are worked out on demand."""

    def __init__(
        self,
        tree: Tree,
        settings: AuditSettings,
        modules: list[Module],
        manifests: Manifests,
        skipped: dict[str, Skipped],
    ) -> None:
        self.tree = tree
        self.settings = settings
        self.manifests = manifests
        self.imports = ImportGraph(modules)
        # What was not read, by path. The files of a folder that is left out whole share one entry.
        self.skipped = skipped
        # Tests and files that did not parse are here too: they import, and are imported.
        self.modules = modules
        self.at = {module.path: module for module in self.modules}
        self.symbols = Symbols(self.modules)

    @cached_property
    def surfaces(self) -> dict["Language", "Surface"]:
        languages = dict.fromkeys(module.language for module in self.modules)
        return {language: language.surface()(self, language) for language in languages}

    def surface(self, module: Module) -> "Surface":
        return self.surfaces[module.language]

    @cached_property
    def unused(self) -> set[Module]:
        """The files that nothing which runs imports, loads or names."""
        return {module for surface in self.surfaces.values() for module in surface.unused_files}

    @cached_property
    def audited(self) -> list[Module]:
        """The modules that can have findings."""
        with_tests = self.settings.include_tests
        return [
            module
            for module in self.modules
            if not module.facts.skipped and (with_tests or not module.is_test)
        ]

    @cached_property
    def commits(self) -> list[list[Module]]:
        """The audited modules that each recent commit changed. Empty where there is no history."""
        audited = {module.path: module for module in self.audited}
        changes = self.tree.history() if self.tree.history else []
        found = ([audited[path] for path in paths if path in audited] for paths in changes)
        return [modules for modules in found if 0 < len(modules) <= _LARGEST_COMMIT]

    def classes(self) -> Iterator[tuple[Module, Class]]:
        for module in self.audited:
            yield from (
                (module, found) for found in module.facts.classes if module.definitions[found.name] is found
            )

    def functions(self) -> Iterator[tuple[Module, Function]]:
        for module in self.audited:
            yield from ((module, found) for found in module.facts.functions if not found.is_callback)
