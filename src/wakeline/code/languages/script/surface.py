"""How TypeScript and JavaScript are run, published and loaded by frameworks."""

import re
from collections.abc import Iterator
from functools import cached_property

from wakeline.code.facts import Class, Definition
from wakeline.code.graphs.surface import Surface
from wakeline.code.languages.script.resolver import Resolver
from wakeline.code.module import Module
from wakeline.code.sources.manifests import COMPONENTS

_DEEP_IMPORT = re.compile(r"(?:@[\w.-]+/)?[\w-][\w.-]*/(?:.*/)?(?:internal|_internal|private|src)(?:/|$)")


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

    def private_imports(self, module: Module) -> Iterator[tuple[int, str]]:
        return (
            (found.line, found.module) for found in module.facts.imports if _DEEP_IMPORT.match(found.module)
        )
