"""Naming TypeScript and JavaScript modules, and resolving their imports as the compiler and Node do."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain

from wakeline.code.languages.script.packages import COMPONENTS, Packages, split_package
from wakeline.code.module import Dependency, Module
from wakeline.code.sources.manifests import Json, Manifests, join, strings_in, table

_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".vue")
_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_COMPONENT = re.compile(rf"\.(?:{'|'.join(COMPONENTS)})$")
_OUTPUT_FOLDERS = re.compile(r"(?:(?:dist|build|lib|out|esm?\d*|cjs|umd|types|modern|legacy)/)+")
_MAIN_KEYS = ("source", "module", "main", "types", "browser")


def link(modules: list[Module], manifests: Manifests) -> None:
    resolver = Resolver(modules, manifests)
    for module in modules:
        module.name = _COMPONENT.sub("", _ENDING.sub("", module.path)).removeprefix("src/").replace("/", ".")
        for found in module.facts.imports:
            if target := resolver.resolve(module.folder, found.module):
                module.dependencies.append(
                    Dependency(target, found.line, found.kind, found.names, found.passes_on)
                )
            else:
                module.outside_imports.append(found)


class Resolver:
    """Finds the module that a specifier or a `package.json` names."""

    def __init__(self, modules: list[Module], manifests: Manifests) -> None:
        self.packages = Packages(manifests)
        self._at = {module.path: module for module in modules}
        self._found: dict[tuple[str, str], Module | None] = {}

    def resolve(self, folder: str, specifier: str) -> Module | None:
        if (folder, specifier) not in self._found:
            places = self._places(folder, specifier.partition("?")[0])
            self._found[folder, specifier] = next(filter(None, map(self._file, places)), None)
        return self._found[folder, specifier]

    def _file(self, place: str) -> Module | None:
        """`./a.js` may mean `a.ts`, and `./a` a file with any ending or a folder's index."""
        stem, index = _ENDING.sub("", place), join(place, "index")
        spellings = chain([place], (start + ending for start in (stem, index) for ending in _ENDINGS))
        return next(filter(None, map(self._at.get, spellings)), None)

    def _places(self, folder: str, specifier: str) -> Iterator[str]:
        if not specifier.startswith("."):
            yield from self._bare_places(folder, specifier)
            return
        place = join(folder, specifier)
        yield join(place, "index") if specifier.endswith(("/", ".")) else place
        if place in self.packages.by_folder:
            yield from self._package_places(place, "")

    def _bare_places(self, folder: str, specifier: str) -> Iterator[str]:
        known = self.packages
        yield from self._aliased_places(folder, specifier)
        if (own := known.package_of(folder)) is not None:
            for target in _mapped(table(known.by_folder[own], "imports"), specifier):
                yield from _sources_of(own, target)
        name, subpath = split_package(specifier)
        if name in known.workspaces:
            yield from self._package_places(known.workspaces[name], subpath)
        if specifier.startswith("$lib"):
            yield join(own or "", f"src/lib{specifier[4:]}")
        if specifier.startswith(("@/", "~/")):
            # The usual alias of a bundler, whose own configuration is code that we do not run.
            yield from (join(own or "", start + specifier[2:]) for start in ("src/", ""))

    def _aliased_places(self, folder: str, specifier: str) -> Iterator[str]:
        for aliases in self.packages.aliases(folder):
            base = aliases.paths_folder if aliases.base_url is None else aliases.base_url
            yield from (join(base, target) for target in _mapped(aliases.paths, specifier))
            if aliases.base_url is not None:
                yield join(base, specifier)

    def _package_places(self, folder: str, subpath: str) -> Iterator[str]:
        package = self.packages.by_folder[folder]
        targets = list(_mapped(table(package, "exports"), f"./{subpath}" if subpath else "."))
        if not subpath:
            targets += strings_in([package.get(key) for key in (*_MAIN_KEYS, "exports")])
        for target in [*targets, subpath or "index"]:
            yield from _sources_of(folder, target)

    def entries(self, folder: str) -> list[Module]:
        """The modules that the package in `folder` offers, runs or names in its scripts."""
        package = self.packages.by_folder[folder]
        targets = list(strings_in([package.get(key) for key in (*_MAIN_KEYS, "exports", "bin")]))
        commands = " ".join(strings_in(package.get("scripts")))
        targets += (word for word in commands.split() if _ENDING.search(word) and "*" not in word)
        found: list[Module] = []
        for target in dict.fromkeys(targets):
            places = _sources_of(folder, target)
            if "*" in target:
                patterns = [f"{_ENDING.sub('', place)}.*" for place in places]
                found += (
                    self._at[path] for path in self._at if any(fnmatchcase(path, one) for one in patterns)
                )
            else:
                found += filter(None, map(self._file, places))
        return found


def _sources_of(folder: str, target: str) -> list[str]:
    """Where the source of a file that a package names may be: there, or under `src` if it is built."""
    target = target.removeprefix("./")
    inner = target[built.end() :] if (built := _OUTPUT_FOLDERS.match(target)) else target
    return [join(folder, place) for place in (target, f"src/{inner}", inner)]


def _mapped(mapping: Json, specifier: str) -> Iterator[str]:
    """The targets of the keys that match, the most exact first. A key may hold one `*`."""
    yield from strings_in(mapping.get(specifier))
    for key in sorted(mapping, key=lambda key: -key.find("*")):
        head, star, tail = key.partition("*")
        if star and specifier.startswith(head) and specifier.endswith(tail):
            middle = specifier[len(head) : len(specifier) - len(tail)]
            yield from (target.replace("*", middle) for target in strings_in(mapping[key]))
