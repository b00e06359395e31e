import re
from typing import TYPE_CHECKING

from wakeline.code.languages.compiled.language import NEED_INHERITANCE, CompiledLanguage

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.languages.compiled.parser import BraceParser
    from wakeline.code.module import Module
    from wakeline.code.sources.manifests import Manifests


class Rust(CompiledLanguage):
    """Rust."""

    names = dict.fromkeys(["rs"], "rust")
    manifests = re.compile(r"Cargo\.toml")
    test_files = re.compile(r"(?:^|/)(?:\w+_)?(?:tests|benches)/|(?:^|[/_])tests?(?:_\w+)?\.rs$")
    unobservable = CompiledLanguage.unobservable | NEED_INHERITANCE
    hooks = re.compile(r"main|_\w*")
    constructor = "new"
    index_stem = "mod"
    has_inline_tests = True

    def make_parser(self) -> "BraceParser":
        from wakeline.code.languages.rust.parse import RustParser

        return RustParser()

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.rust.resolver import link

        link(modules, manifests)

    def surface(self) -> type["Surface"]:
        from wakeline.code.languages.rust.resolver import RustSurface

        return RustSurface
