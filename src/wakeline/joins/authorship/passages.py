"""The lines of the head that a finding is about, and which of them are new."""

from collections import Counter
from functools import cache

from msgspec import Struct

from wakeline.code.finding import Location
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.review.matching.change import Change
from wakeline.core.files import saved_text
from wakeline.joins.authorship.words import Alphabet, longest_match

# A line with this many words around it unchanged was there before, however it is wrapped.
_SAME_STRETCH = 8


class Passage(Struct, frozen=True, eq=False):
    """The code that one finding is about."""

    path: str
    text: str  # one character per word
    new_lines: list[range]  # the code lines that the change brought, as stretches of `text`
    heading: range  # the name of a new definition, with the word before it
    file: list[str]  # all the lines of its file


class Passages:
    """Cuts passages from the head, in one alphabet."""

    def __init__(self, change: Change) -> None:
        self.alphabet = Alphabet()
        self._change = change
        self._lines = cache(self._read)
        self._files = {
            side: {file.path: file for file in side.tree.files} for side in (change.old, change.new)
        }

    def at(self, place: Location) -> Passage | None:
        """None where the change wrote nothing, as when a function lost its last caller."""
        change, module = self._change, self._change.new.at[place.path]
        name = place.symbol[len(module.name) + 1 :]
        if change.is_untouched(module, name):
            return None
        file, earlier = self._lines(change.new, module), self._earlier(module, name)
        rows = _rows(module, name, place)
        # The rest of the function tells a copied part from its original.
        around = module.definitions.get(name)
        whole = range(min(around.line - 1, rows.start), max(around.end_line, rows.stop)) if around else rows
        lines, mask = file[whole.start : whole.stop], module.facts.code_mask
        text, found = "".join(lines), _new_lines(lines, earlier)
        new_lines = [line for at, line in found.items() if whole[at] in rows and mask[whole[at]]]
        heading = range(0) if earlier else self._heading(text, name)
        return Passage(place.path, text, new_lines, heading, file) if new_lines else None

    def _heading(self, text: str, name: str) -> range:
        spelt = self.alphabet.spell(name.rpartition(".")[2])
        at = text.find(spelt, 0, len(spelt) + 4) if spelt else -1
        return range(max(0, at - 1), at + len(spelt)) if at >= 0 else range(0)

    def _earlier(self, module: Module, name: str) -> list[str]:
        """The lines that the base had for this definition or module."""
        found = self._change.counterpart(module, name)
        if found is None:
            return []
        lines, definition = self._lines(self._change.old, found[0]), found[0].definitions.get(found[1])
        return lines[definition.line - 1 : definition.end_line] if definition else lines

    def _read(self, project: Project, module: Module) -> list[str]:
        try:
            text = saved_text(self._files[project][module.path].read(), "replace")
        except OSError:
            return []
        return list(map(self.alphabet.learn, text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))


def _rows(module: Module, name: str, place: Location) -> range:
    facts = module.facts
    imports, end = [found.line for found in facts.imports], len(facts.code_mask)
    if place.end_line > place.line:
        return range(place.line - 1, place.end_line)
    if not name and place.line not in imports:
        return range(end) if place.line == 1 else range(place.line - 1, place.line)
    # An import or a statement may go on over several lines.
    following = (line for line in (*facts.statements.lines, *imports) if line > place.line)
    return range(place.line - 1, min(following, default=end + 1) - 1)


def _new_lines(lines: list[str], earlier: list[str]) -> dict[int, range]:
    """Where each line that is new, and not just wrapped anew, stands in the text of all."""
    left, found, start = Counter(earlier), {}, 0
    old = _old_words("".join(lines), "".join(earlier))
    for at, line in enumerate(lines):
        # A line that the base had as it is, but less often, is a repeat and so new.
        if line and not left[line] and (line in left or 0 in old[start : start + len(line)]):
            found[at] = range(start, start + len(line))
        if left[line]:
            left[line] -= 1
        start += len(line)
    return found


def _old_words(text: str, was: str) -> bytearray:
    old, start = bytearray(len(text)), 0
    while was and start < len(text):
        length = longest_match(text, start, was)[0]
        if length >= _SAME_STRETCH:
            old[start : start + length] = b"\1" * length
        start += max(1, length)
    return old
