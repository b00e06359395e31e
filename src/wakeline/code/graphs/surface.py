"""Where a project is entered from outside: its programs, and what it offers as a library."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from wakeline.code.facts import Definition, Import
from wakeline.code.language import Language
from wakeline.code.module import Module
from wakeline.code.sources.manifests import TEMPLATES

if TYPE_CHECKING:
    from wakeline.code.project import Project

_PROGRAM_STEMS = frozenset(
    [
        "__main__",
        "main",
        "app",
        "cli",
        "manage",
        "wsgi",
        "asgi",
        "server",
        "run",
        "index",
        "handler",
        "worker",
    ]
)
_ASIDE = re.compile(
    r"(?:^|/)(?:(?:examples?|samples?|demos?|docs?|scripts?|tools|bin|benchmarks?|bench|tests?|e2e)/"
    r"|(?:setup|noxfile|fabfile|tasks|conf|demo|example)\.py$)|[._](?:config|conf|stories|setup|d)\.\w+$"
)
# Frameworks find these by their place or name.
_BY_CONVENTION = re.compile(
    r"(?:^|/)(?:(?:migrations|versions|commands|templatetags|plugins|pages|routes|api|functions|static|public)/"
    r"|(?:settings|config|urls|admin|apps|models|tasks|signals|env|page|layout|route|middleware|proxy|loading"
    r"|error|not-found|instrumentation|sitemap|robots|hooks?|\+[\w.]+|\w*(?:worker|handler|_function))\.\w+$)"
)
_LOADERS = re.compile(
    r"\b(?:import_module|__import__|iter_modules|walk_packages|spec_from_file_location|import_string"
    r"|require\.context|import\.meta\.glob)\b|\bimport\.\*"
)
# These wrap a definition without registering it anywhere.
_INERT_DECORATORS = frozenset(
    [
        "staticmethod",
        "classmethod",
        "dataclass",
        "define",
        "frozen",
        "total_ordering",
        "final",
        "wraps",
        "cache",
        "lru_cache",
        "contextmanager",
        "asynccontextmanager",
    ]
)


class Surface:
    """What languages have in common. Each language's subclass adds its own conventions."""

    def __init__(self, project: "Project", language: Language) -> None:
        self.modules = [module for module in project.modules if module.language is language]
        self.graph = project.imports
        self.symbols = project.symbols
        self.manifests = project.manifests
        self._library = project.settings.library
        self._entry_points = [pattern.replace(":", ".") for pattern in project.settings.entry_points]
        self.has_templates = any(path.endswith(TEMPLATES) for path in self.manifests.files)

    @property
    def entry_names(self) -> set[str]:
        """The functions and classes that manifests name."""
        return set()

    def declared_programs(self) -> set[Module]:
        """The modules that manifests name as a way in."""
        return set()

    def unit(self, module: Module) -> str | None:
        """What the module is published with."""
        return None

    def may_be_published(self, top: Module) -> bool:
        """`top` is the module with the shortest name in its unit."""
        return False

    def declares_interface(self, top: Module, members: list[Module]) -> bool:
        return False

    def is_offered(self, module: Module, definition: Definition, is_open: bool) -> bool:
        """Whether code that we cannot see may use the definition by its name."""
        return not definition.private

    def is_called_unseen(self, module: Module, definition: Definition) -> bool:
        """Whether the language or a framework may use the definition without naming it."""
        return any(name.rpartition(".")[2] not in _INERT_DECORATORS for name in definition.decorators)

    def package_name(self, found: Import) -> str:
        """The installed package that an import from outside needs, or "" if none is known."""
        return ""

    def declares(self, module: Module, package: str) -> bool:
        """Whether a manifest provides the package to the module. True where there is no manifest."""
        return True

    def unused_dependencies(self) -> Iterator[tuple[str, str]]:
        """The path of a manifest and the name of a dependency, for each that no source file imports."""
        return iter(())

    def packages_imported(self, module: Module) -> dict[str, Import]:
        """Each with its first import."""
        return {
            name: found for found in reversed(module.outside_imports) if (name := self.package_name(found))
        }

    def private_imports(self, module: Module) -> Iterator[tuple[int, str]]:
        """The line and name of each thing that the module takes from another package's private parts."""
        return iter(())

    def candidates(self, module: Module) -> list[Definition]:
        """The module's top-level definitions and methods that need a mention."""
        if module.is_test or self.is_entry_point(module.name):
            return []
        is_open = self.is_open(module)
        return [
            definition
            for definition in module.definitions.values()
            if not definition.parent
            and definition.binding == "declared"
            and not definition.name.endswith("__")
            if not self.is_offered(module, definition, is_open)
            and not self.is_called_unseen(module, definition)
            and not self.is_entry_point(module.symbol(definition))
        ]

    @cached_property
    def programs(self) -> set[Module]:
        """The modules that are run, or that a package names as its way in."""
        return self.declared_programs() | {
            one for one in self.modules if not one.is_test and self.looks_like_program(one)
        }

    def looks_like_program(self, module: Module) -> bool:
        if _ASIDE.search(module.path) or any(not user.is_test for user in self.graph.importers[module]):
            return False
        if module.stem in _PROGRAM_STEMS or module.facts.runs_as_script:
            return True
        # A loose file that calls its own functions as it loads.
        is_loose = (
            f"{module.folder}/__init__.py".lstrip("/") not in self.manifests.files
            and not module.facts.exports
        )
        return is_loose and not module.definitions.keys().isdisjoint(module.facts.uses.calls.split())

    @cached_property
    def _reached(self) -> set[Module]:
        return self.graph.reached_from(self.programs)

    @cached_property
    def _reached_folders(self) -> set[str]:
        return {module.folder for module in self._reached}

    @cached_property
    def _libraries(self) -> set[Module]:
        """The modules whose public names anyone may import."""
        if self._library is not None:
            return {module for module in self.modules if self._library}
        units = defaultdict(list)
        for module in self.modules:
            if not module.is_test and not module.facts.skipped:
                units[self.unit(module)].append(module)
        return {module for members in units.values() if self._is_library(members) for module in members}

    def _is_library(self, members: list[Module]) -> bool:
        """Programs reach none of it or, if it is published, under half; or it declares an interface."""
        own = [
            module for module in members if module.facts.functions and not _ASIDE.search(module.path)
        ] or members
        reached, top = len(self._reached.intersection(own)), min(members, key=lambda module: len(module.name))
        if not reached or (2 * reached < len(own) and self.may_be_published(top)):
            return True
        return self.declares_interface(top, members)

    def is_library(self, module: Module) -> bool:
        return module in self._libraries

    def is_entry(self, module: Module) -> bool:
        """Whether the module is there to be run or loaded, not imported."""
        if module.is_index or module.is_test or module.facts.runs_as_script or module in self.programs:
            return True
        return self.is_entry_point(module.name) or bool(
            _ASIDE.search(module.path) or _BY_CONVENTION.search(module.path)
        )

    def is_entry_point(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._entry_points)

    def is_open(self, module: Module) -> bool:
        """Whether code that we cannot see may use the module's public names."""
        return self.is_library(module) or self.is_loaded_unseen(module)

    def is_loaded_unseen(self, module: Module) -> bool:
        """Whether a framework, a tool or a computed import may load the module."""
        if module in self.programs:
            return bool(_BY_CONVENTION.search(module.path))
        if any(not importer.is_test for importer in self.graph.importers[module]):
            return False
        if _ASIDE.search(module.path) or _BY_CONVENTION.search(module.path) or self._has_loader:
            return True
        return module.folder not in self._reached_folders

    @cached_property
    def _has_loader(self) -> bool:
        return any(
            _LOADERS.search(f"{uses.calls} {uses.reads}")
            for module in self.modules
            if not module.is_test
            for uses in module.facts.bodies
        )
