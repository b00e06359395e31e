"""Reading `package.json` and `tsconfig.json`, which people write with comments and trailing commas."""

import posixpath
from collections.abc import Iterator

import msgspec

from wakeline.code.sources.manifests import Json, Manifests, folders_up, join, strings_in, table

COMPONENTS = ("vue", "svelte", "astro")  # the endings of files that hold markup beside their script
_DEEPEST_EXTENDS = 16


class Aliases(msgspec.Struct):
    """What a tsconfig says about bare specifiers. Paths are from the top of the tree."""

    base_url: str | None = None
    paths: Json = {}
    paths_folder: str = ""


class Packages:
    """The `package.json` and `tsconfig.json` files of a tree."""

    def __init__(self, manifests: Manifests) -> None:
        self._files = manifests.files
        self._json = manifests.json
        self._aliases: dict[str, list[Aliases]] = {}
        self.by_folder = {
            posixpath.dirname(path): self._json(path) for path in manifests.named("package.json")
        }
        self.workspaces = {
            name: folder
            for folder, package in self.by_folder.items()
            if isinstance(name := package.get("name"), str)
        }

    def package_of(self, folder: str) -> str | None:
        return next((above for above in folders_up(folder) if above in self.by_folder), None)

    def aliases(self, folder: str) -> list[Aliases]:
        """Those of the nearest tsconfig, and of the ones that it refers to."""
        if folder not in self._aliases:
            names = ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")
            places = (join(above, name) for above in folders_up(folder) for name in names)
            nearest = next((path for path in places if path in self._files), None)
            configs = [nearest, *self._linked(nearest, "references")] if nearest else []
            self._aliases[folder] = [self._read_aliases(path, Aliases(), []) for path in configs]
        return self._aliases[folder]

    def _read_aliases(self, path: str, found: Aliases, visited: list[str]) -> Aliases:
        visited.append(path)
        for parent in self._linked(path, "extends"):
            if parent not in visited and len(visited) < _DEEPEST_EXTENDS:
                self._read_aliases(parent, found, visited)
        options, folder = table(self._json(path), "compilerOptions"), posixpath.dirname(path)
        if isinstance(base_url := options.get("baseUrl"), str):
            found.base_url = join(folder, base_url)
        if paths := table(options, "paths"):
            found.paths, found.paths_folder = paths, folder
        return found

    def _linked(self, path: str, key: str) -> Iterator[str]:
        for link in strings_in(self._json(path).get(key)):
            package, rest = split_package(link)
            is_shared = package in self.workspaces
            place = join(self.workspaces[package], rest) if is_shared else join(posixpath.dirname(path), link)
            spellings = (place, f"{place}.json", join(place, "tsconfig.json"))
            yield from [spelling for spelling in spellings if spelling in self._files][:1]


def split_package(specifier: str) -> tuple[str, str]:
    """`@scope/name` and `sub/path`."""
    parts = specifier.split("/")
    size = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:size]), "/".join(parts[size:])
