"""Go's packages: a folder each, named by the `go.mod` above it."""

import posixpath
import re

from wakeline.code.facts import Import
from wakeline.code.languages.compiled.packages import (
    CompiledSurface,
    Package,
    heads_of,
    packages_by,
    paths_in,
)
from wakeline.code.module import Dependency, Module
from wakeline.code.sources.manifests import Manifests, folders_up, join

_MODULE = re.compile(r"""(?m)^module\s+"?([^\s"]+)""")


def link(modules: list[Module], manifests: Manifests) -> None:
    """An import leads to the files that declare what is used of the package."""
    roots = {
        posixpath.dirname(path): named[1]
        for path in manifests.named("go.mod")
        if (named := _MODULE.search(manifests.text(path)))
    }
    packages = packages_by(
        modules, lambda module: [(_import_path(module.folder, roots), module.facts.package.endswith("_test"))]
    )
    for module in modules:
        module.name = ".".join(filter(None, [*module.folder.split("/"), module.stem]))
        paths = paths_in(module)
        for found in module.facts.imports:
            if package := packages.get((found.module, False)):
                _bind(module, found, package, paths)
            else:
                module.outside_imports.append(found)
        own = packages[_import_path(module.folder, roots), module.facts.package.endswith("_test")]
        own.bind(module, heads_of(paths) - {"init", "_"}, 1)


def _import_path(folder: str, roots: dict[str, str]) -> str:
    root = next((above for above in folders_up(folder) if above in roots), None)
    return folder if root is None else join(roots[root], folder[len(root) :].strip("/"))


def _bind(module: Module, found: Import, package: Package, paths: set[str]) -> None:
    first = min(package.modules, key=lambda one: (one.is_test, bool(one.facts.skipped)))
    alias = found.names[0][1] or first.facts.package
    prefix = "" if alias == "." else f"{alias}."
    used = heads_of({path[len(prefix) :] for path in paths if path.startswith(prefix)})
    if not package.bind(module, used, found.line, prefix):
        module.dependencies.append(Dependency(first, found.line, "load", []))


class GoSurface(CompiledSurface):
    """Its dependencies are in `go.mod`."""

    def package_name(self, found: Import) -> str:
        return found.module if "." in found.module.partition("/")[0] else ""

    def declares(self, module: Module, package: str) -> bool:
        words = {
            word.strip('"')
            for path in self.manifests.named("go.mod")
            for word in self.manifests.text(path).split()
        }
        return not words or not words.isdisjoint(folders_up(package))
