"""A source file in its project, and the definitions in it."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from msgspec import Struct

from wakeline.code.facts import Class, Definition, Function, Import, ImportKind, ModuleFacts
from wakeline.code.finding import Location
from wakeline.code.language import Language


class Dependency(Struct, eq=False):
    """An import that leads to a module of the project."""

    target: "Module"
    line: int
    kind: ImportKind
    names: list[tuple[str, str]]
    passes_on: bool = False
    is_internal: bool = False  # between files of one package, which makes no cycle or hub


class Module:
    """A source file: its facts, and what its imports resolve to."""

    def __init__(self, path: str, language: Language, facts: ModuleFacts) -> None:
        self.path = path
        self.language = language
        self.facts = facts
        self.is_test = language.is_test(path, facts)
        self.folder, _, file_name = path.rpartition("/")
        self.stem, _, ending = file_name.rpartition(".")
        self.language_name = language.names[ending.lower()]
        # Set when imports are resolved.
        self.name = path
        self.package: list[Module] = []  # the files that share their names with it, without imports
        self.dependencies: list[Dependency] = []
        self.outside_imports: list[Import] = []  # those that lead to no module of the project

    def __repr__(self) -> str:
        return f"Module({self.path!r})"

    @property
    def is_index(self) -> bool:
        """Whether it stands for its folder."""
        return self.stem == self.language.index_stem

    @property
    def is_facade(self) -> bool:
        """Whether it mostly gathers other modules' names."""
        facts = self.facts
        defined = sum(not found.parent for found in facts.functions) + len(facts.classes)
        return not defined or (
            self.is_index and defined * 2 < sum(len(found.names) for found in facts.imports)
        )

    @cached_property
    def definitions(self) -> dict[str, Function | Class]:
        """By name within the module. Of overloads, the last is the one that runs."""
        found: list[Function | Class] = [*self.facts.classes, *self.facts.functions]
        return {definition.name: definition for definition in found}

    @cached_property
    def overloads(self) -> dict[str, list[Function]]:
        """All the functions of each name."""
        found: dict[str, list[Function]] = {}
        for function in self.facts.functions:
            found.setdefault(function.name, []).append(function)
        return found

    @cached_property
    def _methods(self) -> dict[str, list[Function]]:
        methods: dict[str, list[Function]] = {}
        for function in self.definitions.values():
            if function.owner and isinstance(function, Function):
                methods.setdefault(function.owner, []).append(function)
        return methods

    def methods(self, owner: Class) -> list[Function]:
        return self._methods.get(owner.name, [])

    def ordinary_methods(self, owner: Class) -> list[Function]:
        """The methods that hold behaviour: no constructor, operator, accessor or stub."""
        return [
            method
            for method in self.methods(owner)
            if not method.is_special and method.form not in ("accessor", "stub")
        ]

    def symbol(self, definition: Definition) -> str:
        return f"{self.name}.{definition.name}"

    def at(self, definition: Definition | None = None, line: int | None = None) -> Location:
        """The place of the module or of a definition, or of one line within either."""
        if definition is None:
            return Location(self.path, line or 1, line or 1, self.name)
        return Location(
            self.path, line or definition.line, line or definition.end_line, self.symbol(definition)
        )

    def enclosing(self, line: int) -> Function | None:
        """The innermost function at `line`, callbacks aside."""
        functions = self.facts.functions
        for index in reversed(range(bisect_right(functions, line, key=attrgetter("line")))):
            if line <= functions[index].end_line and not functions[index].is_callback:
                return functions[index]
        return None

    def scopes(self, definition: Definition | None) -> Iterator[Definition]:
        """`definition` and the functions around it, from the inside out."""
        while definition is not None:
            yield definition
            definition = self.definitions.get(definition.parent)


class Symbol(Struct, frozen=True):
    """A function or class of the project."""

    module: Module
    name: str

    @property
    def definition(self) -> Function | Class:
        return self.module.definitions[self.name]

    @property
    def qualified_name(self) -> str:
        return f"{self.module.name}.{self.name}"

    @property
    def location(self) -> Location:
        return self.module.at(self.definition)
