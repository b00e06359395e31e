"""The namespaces that a C# file sees: those that it names, those around it, and its project's global ones."""

import posixpath
import re

from wakeline.code.facts import Import
from wakeline.code.languages.compiled.packages import link_namespaces, namespaces_of
from wakeline.code.module import Module
from wakeline.code.sources.manifests import Manifests, folders_up

_PROJECT_USING = re.compile(r'<Using Include="([\w.]+)"')


def link(modules: list[Module], manifests: Manifests) -> None:
    projects = [path for path in manifests.files if path.endswith(".csproj")]
    shared = {posixpath.dirname(path): _PROJECT_USING.findall(manifests.text(path)) for path in projects}

    def usings(module: Module) -> list[str]:
        return shared.setdefault(
            next((above for above in folders_up(module.folder) if above in shared), ""), []
        )

    def implied(module: Module) -> list[Import]:
        own = namespaces_of(module)[-1].replace(".", "/")
        around = [folder.replace("/", ".") for folder in folders_up(own)]
        return [Import(name, 1, "load") for name in dict.fromkeys([*around[1:], *usings(module)])]

    for module in modules:
        usings(module).extend(found.module for found in module.facts.imports if found.passes_on)
    link_namespaces(modules, implied)
