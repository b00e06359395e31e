"""Files that share their names with a package, and what that means for dead code."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from wakeline.code.facts import GLOBAL_NAMESPACE, Definition, Function, Import
from wakeline.code.graphs.surface import Surface
from wakeline.code.module import Dependency, Module


class Package:
    """Its files, and which of them declare each top-level name."""

    def __init__(self) -> None:
        self.modules: list[Module] = []
        self.homes: dict[str, list[Module]] = defaultdict(list)

    def add(self, module: Module) -> None:
        self.modules.append(module)
        module.package = self.modules
        for name in dict.fromkeys([*module.definitions, *(value.name for value in module.facts.values)]):
            if "." not in name:
                self.homes[name].append(module)

    def bind(self, user: Module, names: Iterable[str], line: int, prefix: str = "") -> bool:
        """Let `user` depend on the files that declare `names`, spelt with `prefix`. Says if any does."""
        used: dict[Module, list[tuple[str, str]]] = defaultdict(list)
        for name in sorted(self.homes.keys() & names):
            for home in self.homes[name]:
                if home is not user and (user.is_test or not home.is_test):
                    used[home].append((name, prefix + name))
        is_internal = user.package is self.modules
        user.dependencies += (
            Dependency(home, line, "load", pairs, is_internal=is_internal) for home, pairs in used.items()
        )
        return bool(used)


def packages_by(
    modules: list[Module], keys: Callable[[Module], Iterable[Hashable]]
) -> dict[Hashable, Package]:
    packages: dict[Hashable, Package] = defaultdict(Package)
    for module in modules:
        for key in keys(module):
            packages[key].add(module)
    return dict(packages)


def namespaces_of(module: Module) -> list[str]:
    """The last is the one that it goes by."""
    return [name.removeprefix(GLOBAL_NAMESPACE) for name in dict.fromkeys(module.facts.package.split())] or [
        ""
    ]


def paths_in(module: Module) -> set[str]:
    return {path for uses in module.facts.bodies for path in f"{uses.reads} {uses.calls}".split()}


def heads_of(paths: set[str]) -> set[str]:
    return {path.partition(".")[0] for path in paths}


def link_namespaces(modules: list[Module], implied: Callable[[Module], Iterable[Import]]) -> None:
    """For languages that import a type, or a whole namespace. `implied` are the unwritten imports."""
    packages = packages_by(modules, namespaces_of)
    for module in modules:
        module.name = ".".join(
            filter(None, [namespaces_of(module)[-1] or module.folder.replace("/", "."), module.stem])
        )
        paths = paths_in(module)
        names = heads_of(paths) - module.definitions.keys() - {one.short_name for one in module.facts.classes}
        for found in module.facts.imports:
            if not _bind(module, found, packages, names):
                module.outside_imports.append(found)
            names -= {alias for _, alias in found.names}
        for found in [*(Import(own, 1, "load") for own in namespaces_of(module)), *implied(module)]:
            _bind(module, found, packages, names)
        for path in sorted(path for path in paths if path.count(".") > 1):
            _bind_type(module, path, 1, packages)


def _bind(module: Module, found: Import, packages: dict[Hashable, Package], names: set[str]) -> bool:
    if package := packages.get(found.module):
        package.bind(module, names, found.line)
        return True
    return _bind_type(module, found.module, found.line, packages)


def _bind_type(module: Module, path: str, line: int, packages: dict[Hashable, Package]) -> bool:
    """`path` is a type with its namespace, and perhaps a member of it."""
    parts = path.split(".")
    for size in range(len(parts) - 1, 0, -1):
        if package := packages.get(".".join(parts[:size])):
            return package.bind(module, [parts[size]], line)
    return False


class CompiledSurface(Surface):
    """Only private functions can be dead: anything else may be found by reflection, or used from outside."""

    @cached_property
    def unused_files(self) -> set[Module]:
        return set()

    def is_library(self, module: Module) -> bool:
        return True

    def is_entry(self, module: Module) -> bool:
        return True

    def is_offered(self, module: Module, definition: Definition, is_open: bool) -> bool:
        overloads = module.overloads.get(definition.name, ())
        return not isinstance(definition, Function) or not all(one.private for one in overloads)

    def can_reach(self, user: Module, module: Module, definition: Definition) -> bool:
        return user is module or user.package is module.package
