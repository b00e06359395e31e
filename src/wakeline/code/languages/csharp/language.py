import re
from typing import TYPE_CHECKING

from wakeline.code.languages.compiled.language import CompiledLanguage

if TYPE_CHECKING:
    from wakeline.code.languages.compiled.parser import BraceParser
    from wakeline.code.module import Module
    from wakeline.code.sources.manifests import Manifests


class CSharp(CompiledLanguage):
    """C#."""

    title = "C#"
    names = dict.fromkeys(["cs"], "csharp")
    manifests = re.compile(r".*\.csproj")
    unobservable = CompiledLanguage.unobservable | {"undeclared_import"}
    test_files = re.compile(r"(?:^|[/.])(?:[tT]ests?|\w+Tests)/|Tests?\.cs$")
    # Unity and Web Forms call these by reflection.
    hooks = re.compile(
        r"constructor|Main|\[operator\]|Awake|Start|Reset|(?:Late|Fixed)?Update|(?:Page|Application)_\w+|(?:ShouldSerialize|Reset)\w+|Prefix|Postfix"
        r"|On(?:Enable|Disable|Destroy|GUI|Validate|(?:Trigger|Collision|Mouse|Application|Draw|Animator|Became)\w+)"
    )

    def make_parser(self) -> "BraceParser":
        from wakeline.code.languages.csharp.parse import CSharpParser

        return CSharpParser()

    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        from wakeline.code.languages.csharp.resolver import link

        link(modules, manifests)
