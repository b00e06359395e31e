"""How Python code is run, published and called by frameworks."""

import re
import sys
from collections.abc import Iterator
from functools import cached_property

from wakeline.code.facts import Class, Definition, Import, Value
from wakeline.code.graphs.surface import Surface
from wakeline.code.languages.python import requirements
from wakeline.code.languages.python.resolver import PYTHON_MANIFESTS
from wakeline.code.module import Module, Symbol
from wakeline.code.sources.manifests import LAUNCHERS

_ENTRY_POINT = re.compile(r"""[=:]\s*["']?([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)""")
_MODULE_ENTRY_POINT = re.compile(r"""=\s*["']?(\w++(?:\.\w++)++)(?!:)""")
# Called by a function that takes any object with the method.
_PROTOCOL_METHOD = re.compile(
    r"_\w+_|_(?:asdict|replace|make|fields)|read\w*|write\w*|flush|close|aclose|seek\w*|tell|fileno|isatty|keys|items"
    r"|values|get|send|throw|filter|format|emit|fit|predict|transform|run|(?:on|process|visit|do|handle)_\w+"
)
_REQUIREMENTS = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:cfg|py)|Pipfile|environment\.ya?ml)$|requirements[^/]*(?:/[^/]*)?\.(?:txt|in)$"
)
_LISTS_PACKAGES = re.compile(r"\[project\]|dependencies|install_requires|\[packages\]")
# Servers, drivers, plug-ins and tools, which other packages load or people run.
_NEVER_IMPORTED = re.compile(
    r"corn$|^(?:psycopg|asyncpg|aio|pytest|types_|django_|flask_|langchain_|opentelemetry)|sql|multipart|email_validator|dotenv|bcrypt|argon|crypt|jinja"
    r"|lxml|openpyxl|xlrd|pyarrow|tzdata|greenlet|uvloop|httptools|websockets|redis|pillow|setuptools|wheel|^pip$|certifi|socks|h2$|alembic"
    r"|ruff|mypy|black|itsdangerous|whitenoise|tabulate|stubs|typing_ext|colorama|accelerate|sentencepiece|protobuf|tiktoken|torch"
)
_WEB_APPS = frozenset(["FastAPI", "fastapi.FastAPI", "Flask", "flask.Flask", "Litestar", "Starlette"])
_DJANGO_FILES = re.compile(
    r"(?:^|/)(?:(?:urls|admin|apps|models|tasks|signals|settings|wsgi|asgi)\.py|(?:templatetags|commands|settings)/\w+\.py)$"
)
_SETTINGS = re.compile(r"settings|conf")
_PRIVATE = re.compile(r"_(?!_|exit$|getframe$)|__(?!.*__$)")


class PythonSurface(Surface):
    """A top-level package is published as one, and any name without an underscore is public."""

    @cached_property
    def _manifest_texts(self) -> list[str]:
        return list(map(self.manifests.text, self.manifests.named(*PYTHON_MANIFESTS)))

    @cached_property
    def _entries(self) -> list[tuple[str, str]]:
        """The `module:function` pairs of the manifests."""
        return [pair for text in self._manifest_texts for pair in _ENTRY_POINT.findall(text)]

    @cached_property
    def _entry_modules(self) -> set[str]:
        """A plug-in's entry point may be a whole module."""
        return {name for text in self._manifest_texts for name in _MODULE_ENTRY_POINT.findall(text)}

    @property
    def entry_names(self) -> set[str]:
        return {part for _, name in self._entries for part in name.split(".")}

    def declared_programs(self) -> set[Module]:
        declared = {name for name, _ in self._entries}
        declared |= {
            name.partition(":")[0]
            for module in self.modules
            if module.facts.runs_as_script
            for name in module.facts.named.split()
            if ":" in name
        }
        by_django = _DJANGO_FILES.search if self._is_django_site else lambda path: None
        return {
            module
            for module in self.modules
            if module.name in declared or by_django(module.path) or self._serves(module)
        }

    @cached_property
    def _is_django_site(self) -> bool:
        return any(
            module.stem == "manage"
            and "DJANGO_SETTINGS_MODULE" in "".join(uses.words for uses in module.facts.bodies)
            and "test" not in module.folder
            and "example" not in module.folder
            for module in self.modules
        )

    def _serves(self, module: Module) -> bool:
        return not module.is_test and not _WEB_APPS.isdisjoint(module.facts.uses.calls.split())

    def is_application(self, members: list[Module]) -> bool:
        is_typed = any(
            f"{module.folder}/py.typed" in self.manifests.files for module in members if module.is_index
        )
        return not is_typed and (
            any(map(self._serves, members))
            or (self._is_django_site and not self.programs.isdisjoint(members))
        )

    def loaded_by(self, module: Module, pattern: str) -> Iterator[Module]:
        return (other for other in self.modules if other.name.startswith(pattern.rstrip("*")))

    def may_be_unused(self, module: Module) -> bool:
        """A file outside any package that does something as it loads may be a script."""
        is_in_package = f"{module.folder}/__init__.py".lstrip("/") in self.manifests.files
        return super().may_be_unused(module) and (is_in_package or not module.facts.uses.calls)

    def may_be_in_markup(self, module: Module, definition: Definition) -> bool:
        return bool(definition.owner)

    def looks_like_program(self, module: Module) -> bool:
        return not module.is_index and super().looks_like_program(module)

    def unit(self, module: Module) -> str | None:
        return module.name.partition(".")[0] if "." in module.name or module.is_index else None

    def may_be_published(self, top: Module) -> bool:
        # A package that is itself the top of the tree has been installed from somewhere.
        return bool(self._manifest_texts) or (top.is_index and not top.folder)

    def declares_interface(self, top: Module, members: list[Module]) -> bool:
        if not top.is_index:
            return False
        if f"{top.folder}/py.typed".lstrip("/") in self.manifests.files:
            return True
        offers_names = bool(top.facts.exports or top.dependencies or top.definitions)
        return offers_names and (bool(self._manifest_texts) or self.programs.issubset(members))

    def is_open(self, module: Module) -> bool:
        if self.is_library(module):
            return "._" not in module.name or not self.graph.importers[module]
        return self.is_loaded_unseen(module)

    def is_loaded_unseen(self, module: Module) -> bool:
        is_for_django = self._is_django_site and (
            self.is_named(module) or bool(_DJANGO_FILES.search(module.path))
        )
        return module.name in self._entry_modules or is_for_django or super().is_loaded_unseen(module)

    def is_offered(self, module: Module, definition: Definition, is_open: bool) -> bool:
        if isinstance(definition, Value) and _SETTINGS.search(module.path):
            return True  # frameworks read them all
        if definition.private or is_open:
            return not definition.private
        # An object may be handed to a library's user.
        is_shown = self.is_library(module)
        return bool(definition.owner) and (is_shown or (module.name, definition.owner) in self._entries)

    def is_called_unseen(self, module: Module, definition: Definition) -> bool:
        if super().is_called_unseen(module, definition):
            return True
        if isinstance(definition, Class):
            return bool(definition.owner) or self._registers_itself(Symbol(module, definition.name))
        return bool(definition.owner) and self._is_hook_of(Symbol(module, definition.owner), definition)

    def _is_hook_of(self, owner: Symbol, method: Definition) -> bool:
        if (name := method.short_name).startswith("__"):
            return False
        is_abstract = isinstance(definition := owner.definition, Class) and definition.abstract
        is_base = is_abstract or owner.name.endswith("Mixin")
        is_protocol = bool(_PROTOCOL_METHOD.fullmatch(name)) and "staticmethod" not in method.decorators
        return is_protocol or is_base or self.symbols.has_foreign_base(owner)

    def _registers_itself(self, heir: Symbol) -> bool:
        return (
            self.symbols.has_foreign_base(heir) or self.symbols.method(heir, "__init_subclass__") is not None
        )

    def package_name(self, found: Import) -> str:
        name = found.module.partition(".")[0]
        return (
            "" if name in sys.stdlib_module_names or name.startswith("_") or name in self._own_names else name
        )

    @cached_property
    def _own_names(self) -> set[str]:
        """A script may put any folder on its path."""
        return {part for module in self.modules for part in (module.stem, *module.folder.split("/"))}

    def declares(self, module: Module, package: str) -> bool:
        paths = [path for path in self.manifests.files if _REQUIREMENTS.search(path)]
        texts = [
            text
            for path in paths
            if _LISTS_PACKAGES.search(text := self.manifests.text(path)) or path.endswith(".txt")
        ]
        # A script may declare what it needs in a comment of its own.
        is_self_contained = "# /// script" in self.manifests.text(module.path)
        is_runner = module.is_test and package == "pytest"  # whoever runs the test has it
        return (
            not texts
            or is_runner
            or is_self_contained
            or requirements.is_available(package, set().union(*map(requirements.words_of, texts)))
        )

    def unused_dependencies(self) -> Iterator[tuple[str, str]]:
        paths = self.manifests.named("pyproject.toml")
        bodies = (uses for module in self.modules for uses in module.facts.bodies) if paths else ()
        words = set(" ".join([uses.words for uses in bodies]).lower().split())
        for path in paths:
            declared = requirements.runtime_requirements(path, self.manifests.text(path))
            packages = {name: requirements.normalised(name) for name in declared}
            # A project that imports none of them only bundles them.
            for name, package in packages.items() if any(map(self._is_imported, packages.values())) else ():
                is_used = package in words or self._is_imported(package) or self._is_run(name, path)
                # A binding such as `streamlit-folium` loads what it binds.
                hosts = (other for other in packages.values() if other.endswith(f"_{package}"))
                if not (is_used or any(map(self._is_imported, hosts)) or _NEVER_IMPORTED.search(package)):
                    yield path, name

    def _is_run(self, name: str, manifest: str) -> bool:
        """Whether a script, a container or a CI file names it."""
        paths = (path for path in self.manifests.files if path != manifest and LAUNCHERS.search(path))
        return any(name in self.manifests.text(path) for path in paths if not _REQUIREMENTS.search(path))

    @cached_property
    def _outside_names(self) -> set[str]:
        imports = (found for module in self.modules for found in module.outside_imports)
        return {name for found in imports for name in found.module.split(".")[:2] if name}

    def _is_imported(self, package: str) -> bool:
        return any(requirements.provides(package, name) for name in self._outside_names)

    def private_imports(self, module: Module) -> Iterator[tuple[int, str]]:
        paths = sorted({path for uses in module.facts.bodies for path in uses.paths if "._" in path})
        for found in module.facts.imports:
            if not found.module.startswith("."):
                yield from (
                    (found.line, name)
                    for name in _used(found, paths)
                    if _is_trespass(module, name.split("."))
                )


def _used(found: Import, paths: list[str]) -> Iterator[str]:
    """What is imported, and the underscored members that are used of a whole module."""
    for name, alias in found.names:
        yield f"{found.module}.{name}".rstrip(".")
        for path in () if name else paths:
            if path.startswith(f"{alias}._"):
                yield f"{found.module}.{path[len(alias) :].split('.')[1]}"


def _is_trespass(module: Module, parts: list[str]) -> bool:
    """A private name may be used anywhere within the package that holds it."""
    index = next((index for index, part in enumerate(parts) if index and _PRIVATE.match(part)), 0)
    package = parts[: max(1, index - (index == len(parts) - 1))]
    return bool(index) and module.name.split(".")[: len(package)] != package
