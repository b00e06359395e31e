"""Rust's crates and modules, as the files lie under each `Cargo.toml`."""

import posixpath
import re
from functools import cached_property

from wakeline.code.facts import WHOLE_MODULE, Import
from wakeline.code.languages.compiled.packages import CompiledSurface
from wakeline.code.module import Dependency, Module
from wakeline.code.sources.manifests import Manifests, folders_up, join

Place = tuple[str, ...]  # the folder of the crate's sources, then the path of the module
_CRATE_NAME = re.compile(r"""(?m)^\[(?:package|lib)\][^\[]*?^name *= *["']([\w-]+)""")
_BUILT_IN = re.compile(
    r"std|core|alloc|proc_macro|test|crate|self|super|str|char|bool|[iuf](?:\d+|size)|[A-Z].*"
)
_TOP_LEVEL = 2  # the length of the place of a module right under its crate
_OWN_ROOTS = ("src/bin", "tests", "examples", "benches", "src")


def link(modules: list[Module], manifests: Manifests) -> None:
    crates = _Crates(modules, manifests)
    for module in modules:
        module.package = modules
        root, *path = crates.places[module]
        module.name = ".".join(
            [*(part for part in root.split("/") if part not in ("", "src")), *(path or [module.stem])]
        )
        for found in module.facts.imports:
            if dependency := crates.resolve(module, found):
                module.dependencies.append(dependency)
            else:
                module.outside_imports.append(found)


class _Crates:
    def __init__(self, modules: list[Module], manifests: Manifests) -> None:
        names = {
            posixpath.dirname(path): _CRATE_NAME.findall(manifests.text(path))
            for path in manifests.named("Cargo.toml")
        }
        self._roots = {join(folder, root) for folder in (*names, "") for root in _OWN_ROOTS}
        self._by_name = {
            name.replace("-", "_"): join(folder, "src") for folder, found in names.items() for name in found
        }
        self.places = {module: self._place(module) for module in modules}
        self._follow_path_attributes(modules)
        # A library is what others import, where a program has the same folder.
        self._at = {
            self.places[module]: module for module in sorted(modules, key=lambda one: one.stem == "lib")
        }

    def _place(self, module: Module) -> Place:
        root = next((above for above in folders_up(module.folder) if above in self._roots), module.folder)
        path = [*filter(None, module.folder[len(root) :].split("/")), module.stem]
        return (root, *(path[:-1] if path[-1] == "mod" or path in (["lib"], ["main"]) else path))

    def _follow_path_attributes(self, modules: list[Module]) -> None:
        """`#[path = "file.rs"] mod name;` gives a file another place than its folder does."""
        by_path = {module.path: module for module in modules}
        for module in modules:
            for name, _, path in (one.partition(" ") for one in module.facts.loads):
                # A file that several crates share keeps its place.
                moved = by_path.get(join(module.folder, path))
                if moved and self.places[moved][0] == self.places[module][0]:
                    self.places[moved] = (*self.places[module], name)

    def resolve(self, module: Module, found: Import) -> Dependency | None:
        own = self.places[module]
        start, rest = self._start(module, found.module.split("::"))
        sizes = range(len(rest), -1, -1) if start else ()
        size = next((size for size in sizes if (*start, *rest[:size]) in self._at), None)
        if size is None:
            return None
        place, alias = (*start, *rest[:size]), found.names[0][1]
        # `a::Cart::new` takes `Cart` from `a`.
        members = rest[size + 1 :]
        alias = alias.rsplit(".", len(members))[0] if "." in alias else alias
        name = rest[size] if rest[size:] else WHOLE_MODULE
        # A module is one unit with those within it, and so are the files of its folder.
        are_siblings = len(own) > _TOP_LEVEL and self._at[place].folder == module.folder
        is_internal = own[: len(place)] == place or place[: len(own)] == own or are_siblings
        return Dependency(self._at[place], found.line, "load", [(name, alias)], is_internal=is_internal)

    def _start(self, module: Module, path: list[str]) -> tuple[Place, list[str]]:
        """The place that a path starts from, which is empty if that is outside, and the rest of the path."""
        own, head = self.places[module], path[0]
        if head == "crate":
            return own[:1], path[1:]
        if head in ("self", "super"):
            rest = [part for part in path if part not in ("self", "super")]
            return own[: max(1, len(own) - path.count("super"))], rest
        if (*own, head) in self._at:
            return own, path
        if head in self._by_name:
            return (self._by_name[head],), path[1:]
        for found in module.facts.imports if path[1:] else ():
            if (
                found.names[0][1] == head
                and found.module.startswith(("crate::", "super::", *self._by_name))
                and not found.module.startswith(head)
            ):
                return self._start(module, [*found.module.split("::"), *path[1:]])
        return (), path


class RustSurface(CompiledSurface):
    """Its dependencies are in `Cargo.toml`."""

    @cached_property
    def _own_names(self) -> set[str]:
        """A path may start at any module or imported name."""
        aliases = {
            alias
            for one in self.modules
            for found in one.facts.imports
            for _, alias in found.names
            if "::" in found.module
        }
        return aliases | {value.name for one in self.modules for value in one.facts.values}

    def package_name(self, found: Import) -> str:
        head = found.module.partition("::")[0]
        return (
            "" if _BUILT_IN.fullmatch(head) or head in self._own_names or "." in found.names[0][1] else head
        )

    def declares(self, module: Module, package: str) -> bool:
        texts = [self.manifests.text(path).replace("-", "_") for path in self.manifests.named("Cargo.toml")]
        return not texts or any(package in text for text in texts)
