import re
from typing import TYPE_CHECKING

from wakeline.code.languages.compiled.language import NEED_INHERITANCE, CompiledLanguage

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.languages.compiled.parser import BraceParser
    from wakeline.code.module import Module
    from wakeline.code.sources.manifests import Manifests


class Go(CompiledLanguage):
    """Go."""

    title = "Go"
    names = dict.fromkeys(["go"], "go")
    manifests = re.compile(r"go\.mod")
    test_files = re.compile(r"_test\.go$|(?:^|/)testdata/")
    unobservable = CompiledLanguage.unobservable | NEED_INHERITANCE
    hooks = re.compile(r"main|init|_")

    def make_parser(self) -> "BraceParser":
        from wakeline.code.languages.go.parse import GoParser

        return GoParser()

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.go.resolver import link

        link(modules, manifests)

    def surface(self) -> type["Surface"]:
        from wakeline.code.languages.go.resolver import GoSurface

        return GoSurface
