"""How TypeScript and JavaScript are run, published and loaded by frameworks."""

import re
from collections.abc import Iterator
from functools import cached_property

from wakeline.code.facts import Class, Definition, Import
from wakeline.code.graphs.surface import Surface
from wakeline.code.languages.script.packages import split_package
from wakeline.code.languages.script.resolver import Resolver
from wakeline.code.module import Module
from wakeline.code.sources.manifests import COMPONENTS, folders_up, join, table

_DEEP_IMPORT = re.compile(r"(?:@[\w.-]+/)?[\w-][\w.-]*/(?:.*/)?(?:internal|_internal|private|src)(?:/|$)")
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[a-z0-9][\w.-]*")
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_BUILT_IN = re.compile(
    r"assert|async_hooks|buffer|bun|child_process|cluster|console|constants|crypto|dgram|diagnostics_channel|dns|events|fs|http|http2|https|inspector|k6|module|net|os|path|perf_hooks|process|punycode|querystring|readline|repl|server-only|client-only|stream|string_decoder|timers|tls|tty|url|util|v8|vm|worker_threads|zlib"
)
# Peers, drivers and plug-ins, which other packages load.
_NEVER_IMPORTED = re.compile(
    r"^(?:react(?:-dom|-is)?|vue|svelte|next|rxjs|reflect-metadata|tslib|typescript|sharp|pg|mysql2?|sqlite3|graphql|passport|express|class-\w+|core-js)$"
    r"|^@(?:types|emotion|nestjs|babel|prisma|tiptap|opentelemetry|effect|fontsource[\w-]*)/|css|eslint|prefixer|plugin|^(?:expo|react-native)|pretty|-(?:linux|darwin|win32)-"
)


class ScriptSurface(Surface):
    """The folder of a `package.json` is published as one, and a file offers what it exports."""

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.modules, self.manifests)

    @cached_property
    def _has_components(self) -> bool:
        return any(path.endswith(COMPONENTS) for path in self.manifests.files)

    def declared_programs(self) -> set[Module]:
        return {
            module
            for folder in self._resolver.packages.by_folder
            for module in self._resolver.entries(folder)
        }

    def unit(self, module: Module) -> str | None:
        return self._resolver.packages.package_of(module.folder)

    def may_be_published(self, top: Module) -> bool:
        folder = self.unit(top)
        return folder is not None and not self._resolver.packages.by_folder[folder].get("private")

    def is_open(self, module: Module) -> bool:
        return self._has_components or module in self.programs or super().is_open(module)

    def is_offered(self, module: Module, definition: Definition, is_open: bool) -> bool:
        if definition.owner:
            return not definition.private  # an object may be handed to anything of a matching type
        # The functions of a plain script are globals, which a page or another script may call.
        is_plain = module.facts.exports is None and not module.facts.imports
        return is_plain and (self.has_templates or module not in self.programs)

    def is_called_unseen(self, module: Module, definition: Definition) -> bool:
        is_implied = isinstance(definition, Class) or definition.short_name == "constructor"
        return super().is_called_unseen(module, definition) or (bool(definition.owner) and is_implied)

    def package_name(self, found: Import) -> str:
        name = split_package(found.module.partition("?")[0])[0]
        return name if _PACKAGE.fullmatch(name) and not _BUILT_IN.fullmatch(name) else ""

    def declares(self, module: Module, package: str) -> bool:
        packages = self._resolver.packages
        above = [
            packages.by_folder[folder] for folder in folders_up(module.folder) if folder in packages.by_folder
        ]
        declared = {name for manifest in above for key in _DEPENDENCY_TABLES for name in table(manifest, key)}
        if (
            not above
            or package in packages.workspaces
            or not declared.isdisjoint([package, f"@types/{package}"])
        ):
            return True
        # It may be an alias, for a style sheet or of a bundler, whose target is no source file that we know.
        aliases = [key for found in packages.aliases(module.folder) for key in found.paths]
        folders = {part for other in self.modules for part in other.folder.split("/")}
        return package.lstrip("@").partition("/")[0] in folders or any(
            key.rstrip("/*") == package.partition("/")[0] or key.startswith(package) for key in aliases
        )

    def unused_dependencies(self) -> Iterator[tuple[str, str]]:
        imported = {name for module in self.modules for name in self.packages_imported(module)}
        packages = self._resolver.packages
        for folder, manifest in packages.by_folder.items():
            for name in table(manifest, "dependencies"):
                if (
                    name not in imported
                    and name not in packages.workspaces
                    and not _NEVER_IMPORTED.search(name)
                ):
                    yield join(folder, "package.json"), name

    def private_imports(self, module: Module) -> Iterator[tuple[int, str]]:
        return (
            (found.line, found.module) for found in module.facts.imports if _DEEP_IMPORT.match(found.module)
        )
