"""Naming Python modules and resolving their imports, without knowing `sys.path`."""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection

from wakeline.code.facts import WHOLE_MODULE, Import
from wakeline.code.module import Dependency, Module
from wakeline.code.sources.manifests import Manifests

Parts = tuple[str, ...]
PYTHON_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_SOURCE_FOLDERS = ("src", "lib", "python")


def link(modules: list[Module], manifests: Manifests) -> None:
    layout = _Layout(modules, manifests.files, manifests.top_name or "project")
    names = {module: layout.name(module) for module in modules}
    uses = Counter(names.values())
    for module, name in names.items():
        module.name = name if uses[name] == 1 else ".".join(layout.parts[module][1:]) or name
        for found in module.facts.imports:
            if dependencies := layout.resolve(module, found):
                module.dependencies += dependencies
            else:
                module.outside_imports.append(found)


def _shared(one: Parts, other: Parts) -> int:
    return max(size for size in range(len(one) + 1) if one[:size] == other[:size])


def _imported_names(modules: list[Module]) -> set[str]:
    """The first two parts of each, where `from a import b` may mean `a.b`."""
    imports = [found for module in modules for found in module.facts.imports]
    names = {f"{found.module}.{found.names[0][0]}" for found in imports}
    return {".".join(name.split(".")[:2]) for name in names}


class _Layout:
    """Any folder that is no package may be on `sys.path`, so a module is known by a name from each."""

    def __init__(self, modules: list[Module], paths: Collection[str], top_name: str) -> None:
        def parts_of(path: str) -> Parts:
            return (top_name, *filter(None, path.split("/")))

        self.parts = {
            module: parts_of(module.folder if module.is_index else f"{module.folder}/{module.stem}")
            for module in modules
        }
        # A package hides a module of the same name.
        self._at = {
            self.parts[module]: module for module in sorted(modules, key=lambda found: found.is_index)
        }
        self._packages = {self.parts[module] for module in modules if module.is_index}
        self._projects = {
            parts_of(path)[:-1] for path in paths if path.rpartition("/")[2] in PYTHON_MANIFESTS
        }
        self._imported = _imported_names(modules)
        self._roots = self._index_roots()
        self._chosen: dict[tuple[str, str], Parts | None] = {}

    def _index_roots(self) -> dict[str, dict[Parts, None]]:
        """For each dotted name, the folders from which it names a module or a folder of modules."""
        roots: dict[str, dict[Parts, None]] = defaultdict(dict)
        for module, parts in self.parts.items():
            for start in self._starts(module):
                for end in range(len(parts), start, -1):
                    if parts[:start] in (known := roots[".".join(parts[start:end])]):
                        break  # and so it is for the folders above
                    known[parts[:start]] = None
        return roots

    def _starts(self, module: Module) -> list[int]:
        parts = self.parts[module]
        return [
            start
            for start in range(len(parts))
            if parts[:start] not in self._packages
            or parts[start - 1] == "src"
            or parts[:start] in self._projects
        ]

    def _is_source_root(self, folder: Parts) -> bool:
        if folder in self._packages:
            return False
        return (
            len(folder) == 1 or folder in self._projects or (bool(folder) and folder[-1] in _SOURCE_FOLDERS)
        )

    def name(self, module: Module) -> str:
        """From the outermost folder that is a package or that imports name, else from the source root."""
        parts, starts = self.parts[module], self._starts(module)
        for start in starts:
            is_named = start + 1 < len(parts) and ".".join(parts[start : start + 2]) in self._imported
            if is_named or parts[: start + 1] in self._packages:
                return ".".join(parts[start:])
        root = max((start for start in starts if self._is_source_root(parts[:start])), default=0)
        return ".".join(parts[root:])

    def resolve(self, module: Module, found: Import) -> list[Dependency]:
        place = self._locate(module, found)
        if place is None:
            return []
        names: dict[Module | None, list[tuple[str, str]]] = defaultdict(list)
        for name, alias in found.names:
            if submodule := self._at.get((*place, name)):
                names[submodule].append((WHOLE_MODULE, alias))
            else:
                # A compiled or left-out module is not there, and its package stands in for it.
                names[self._at.get(place) or self._at.get(place[:-1])].append((name, alias))
        return [
            Dependency(target, found.line, found.kind, bound)
            for target, bound in names.items()
            if target is not None and (target is not module or place in self._at)
        ]

    def _locate(self, module: Module, found: Import) -> Parts | None:
        dotted = found.module.lstrip(".")
        tail = tuple(dotted.split(".")) if dotted else ()
        folder = self.parts[module] if module.is_index else self.parts[module][:-1]
        if level := len(found.module) - len(dotted):
            return folder[: len(folder) - level + 1] + tail if level <= len(folder) else None
        return self._locate_absolute(module, found, folder, tail)

    def _locate_absolute(self, module: Module, found: Import, folder: Parts, tail: Parts) -> Parts | None:
        if (module.folder, found.module) not in self._chosen:
            self._chosen[module.folder, found.module] = self._root(folder, tail)
        root = self._chosen[module.folder, found.module]
        if root is None or (self._at.get(root + tail[:1]) is module and not module.is_index):
            return None
        is_standard = tail[0] in sys.stdlib_module_names and not self._has_all(module, root + tail, found)
        return None if is_standard else root + tail

    def _root(self, folder: Parts, tail: Parts) -> Parts | None:
        """The nearest folder from which the import could be meant."""
        roots = self._roots.get(".".join(tail)) or self._roots.get(".".join(tail[:-1]), {})
        likely = [
            root
            for root in roots
            if root == folder[: len(root)]
            or self._is_source_root(root)
            or (root + tail[:1] in self._packages and not self._is_in_package(root))
            or (len(tail) > 1 and root + tail in self._at)
        ]
        if not likely[1:]:
            return likely[0] if likely else None
        # A checkout is often named like the package in it, and is itself none.
        real = [root for root in likely if root or root + tail[:1] in self._at]
        return max(real or likely, key=lambda root: _shared(root + tail[:1], folder))

    def _is_in_package(self, folder: Parts) -> bool:
        return any(folder[:end] in self._packages for end in range(1, len(folder)))

    def _has_all(self, importer: Module, place: Parts, found: Import) -> bool:
        """Whether an own module that is named like a standard one has what the importer wants of it."""
        wanted = {name for name, _ in found.names if name}
        if not wanted:
            bodies = [importer.facts.uses, *(function.uses for function in importer.facts.functions)]
            wanted = {name for uses in bodies for name in uses.members_of(found.names[0][1])}
        target = self._at.get(place)
        offered = {*target.definitions, *target.facts.uses.writes.split()} if target else set()
        return bool(wanted) and all(name in offered or (*place, name) in self._at for name in wanted)
