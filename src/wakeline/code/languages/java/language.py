import re
from typing import TYPE_CHECKING

from wakeline.code.languages.compiled.language import CompiledLanguage

if TYPE_CHECKING:
    from wakeline.code.languages.compiled.parser import BraceParser
    from wakeline.code.module import Module
    from wakeline.code.sources.manifests import Manifests


class Java(CompiledLanguage):
    """Java."""

    title = "Java"
    names = dict.fromkeys(["java"], "java")
    manifests = re.compile(r"pom\.xml|build\.gradle(?:\.kts)?")
    unobservable = CompiledLanguage.unobservable | {"undeclared_import"}
    test_files = re.compile(r"(?:^|/)(?:src/(?:\w*[tT]est[\w.]*|it)|tests)/|(?:Tests?|IT)\.java$")
    hooks = re.compile(r"constructor|main|(?:read|write)Object|readResolve|writeReplace|readObjectNoData")

    def make_parser(self) -> "BraceParser":
        from wakeline.code.languages.java.parse import JavaParser

        return JavaParser()

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.java.resolver import link

        link(modules, manifests)
