"""A file's syntax tree, for looking up nodes by kind and code by place."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate
from operator import attrgetter

from tree_sitter import Node

_START = attrgetter("start_byte")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def squeezed(text: bytes) -> str:
    """On one line, and the same however a formatter has wrapped it."""
    flat = " ".join(text.decode(errors="replace").split())
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])| (?=\.[A-Za-z])", "", flat)


def _blanked(source: bytes, spans: list[tuple[int, int]]) -> bytes:
    text = bytearray(source)
    for start, end in spans:
        text[start:end] = source[start:end].translate(_BLANKS)
    return bytes(text)


def within(nodes: list[Node], start: int, end: int) -> list[Node]:
    return nodes[bisect_left(nodes, start, key=_START) : bisect_left(nodes, end, key=_START)]


class ParsedFile:
    """Its nodes come in the order of the text. `strings` are the kinds of its string literals."""

    def __init__(self, source: bytes, root: Node, strings: tuple[str, ...]) -> None:
        self.source = source
        self._kinds: dict[str, list[Node]] = defaultdict(list)
        for node in (pending := [root]):  # it grows as we go
            self._kinds[node.type].append(node)
            pending += node.named_children
        self.comments = self.nodes(("comment", "line_comment", "block_comment"))
        self.code = _blanked(source, [(node.start_byte, node.end_byte) for node in self.comments])
        # With the strings emptied too.
        self.bare = _blanked(
            self.code, [(one.start_byte + 1, one.end_byte - 1) for one in self.nodes(strings)]
        )
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]

    def nodes(self, kinds: tuple[str, ...]) -> list[Node]:
        return sorted(
            (node for kind in kinds for node in self._kinds[kind]),
            key=lambda node: (node.start_byte, -node.end_byte),
        )

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def lines(self, first: int, last: int) -> tuple[int, int]:
        """The span of these lines."""
        return self._line_starts[max(0, first - 1)], self._line_starts[min(last, len(self._line_starts) - 1)]

    def text(self, node: Node | None) -> str:
        return squeezed(self.code[node.start_byte : node.end_byte]) if node else ""

    def remarks(self, start: int, end: int) -> str:
        return " ".join(
            squeezed(self.source[one.start_byte : one.end_byte]) for one in within(self.comments, start, end)
        )
