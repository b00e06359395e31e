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
from wakeline.code.sources.manifests import folders_up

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
    r"\b(?:__import__|iter_modules|walk_packages|spec_from_file_location|import_string|run_path)\b"
)
_SOURCE_ENDING = re.compile(r"\.(?:py|[cm]?[jt]sx?|vue|svelte|astro)$")
_MOSTLY = 0.5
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

    def is_application(self, members: list[Module]) -> bool:
        """Whether a framework shows that nobody imports this unit."""
        return False

    def declares_interface(self, top: Module, members: list[Module]) -> bool:
        return False

    def is_offered(self, module: Module, definition: Definition, is_open: bool) -> bool:
        """Whether code that we cannot see may use the definition by its name."""
        return not definition.private

    def is_called_unseen(self, module: Module, definition: Definition) -> bool:
        """Whether the language or a framework may use the definition without naming it."""
        is_registered = any(
            name.rpartition(".")[2] not in _INERT_DECORATORS for name in definition.decorators
        )
        return is_registered or bool(module.language.hooks.fullmatch(definition.short_name))

    def can_reach(self, user: Module, module: Module, definition: Definition) -> bool:
        """Whether a member or a string in `user` with the definition's name may mean it."""
        return True

    def may_be_in_markup(self, module: Module, definition: Definition) -> bool:
        """Whether a template that has the definition's name may mean it."""
        return True

    def loaded_by(self, module: Module, pattern: str) -> Iterator[Module]:
        """The modules that an import by this pattern in `module` can reach."""
        return iter(())

    def may_be_unused(self, module: Module) -> bool:
        """Whether the file is of no use unless something imports it."""
        return not module.is_index and bool(module.definitions or module.facts.values)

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
            for definition in [*module.definitions.values(), *module.facts.values]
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
        return self._reached_from(self.programs)

    def _reached_from(self, starts: set[Module]) -> set[Module]:
        """Through imports, and through imports by a pattern."""
        reached = self.graph.reached_from(starts)
        while more := {one for module in reached for one in self._loaded.get(module, ())} - reached:
            reached |= self.graph.reached_from(more)
        return reached

    @cached_property
    def _loaded(self) -> dict[Module, list[Module]]:
        loaders = (module for module in self.modules if module.facts.loads)
        return {
            one: [found for pattern in one.facts.loads if pattern for found in self.loaded_by(one, pattern)]
            for one in loaders
        }

    @cached_property
    def unused_files(self) -> set[Module]:
        """The files of applications that nothing which runs imports, loads or names."""
        suspects = [
            one
            for one in self.modules
            if not (one.is_test or one.facts.skipped or self.is_library(one)) and one not in self._reached
        ]
        unused = {one for one in suspects if self.may_be_unused(one) and not self.is_entry_point(one.name)}
        unused = {
            one
            for one in unused
            if not (one.facts.runs_as_script or self.is_open(one) or _ASIDE.search(one.path))
        }
        if not unused or not self.programs:
            return set()
        return unused - self._reached_from(set(self.modules) - unused)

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
        if self.is_application(members):
            return False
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
        if module in self._loaded_by_pattern:
            return True
        if module in self.programs:
            return bool(_BY_CONVENTION.search(module.path))
        if any(not importer.is_test for importer in self.graph.importers[module]):
            # A route may be imported by its own page, and by nothing else that we can see run.
            return module not in self._reached and bool(_BY_CONVENTION.search(module.path))
        if _ASIDE.search(module.path) or _BY_CONVENTION.search(module.path) or self._is_near_loader(module):
            return True
        return not self.is_among_programs(module) or self.is_named(module)

    def is_among_programs(self, module: Module) -> bool:
        """Whether we know what runs in the module's part of the project."""
        return module.folder in self._reached_folders

    @cached_property
    def _loaded_by_pattern(self) -> set[Module]:
        return {module for loaded in self._loaded.values() for module in loaded}

    @cached_property
    def _loader_folders(self) -> set[str]:
        """Where an import of a computed name is likely to look: beside it, and in packages that it names."""
        loaders = [
            module
            for module in self.modules
            if not module.is_test
            and (
                "" in module.facts.loads
                or _LOADERS.search(" ".join([uses.calls for uses in module.facts.bodies]))
            )
        ]
        return {
            one.folder
            for module in loaders
            for one in (module, *(target for target in self.graph.edges[module] if target.is_index))
        }

    @cached_property
    def _unimported_share(self) -> dict[str, float]:
        flags: dict[str, list[bool]] = defaultdict(list)
        for module in self.modules:
            flags[module.folder] += [] if module.is_index else [not self.graph.users(module)]
        return {folder: sum(found) / len(found) for folder, found in flags.items() if found}

    def _is_near_loader(self, module: Module) -> bool:
        """It lies below one, or in what looks like a folder of plug-ins."""
        is_below = not self._loader_folders.isdisjoint(folders_up(module.folder))
        return is_below or (
            bool(self._loader_folders) and self._unimported_share.get(module.folder, 1) > _MOSTLY
        )

    @cached_property
    def mentioned(self) -> set[str]:
        """The paths and dotted names in strings, pages, scripts and settings."""
        return (
            {name for module in self.modules if not module.is_test for name in module.facts.named.split()}
            | self.manifests.mentioned
            | self.unfollowed()
        )

    def unfollowed(self) -> set[str]:
        """The specifiers that lead to no module, and may all the same be aliases for one."""
        return set()

    @cached_property
    def _named(self) -> set[str]:
        """The files that mentions may mean, without endings, and the modules that they may lead through."""
        found = set()
        for mention in self.mentioned:
            path = mention.partition(":")[0]
            if "/" in path or _SOURCE_ENDING.search(path):
                found.add("/" + _SOURCE_ENDING.sub("", path).rpartition("/")[2])
            elif "." in mention or ":" in mention:
                found |= {path, path.rpartition(".")[0]}
        return found

    def is_named(self, module: Module) -> bool:
        stem = module.folder.rpartition("/")[2] if module.is_index else module.stem
        return f"/{stem}" in self._named or any(
            module.name.split(".", at)[-1] in self._named for at in range(max(1, module.name.count(".")))
        )
