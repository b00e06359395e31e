"""One side of a change, as change rules see it: the project, and the files that differ on the other side."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress

from wakeline.code.finding import Location
from wakeline.code.outline import Outline, Test
from wakeline.code.project import Project
from wakeline.code.review.settings import Policy
from wakeline.code.sources.tree import SourceFile
from wakeline.core.files import saved_text

find_words = re.compile(r"[^\W\d]\w{2,}|\d{2,}").findall
_CONTEXT_LINES = 3


class ChangedFile:
    """A source file, test, manifest or CI file that is added, deleted or edited."""

    def __init__(self, file: SourceFile, project: Project, outline: Callable[[SourceFile], Outline]) -> None:
        self.path = file.path
        self.module = project.at.get(file.path)  # None if it is no source file
        self.other: ChangedFile | None = None  # the same file on the other side
        self._file = file
        self._outline = outline

    @property
    def is_test(self) -> bool:
        return self.module is not None and self.module.is_test

    @cached_property
    def text(self) -> str:
        try:
            return saved_text(self._file.read(), "replace")
        except OSError:
            return ""

    @cached_property
    def lines(self) -> list[str]:
        """Without indentation."""
        return [line.strip() for line in self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]

    @property
    def code(self) -> str:
        """Without the lines of comments, and of the tests that a product file holds."""
        mask = self.module.facts.code_mask if self.module else b""
        return "\n".join(compress(self.lines, mask)) if mask else self.text

    @cached_property
    def surplus(self) -> Counter[str]:
        """The lines that the other side lacks, or has less often."""
        return Counter(self.lines) - Counter(self.other.lines if self.other else ())

    @cached_property
    def near_edits(self) -> str:
        """The lines that differ and those around them: a quick test for whether a rule need look."""
        surplus = self.surplus
        rows = [row for row, line in enumerate(self.lines) if line and line in surplus]
        near = {row + step for row in rows for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
        return "\n".join(self.lines[row] for row in sorted(near) if 0 <= row < len(self.lines))

    @cached_property
    def outline(self) -> Outline:
        return self._outline(self._file) if self.module and not self.module.facts.skipped else Outline()

    @property
    def tests(self) -> list[Test]:
        may_hold_tests = self.module and (self.module.is_test or self.module.language.has_inline_tests)
        return self.outline.tests if may_hold_tests else []

    def at(self, line: int, name: str = "") -> Location:
        """The symbol is `name` in this file, or else the function at `line`."""
        if self.module and not name:
            return self.module.at(self.module.enclosing(line), line)
        return Location(self.path, line, line, f"{self.module.name}.{name}" if self.module else self.path)


class Version:
    """The base or the head of a change."""

    def __init__(self, project: Project, files: list[ChangedFile], settings: Policy) -> None:
        self.project = project
        self.files = files
        self.settings = settings  # this side's own. The base's judge both sides

    def tests(self) -> Iterator[tuple[ChangedFile, Test]]:
        """Those in the changed files."""
        return ((file, test) for file in self.files for test in file.tests)

    def sources(self, near_edits: str) -> list[ChangedFile]:
        """The changed source files in which the pattern occurs near an edit, on either side."""
        search = re.compile(near_edits).search
        return [
            file
            for file in self.files
            if file.module and (search(file.near_edits) or (file.other and search(file.other.near_edits)))
        ]

    @cached_property
    def product_words(self) -> Counter[str]:
        """The words of the changed files' product code."""
        return Counter(word for file in self.files if not file.is_test for word in find_words(file.code))
