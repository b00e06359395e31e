"""All that differs between programming languages. Each has one subclass, in its package of `languages/`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

from wakeline.code.facts import ModuleFacts
from wakeline.code.outline import Outline
from wakeline.core.files import saved_text

if TYPE_CHECKING:
    from wakeline.code.graphs.surface import Surface
    from wakeline.code.module import Module
    from wakeline.code.settings import Severity
    from wakeline.code.sources.manifests import Manifests

_TEST_SUPPORT = re.compile(r"(?:^|/)(?:testdata|test[-_]?(?:utils?|helpers?))/")
# In a script's name, or at the end of its folder's: it tries the product out by hand.
_TRIAL = re.compile(r"(?:^|[/_-])(?:test|bench|benchmark)s?(?:[_.-][^/]*|/[^/]+)$")


class Language(ABC):
    """A family of source files that can import each other. Its parser is imported only when it is needed."""

    title: str  # what messages call it
    names: Mapping[str, str]  # each file ending -> what results call the language
    manifests: re.Pattern[str]  # the names of the files that describe a package
    test_files: re.Pattern[str]  # the paths that are tests whatever they hold
    constructor = "constructor"  # the method that making an object calls
    index_stem = ""  # of the file that stands for its folder
    # Whether a file offers only what it exports. Otherwise any top-level name can be imported.
    has_exports = False
    # Whether files are compiled together: nothing runs on import, and a package's files share their names.
    is_compiled = False
    has_inline_tests = False  # whether product files hold tests too
    hooks = re.compile("(?!)")  # the names that a runner, a platform or the language itself calls
    unobservable: frozenset[str] = frozenset()  # the rules that can say nothing of the language
    widest_line = 1000  # a file that is mostly code in wider lines is minified

    def decode(self, content: bytes) -> str:
        """Raises ValueError, SyntaxError or LookupError if the bytes are no source text."""
        return saved_text(content, "replace")

    def is_test(self, path: str, facts: ModuleFacts) -> bool:
        is_trial = facts.runs_as_script and _TRIAL.search(path)
        return bool(is_trial or _TEST_SUPPORT.search(path) or self.test_files.search(path))

    def is_harmless_cycle(self, members: list["Module"]) -> bool:
        """Whether code in this language commonly has such a cycle, and nobody minds."""
        return False

    def cycle_severity(self, members: list["Module"]) -> "Severity":
        """Of a cycle at load time, which can break a program only where an import runs code."""
        return "warning" if self.is_compiled else "error"

    def without_layout(self, statements: bytes) -> bytes:
        """Normalised statements without the tokens that only a formatter of this language adds."""
        return statements

    @abstractmethod
    def parse(self, source: bytes, ending: str) -> ModuleFacts:
        """Raises Unreadable if the UTF-8 in `source` is not valid code."""

    @abstractmethod
    def outline(self, source: bytes, ending: str) -> Outline:
        """What change rules need. It is asked only of files that a change edits."""

    @abstractmethod
    def link(self, modules: list["Module"], manifests: "Manifests") -> None:
        """Set each module's name and package, and resolve its imports."""

    @abstractmethod
    def surface(self) -> type["Surface"]:
        """The conventions by which code in the language is run or used from outside."""
