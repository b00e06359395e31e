"""Turning the notes of a finished walk into ModuleFacts."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate, compress, count, repeat
from typing import Any

from tree_sitter import Node
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from wakeline.code.facts import (
    CONSTRUCTORS,
    NAME,
    NO_SEED,
    SEED_TOKENS,
    SHAPE_OF,
    Class,
    Function,
    ModuleFacts,
    Statements,
    Uses,
    Value,
)
from wakeline.code.languages.walk import Draft, Walk

find_words = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*").findall
_find_paths = re.compile(rb"(?<![\w@./-])[\w@-]*+[./][\w@./-]++(?::\w+)?|(?<![\w@./-])\w++:\w++").findall
_OWN_FIELD = re.compile(r"(?<!\S)self\.([^\s.]+)(?!\S)")
_assigns = re.compile(rb" *(?::[^=]+)?=(?!=)").match
_BREAK = b"\0"
_PUNCTUATION = [bytes([character]) for character in b"\0()[]{}.:=<>+-*/%&|^~!?@`"]
# Formatters add and remove separators.
_SEPARATORS = bytes.maketrans(b",;\\", b"   ")
_SHAPE_OF = {**SHAPE_OF, _BREAK: ord("\n")}
_FEWEST_SHAPES = 3
_CODE, _COMMENT = 1, 2
_ONLY_CODE = bytes([0, 1]) + bytes(254)
_NARROWEST_LIMIT = 79
_IGNORE = re.compile(rb"wakeline:\s*ignore(-file)?(?:\s*\[([^\]\n]*)\]|(?![\w-]))")
_LONG_WORD = re.compile(rb"\S{60}")


class Tokens:
    """The code without comments or layout: the ground for fingerprints and for finding copies."""

    def __init__(self, walk: Walk) -> None:
        starts = sorted(walk.statement_starts)
        tokens = _normalised(walk, starts).split()
        shapes = bytes(map(_SHAPE_OF.get, tokens, repeat(NAME))).split(b"\n")[1:]
        # Docstrings and imports have left empty statements behind.
        self._texts = list(compress(map(bytes.strip, b" ".join(tokens).split(_BREAK)[1:]), shapes))
        self._starts = list(compress(starts, shapes))
        self._depths = bytes(map(walk.marks.__getitem__, self._starts))
        # Closing brackets belong to the blocks around a statement.
        self._shapes = [
            shape.rstrip(b"})") or shape if depth else b""
            for shape, depth in zip(filter(None, shapes), self._depths, strict=True)
        ]
        self._lines = list(map(bisect_right, repeat(walk.line_starts), self._starts))

    def fingerprint(self, start: int, end: int, extra: str) -> str:
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        return xxh3_64_hexdigest(
            b"\n".join([*self._texts[first:last], self._depths[first:last], extra.encode()])
        )

    def count(self, start: int, end: int) -> int:
        return bisect_left(self._starts, end) - bisect_left(self._starts, start)

    def statements(self) -> Statements:
        return Statements(
            b"\n".join(self._texts), b"\n".join(self._shapes), self._lines, _seeds(self._shapes)
        )


def _normalised(walk: Walk, starts: list[int]) -> bytes:
    source, position = walk.source, 0
    pieces: list[bytes] = []
    for start, end, replacement in sorted([*zip(starts, starts, repeat(_BREAK)), *walk.edits]):
        if start >= position:
            pieces += (source[position:start], replacement)
            position = end
        elif replacement is _BREAK:
            pieces.append(replacement)
    text = (b"".join(pieces) + source[position:]).translate(_SEPARATORS)
    for character in _PUNCTUATION:
        text = text.replace(character, b" %b " % character)
    return text


def _seeds(shapes: list[bytes]) -> list[int]:
    """Hash the shortest run of SEED_TOKENS from each statement on.

    A run that only repeats itself is left out, unless it opens a function.
    """
    seeds, totals = [NO_SEED] * len(shapes), [0, *accumulate(map(len, shapes))]
    for first in compress(range(len(shapes)), shapes):
        last = bisect_left(totals, totals[first] + SEED_TOKENS, first)
        run = shapes[first:last]
        if last > len(shapes) or not all(run):
            continue
        if len(run) < _FEWEST_SHAPES or len(set(run)) >= _FEWEST_SHAPES or not shapes[first - 1]:
            seeds[first] = xxh3_64_intdigest(b"\n".join(run))
    return seeds


class Lines:
    """Which lines hold code or comments, which are long, and which carry an ignore."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._kinds = bytearray(map(bool, map(bytes.strip, walk.lines)))
        for start, end in walk.docstrings:
            self._set(start, end, 0)
        first_code = min(walk.statement_starts, default=0)
        for start, end in walk.comments:
            # A licence header and a documentation comment explain no code.
            is_remark = start > first_code and not walk.source.startswith(
                (b"/**", b"#:", b"///", b"//!"), start
            )
            self._set(start, end, _COMMENT if is_remark else 0)

    def _set(self, start: int, end: int, kind: int) -> None:
        """Give `kind` to the lines that the span has to itself."""
        walk = self._walk
        first, last = walk.line(start) - 1, walk.line(end) - 1
        if walk.source[walk.line_starts[first] : start].strip(b" \t{"):
            first += 1
        rest = walk.source[end : walk.line_starts[last + 1]].strip()
        if rest and rest != b"}" and not rest.startswith((b"#", b"//")):
            last -= 1
        if last >= first:
            self._kinds[first : last + 1] = bytes([kind]) * (last + 1 - first)

    @property
    def code_mask(self) -> bytes:
        return bytes(self._kinds.translate(_ONLY_CODE))

    def code(self, first: int, last: int) -> int:
        return self._kinds.count(_CODE, first - 1, last)

    def comments(self, first: int, last: int) -> int:
        return self._kinds.count(_COMMENT, first - 1, last)

    def last_code(self, last: int) -> int:
        return self._kinds.rfind(_CODE, 0, last) + 1

    def long_lines(self) -> list[tuple[int, int]]:
        lines = self._walk.lines
        wide = compress(count(), map(_NARROWEST_LIMIT.__lt__, map(len, lines)))
        return [(row + 1, len(lines[row].decode())) for row in wide if not _LONG_WORD.search(lines[row])]

    def ignores(self) -> dict[int, list[str]]:
        walk = self._walk
        found: dict[int, list[str]] = defaultdict(list)
        for start, end in walk.comments if b"wakeline:" in walk.source else ():
            if match := _IGNORE.search(walk.source, start, end):
                rules = (match[2] or b"*").decode().replace(",", " ").split()
                for line in [0] if match[1] else self._reach(walk.line(start)):
                    found[line] += rules
        return dict(found)

    def _reach(self, line: int) -> list[int]:
        """A comment covers its line, the next code if it stands alone, and the definition that it heads."""
        walk = self._walk
        code = max(self._kinds.find(_CODE, line - 1) + 1, line)
        covered = {line, code} if self.code(1, line) else {1, line, code}
        for draft in walk.definitions:
            if walk.line(draft.first) <= code <= max(walk.line(draft.start), walk.line(draft.body) - 1):
                covered.add(walk.line(draft.start))
        return sorted(covered)


def assemble(walk: Walk) -> ModuleFacts:
    lines, tokens = Lines(walk), Tokens(walk)
    drafts = sorted(walk.definitions, key=lambda draft: draft.start)
    functions, classes = [], []
    # Inner definitions first: they take their lines from, and give their fields to, the outer ones.
    for draft in reversed(drafts):
        shared = _definition(walk, lines, draft)
        if draft.kind == "function":
            functions.append(_function(walk, lines, tokens, draft, shared))
        else:
            classes.append(_class(draft, shared))
    strings = b" ".join(
        [text for draft in (walk.module, *drafts) if not draft.is_callback for text in draft.strings]
    )
    imported = sorted(
        {
            f"{found.module} {name} {found.kind}"
            for found in walk.imports
            for name in found.names or [("", "")]
        }
    )
    return ModuleFacts(
        fingerprint=tokens.fingerprint(0, len(walk.source), " ".join(imported)),
        code_mask=lines.code_mask,
        comment_lines=lines.comments(1, len(walk.lines)),
        imports=sorted(walk.imports, key=lambda found: found.line),
        exports=walk.exports,
        functions=functions[::-1],
        classes=classes[::-1],
        values=[_value(walk, *found) for found in walk.values],
        uses=_uses(walk.module),
        top_level=_top_level(walk, lines, tokens) if walk.module.branches else None,
        package=walk.package,
        named=named_in(strings),
        loads=sorted(set(walk.loads)),
        runs_as_script=walk.runs_as_script,
        long_lines=lines.long_lines(),
        ignores=lines.ignores(),
        statements=tokens.statements(),
    )


def named_in(text: bytes) -> str:
    return b" ".join(dict.fromkeys(_find_paths(text))).decode(errors="replace")


def _plain(name: str, line: int, end_line: int, code_lines: int) -> dict[str, Any]:
    """The fields of a definition that nothing holds, and that holds nothing."""
    place = {"name": name, "line": line, "end_line": end_line, "code_lines": code_lines}
    return place | {
        "owner": "",
        "parent": "",
        "binding": "declared",
        "private": name[0] == "_",
        "decorators": [],
        "uses": Uses(),
    }


def _value(walk: Walk, name: str, node: Node, is_type: bool) -> Value:
    line, end_line = walk.line(node.start_byte), walk.line(node.end_byte - 1)
    return Value(**_plain(name, line, end_line, end_line - line + 1), is_type=is_type)


def _top_level(walk: Walk, lines: Lines, tokens: Tokens) -> Function:
    """It starts at the first statement that branches."""
    line, end_line = walk.line(walk.module.start), lines.last_code(len(walk.lines))
    return _function(
        walk,
        lines,
        tokens,
        walk.module,
        _plain("<module>", line, max(line, end_line), lines.code(line, end_line)),
    )


def _definition(walk: Walk, lines: Lines, draft: Draft) -> dict[str, Any]:
    line, outer, parent = walk.line(draft.start), draft.outer, draft.parent
    end_line = max(line, lines.last_code(walk.line(draft.end - 1)))
    # However it is wrapped, the signature counts as one line.
    body_line = max(line + 1, walk.line(draft.body) + walk.source.startswith(b"{", draft.body))
    if outer and outer.kind == "function":
        outer.nested_lines += draft.nested_lines if draft.is_callback else lines.code(line + 1, end_line)
    return {
        "name": draft.name,
        "line": line,
        "end_line": end_line,
        "owner": outer.name
        if outer and outer.kind == "class" and draft.binding == "declared"
        else draft.owner,
        "parent": parent.name if parent else "",
        "binding": draft.binding,
        "private": draft.private,
        "decorators": draft.decorators,
        "code_lines": max(1, 1 + lines.code(body_line, end_line) - draft.nested_lines),
        "uses": Uses() if draft.is_callback else _uses(draft),
    }


def _function(walk: Walk, lines: Lines, tokens: Tokens, draft: Draft, shared: dict[str, Any]) -> Function:
    written = _OWN_FIELD.findall(shared["uses"].writes) if shared["owner"] else []
    if draft.outer:
        draft.outer.fields += written
    signature = " ".join([parameter.name for parameter in draft.parameters])
    statements = tokens.count(draft.body, draft.end)
    if draft.outer and draft.outer.kind == "function":
        draft.outer.nested_statements += draft.nested_statements if draft.is_callback else statements
    return Function(
        **shared,
        parameters=draft.parameters,
        form=draft.form,
        is_coroutine=walk.source.startswith(b"async def", draft.start),
        statements=statements,
        cyclomatic=draft.cyclomatic,
        cognitive=draft.cognitive,
        nesting=draft.nesting,
        tangle=draft.tangle,
        branches=draft.branches,
        steps=max(0, statements - draft.nested_statements - draft.guards - draft.cases),
        easy_paths=draft.easy_paths,
        easy_effort=draft.easy_effort,
        comment_lines=lines.comments(shared["line"], shared["end_line"]),
        fingerprint=tokens.fingerprint(draft.body, draft.end, signature),
        fresh_fields=[] if shared["name"].endswith(CONSTRUCTORS) else _set_first(walk, draft, written),
        switches=draft.switches,
        chains=draft.chains,
        unreachable=sorted(draft.unreachable),
    )


def _set_first(walk: Walk, draft: Draft, fields: list[str]) -> list[str]:
    """The fields whose first mention in the function is a plain assignment that does not read them."""
    body, fresh = walk.source[draft.body : draft.end] if fields else b"", []
    for field in fields:
        member = f".{field}".encode()
        rest = body.partition(member)[2].partition(b"\n")[0]
        if _assigns(rest) and member not in rest:
            fresh.append(field)
    return fresh


def _class(draft: Draft, shared: dict[str, Any]) -> Class:
    fields = sorted({*draft.fields, *(name for name in shared["uses"].writes.split() if "." not in name)})
    return Class(
        **shared, bases=draft.bases, interfaces=draft.interfaces, abstract=draft.abstract, fields=fields
    )


def _uses(draft: Draft) -> Uses:
    words = find_words(b" ".join(draft.strings)) if draft.strings else []
    this = draft.receiver.encode() or b"this"
    return Uses(
        _pack(draft.reads, this),
        _pack(draft.calls, this),
        _pack(draft.writes, this),
        _pack(words, this),
        draft.types,
    )


def _pack(paths: list[bytes], this: bytes) -> str:
    if not paths:
        return ""
    text = (b" " + b" ".join(dict.fromkeys(paths))).translate(None, b"?!")
    return text.replace(b" %b." % this, b" self.")[1:].decode()
