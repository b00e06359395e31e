"""Java's imports, which name a type or all those of a package."""

from wakeline.code.languages.compiled.packages import link_namespaces
from wakeline.code.module import Module
from wakeline.code.sources.manifests import Manifests


def link(modules: list[Module], manifests: Manifests) -> None:
    link_namespaces(modules, lambda module: ())
