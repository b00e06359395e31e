"""The Language that Go, Rust, Java and C# start from."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

from wakeline.code.facts import ModuleFacts
from wakeline.code.language import Language
from wakeline.code.outline import Outline

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.languages.compiled.parser import BraceParser


# The rules that need to know which type extends or implements which.
NEED_INHERITANCE = frozenset(
    [
        "alternative_classes",
        "data_class",
        "deep_inheritance",
        "lazy_class",
        "parallel_inheritance",
        "speculative_generality",
    ]
)


class CompiledLanguage(Language):
    """A language whose files are parsed by a BraceParser."""

    is_compiled = True
    unobservable = frozenset(["improper_api_usage", "orphan_module", "unused_dependency"])
    widest_line = 100_000

    @abstractmethod
    def make_parser(self) -> "BraceParser":
        """It imports the grammar."""

    @cached_property
    def _parser(self) -> "BraceParser":
        return self.make_parser()

    def parse(self, source: bytes, ending: str) -> ModuleFacts:
        return self._parser.parse(source)

    def outline(self, source: bytes, ending: str) -> Outline:
        return self._parser.outline(source)

    def surface(self) -> type["Surface"]:
        from wakeline.code.languages.compiled.packages import CompiledSurface

        return CompiledSurface
