"""How TypeScript and JavaScript are run, published and loaded by frameworks."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from wakeline.code.facts import WHOLE_MODULE, Class, Definition, Import
from wakeline.code.graphs.surface import Surface
from wakeline.code.languages.script.packages import COMPONENTS, split_package
from wakeline.code.languages.script.resolver import Resolver
from wakeline.code.module import Module
from wakeline.code.sources.manifests import folders_up, join, strings_in, table
from wakeline.code.sources.tree import is_within

_DEEP_IMPORT = re.compile(r"(?:@[\w.-]+/)?[\w-][\w.-]*/(?:.*/)?(?:internal|_internal|private|src)(?:/|$)")
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[a-z0-9][\w.-]*")
_APP_TABLES = ("dependencies", "devDependencies")
# By the package that brings the framework: paths from its folder, or from `src` in that.
_FRAMEWORK_FILES = {
    "next": r"pages/|(?:middleware|proxy|instrumentation[\w-]*|mdx-components|i18n/request)\."
    r"|app/(?:.*/)?(?:page|layout|route|loading"
    r"|(?:global-)?(?:error|not-found)|forbidden|unauthorized|template|default|sitemap|robots|manifest|(?:apple-)?icon|\w+-image)\.",
    "nuxt": r"(?:app/)?(?:(?:app|error)\.|(?:pages|layouts|components|composables|utils|middleware|plugins"
    r"|server|stores|shared)/)",
    "@sveltejs/kit": r"routes/(?:.*/)?\+|params/|hooks\.|service-worker",
    "astro": r"pages/|middleware\.|content[./]config",
    "@remix-run/react": r"app/(?:routes|root\.|entry\.)",
    "@react-router/dev": r"app/(?:routes|root\.|entry\.)",
    "@tanstack/router-plugin": r"routes/",
    "expo-router": r"app/",
    "unplugin-vue-components": r"components/",
    "unplugin-auto-import": r"(?:composables|stores|utils)/",
    "@nestjs/core": r"main\.|.*\.entity\.|(?:.*/)?migrations/",
    "vite": r"main\.",
    "convex": r"convex/",
}
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_BUILT_IN = re.compile(
    r"assert|async_hooks|buffer|bun|child_process|cluster|console|constants|crypto|dgram|diagnostics_channel|dns|events|fs|http|http2|https|inspector|k6|module|net|os|path|perf_hooks|process|punycode|querystring|readline|repl|server-only|client-only|stream|string_decoder|timers|tls|tty|url|util|v8|vm|worker_threads|zlib"
)
# Peers, drivers and plug-ins, which other packages load.
_NEVER_IMPORTED = re.compile(
    r"^(?:react(?:-dom|-is)?|vue|svelte|next|rxjs|reflect-metadata|tslib|typescript|sharp|pg|mysql2?|sqlite3|graphql|passport|express|class-\w+|core-js)$"
    r"|^@(?:types|emotion|nestjs|babel|prisma|tiptap|opentelemetry|effect|fontsource[\w-]*)/|css|eslint|prefixer|plugin|^(?:expo|react-native)|pretty|-(?:linux|darwin|win32)-"
    r"|browserify$|polyfill|^(?:readable-stream|buffer|process|events|util)$"
)
# The peers that their host's name does not give away.
_PEERS = {
    "@hookform/resolvers": r"react-hook-form",
    "@mui/x-date-pickers": r"dayjs|date-fns|luxon|moment",
    "@fortawesome/react-fontawesome": r"@fortawesome/fontawesome-svg-core",
    "@nestjs/swagger": r"swagger-ui-express",
    "bootstrap": r"@popperjs/core|jquery",
    "react-map-gl": r"map(?:box|libre)-gl",
    "react-pdf": r"pdfjs-dist",
}


def _is_peer(name: str, host: str) -> bool:
    """A binding has the name of what it binds in its own: `react-leaflet`, `@nestjs/typeorm`."""
    scope, _, own = name.rpartition("/")
    stem = re.escape(own.removesuffix(".js"))
    is_named = host.startswith(scope) and re.search(rf"(?<![^@/-]){stem}(?:\.?js)?(?![^/-])", host)
    return bool(is_named or (host in _PEERS and re.fullmatch(_PEERS[host], name)))


class ScriptSurface(Surface):
    """The folder of a `package.json` is published as one, and a file offers what it exports."""

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.modules, self.manifests)

    def declared_programs(self) -> set[Module]:
        entries = {
            module
            for folder in self._resolver.packages.by_folder
            for module in self._resolver.entries(folder)
        }
        return entries | self._routed

    @cached_property
    def _routed(self) -> set[Module]:
        """The files that a framework finds by their place."""
        patterns = {
            folder: "|".join(
                pattern
                for name, pattern in _FRAMEWORK_FILES.items()
                if any(name in table(manifest, key) for key in _APP_TABLES)
            )
            for folder, manifest in self._resolver.packages.by_folder.items()
        }
        return {
            module
            for module in self.modules
            if (folder := self.unit(module)) is not None and patterns[folder] and not module.is_test
            if re.match(patterns[folder], module.path[len(folder) :].lstrip("/").removeprefix("src/"))
        }

    @cached_property
    def _kit_folders(self) -> tuple[str, ...]:
        """Those of components that a tool such as shadcn copies in. They are a library."""
        found = []
        for path in self.manifests.named("components.json"):
            aliases = table(self.manifests.json(path), "aliases")
            alias = str(aliases.get("ui") or f"{aliases.get('components', '@/components')}/ui")
            found.append(f"/{alias.partition('/')[2]}/")
        return tuple(found)

    def is_library(self, module: Module) -> bool:
        return any(folder in f"/{module.path}" for folder in self._kit_folders) or super().is_library(module)

    def is_application(self, members: list[Module]) -> bool:
        return not self._routed.isdisjoint(members) and not self._offers_files(self.unit(members[0]))

    def _offers_files(self, folder: str | None) -> bool:
        manifest = self._resolver.packages.by_folder.get(folder, {}) if folder is not None else {}
        return "exports" in manifest or "types" in manifest

    def looks_like_program(self, module: Module) -> bool:
        """An index that only gathers names, deep in a package, is there to be imported."""
        folder = self.unit(module)
        is_deep = folder is not None and module.folder[len(folder) :].strip("/") not in ("", "src", "lib")
        return not (
            is_deep and module.is_index and module.is_facade and not module.facts.uses.calls
        ) and super().looks_like_program(module)

    def is_among_programs(self, module: Module) -> bool:
        """In a package, anything under a `src` that runs is known to be part of it."""
        top, found, _ = f"/{module.path}".partition("/src/")
        is_in_source = bool(found) and self.unit(module) == top[1:] and top in self._program_tops
        return is_in_source or super().is_among_programs(module)

    @cached_property
    def _program_tops(self) -> set[str]:
        return {f"/{module.path}".partition("/src/")[0] for module in self.programs}

    def loaded_by(self, module: Module, pattern: str) -> Iterator[Module]:
        start = (
            join(module.folder, pattern)
            if pattern.startswith(".")
            else f"*{pattern.lstrip('@~').removeprefix('$lib')}"
        )
        wanted = re.sub(r"\*\*/|\{.*?\}|\.\w+$", "*", start) + "*"
        return (
            other
            for other in self.modules
            if fnmatchcase(f"/{other.path}", wanted if wanted[0] == "*" else f"/{wanted}")
        )

    def unfollowed(self) -> set[str]:
        return {
            found.module
            for module in self.modules
            for found in module.outside_imports
            if "/" in found.module and not self._is_listed(module, split_package(found.module)[0])
        }

    def may_be_unused(self, module: Module) -> bool:
        return module.facts.exports is not None and not module.stem.endswith(".d")

    @cached_property
    def _taken_whole(self) -> set[Module]:
        """The modules whose exports some importer holds as one object, directly or through an index."""
        whole = [
            found.target
            for module in self.modules
            for found in module.dependencies
            if any(
                name == WHOLE_MODULE
                or (name == "default" and "default" not in (found.target.facts.exports or ()))
                for name, _ in found.names
            )
        ]
        seen = set(whole)
        for module in whole:  # it grows as we go
            passed_on = {
                found.target for found in module.dependencies if found.passes_on or module.is_facade
            } - seen
            seen |= passed_on
            whole += passed_on
        return seen

    def can_reach(self, user: Module, module: Module, definition: Definition) -> bool:
        is_commonjs = "default" in (module.facts.exports or ()) and module.language_name == "javascript"
        return (
            bool(definition.owner)
            or module.facts.exports is None
            or module in self._taken_whole
            or is_commonjs
        )

    def may_be_in_markup(self, module: Module, definition: Definition) -> bool:
        return module.facts.exports is None or bool(definition.owner) or self.is_named(module)

    def unit(self, module: Module) -> str | None:
        return self._resolver.packages.package_of(module.folder)

    def may_be_published(self, top: Module) -> bool:
        folder = self.unit(top)
        return folder is not None and not self._resolver.packages.by_folder[folder].get("private")

    def is_open(self, module: Module) -> bool:
        return module in self.programs or super().is_open(module)

    def is_offered(self, module: Module, definition: Definition, is_open: bool) -> bool:
        if definition.owner:
            return not definition.private  # an object may be handed to anything of a matching type
        # The functions of a plain script are globals, which a page or another script may call.
        is_plain = module.facts.exports is None and not module.facts.imports
        return is_plain and (module not in self.programs or self.is_named(module))

    def is_called_unseen(self, module: Module, definition: Definition) -> bool:
        is_implied = isinstance(definition, Class) or definition.short_name == "constructor"
        return super().is_called_unseen(module, definition) or (bool(definition.owner) and is_implied)

    def package_name(self, found: Import) -> str:
        name = split_package(found.module.partition("?")[0])[0]
        return name if _PACKAGE.fullmatch(name) and not _BUILT_IN.fullmatch(name) else ""

    def _is_listed(self, module: Module, package: str) -> bool:
        manifests = filter(None, map(self._resolver.packages.by_folder.get, folders_up(module.folder)))
        tables = [table(manifest, key) for manifest in manifests for key in _DEPENDENCY_TABLES]
        return any(package in names or f"@types/{package}" in names for names in tables)

    def declares(self, module: Module, package: str) -> bool:
        packages = self._resolver.packages
        if self.unit(module) is None or package in packages.workspaces or self._is_listed(module, package):
            return True
        # It may be an alias, for a style sheet or of a bundler, whose target is no source file that we know.
        aliases = [key for found in packages.aliases(module.folder) for key in found.paths]
        folders = {part for other in self.modules for part in other.folder.split("/")}
        return package.lstrip("@").partition("/")[0] in folders or any(
            key.rstrip("/*") == package.partition("/")[0] or key.startswith(package) for key in aliases
        )

    def unused_dependencies(self) -> Iterator[tuple[str, str]]:
        used = {name for module in self.modules for name in self.packages_imported(module)}
        packages = self._resolver.packages
        declared = [
            (folder, name)
            for folder, manifest in packages.by_folder.items()
            for name in table(manifest, "dependencies")
            if name not in used and name not in packages.workspaces and not _NEVER_IMPORTED.search(name)
        ]
        # A package may be a command, a name in settings or a style sheet, or the peer of one in its family.
        elsewhere = [
            text
            for manifest in packages.by_folder.values()
            for text in strings_in(
                {key: one for key, one in manifest.items() if key not in _DEPENDENCY_TABLES}
            )
        ]
        named = {*" ".join(elsewhere).split(), *self.mentioned, *self._string_words} if declared else set()
        named |= {split_package(name.rpartition("node_modules/")[2])[0] for name in named}
        for folder, name in declared:
            adapters = (one for one in table(packages.by_folder[folder], "dependencies") if "@nestjs/" in one)
            is_used = name in named or any(_is_peer(name, host) for host in (*used, *adapters))
            if not is_used and not any(
                name in self.manifests.text(one) for one in self._opaque_under(folder)
            ):
                yield join(folder, "package.json"), name

    @cached_property
    def _string_words(self) -> set[str]:
        return {
            word for module in self.modules for uses in module.facts.bodies for word in uses.words.split()
        }

    def _opaque_under(self, folder: str) -> Iterator[str]:
        """The source files whose imports are not all known, and those that set tools up."""
        for module in self.modules:
            sets_up = "config" in module.stem or "setup" in module.stem.lower()
            is_opaque = module.facts.skipped or sets_up or module.path.endswith(COMPONENTS)
            if is_opaque and is_within(module.path, folder):
                yield module.path

    def private_imports(self, module: Module) -> Iterator[tuple[int, str]]:
        return (
            (found.line, found.module) for found in module.facts.imports if _DEEP_IMPORT.match(found.module)
        )
