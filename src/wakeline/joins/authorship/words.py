"""Text as the words that no formatter changes: no spaces, quotes, brackets, separators or case."""

import re

_WORD = re.compile(r"\w+|[-+*/%<>=!&|^~]")
# Code inside a script's string has its line breaks spelled out, and formatters drop a string's `u`.
_NOISE = re.compile(r"\\+[nt]|\bu(?=[\"'])")
UNKNOWN = "\0"


def words(line: str) -> list[str]:
    return _WORD.findall(_NOISE.sub(" ", line.lower()))


class Alphabet:
    """One character per word, so that a run of words can be found by a string search."""

    def __init__(self) -> None:
        self._letters: dict[str, str] = {}

    def learn(self, line: str) -> str:
        return "".join(self._letters.setdefault(word, chr(len(self._letters) + 1)) for word in words(line))

    def spell(self, line: str) -> str:
        """Words that were never learnt match nothing."""
        return "".join(self._letters.get(word, UNKNOWN) for word in words(line))


def longest_match(text: str, start: int, within: str) -> tuple[int, int]:
    """The length of the longest piece of `text` from `start` that `within` has, and its first place there."""
    length, place, step = 0, 0, 1
    while step:
        end = start + length + step
        found = within.find(text[start:end], place) if end <= len(text) else -1
        if found < 0:
            step //= 2
        else:
            length, place, step = length + step, found, step * 2
    return length, place
