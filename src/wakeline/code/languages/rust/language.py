import re
from typing import TYPE_CHECKING

from wakeline.code.languages.compiled.language import NEED_INHERITANCE, CompiledLanguage

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.languages.compiled.parser import BraceParser
    from wakeline.code.module import Module
    from wakeline.code.sources.manifests import Manifests

_TOP_LEVEL_MODULE = re.compile(r"(?:^|(?:^|/)src/)\w+(?:/mod)?\.rs$")


class Rust(CompiledLanguage):
    """Rust."""

    title = "Rust"
    names = dict.fromkeys(["rs"], "rust")
    manifests = re.compile(r"Cargo\.toml")
    test_files = re.compile(r"(?:^|/)(?:\w+_)?(?:tests|benches)/|(?:^|[/_])tests?(?:_\w+)?\.rs$")
    unobservable = CompiledLanguage.unobservable | NEED_INHERITANCE
    hooks = re.compile(r"main|_\w*")
    constructor = "new"
    index_stem = "mod"
    has_inline_tests = True

    def is_harmless_cycle(self, members: list["Module"]) -> bool:
        """A crate is compiled as one, so two files deep within it may call each other."""
        return not members[2:] and not all(_TOP_LEVEL_MODULE.search(module.path) for module in members)

    def make_parser(self) -> "BraceParser":
        from wakeline.code.languages.rust.parse import RustParser

        return RustParser()

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.rust.resolver import link

        link(modules, manifests)

    def surface(self) -> type["Surface"]:
        from wakeline.code.languages.rust.resolver import RustSurface

        return RustSurface
