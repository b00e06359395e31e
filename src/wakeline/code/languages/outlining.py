"""From a syntax tree to an Outline. A language says in an OutlineSyntax how it spells each thing."""

import re
from collections.abc import Iterator
from operator import attrgetter

from msgspec.structs import replace
from tree_sitter import Node

from wakeline.code.languages.assertions import first_argument, read_assertion, read_failure, read_rows
from wakeline.code.languages.parsed_file import ParsedFile, squeezed, within
from wakeline.code.outline import (
    Assertion,
    Outline,
    OutlineSyntax,
    SilentHandler,
    Skip,
    Strength,
    Stub,
    Suppression,
    Test,
)

_CALLED = re.compile(rb"([\w$]+)!?(?:<[\w.<>, ]*>)?\(|<([A-Z]\w*)")
_OWN_SUPPRESSION = r"wakeline:\s*ignore(?:-file)?(?:\s*\[[^\]]*\]|(?![\w-]))|NOSONAR|nosemgrep"
_CONSTANT = (
    r"""(?:None|null|nil|undefined|[Ff]alse|[Tt]rue|-?[\d.]+|\[\]|\{\}|["'`] *["'`]|default|Ok\(\(\)\))"""
)
_EMPTY = re.compile(r"[{ ]*(?:pass|\.\.\.|continue)?[; }]*")
_TRIVIAL = re.compile(
    rf"[{{ ]*(?:pass|\.\.\.|continue|return|(?:return )?{_CONSTANT}(?:, {_CONSTANT})*)?[; }}]*"
)
_UNFINISHED = re.compile(
    r"\b(?:TODO|FIXME|XXX)\b|(?i:placeholder|\bstub\b|not (?:yet )?implemented|implement (?:me|later))"
)
_ALWAYS = re.compile(r"(?i)if ?\((?:true|1)\b|assumetrue\(false")
# A comment of only these words says nothing about why.
_FILLER = re.compile(
    r"ignor\w*|errors?|exceptions?|the|any|all|it|silently|fail|swallow|noop|do|nothing|todo|fixme|noqa|pragma|no|cover"
)
_FEWEST_WORDS_OF_REASON = 2
_LONGEST_HEAD = 200


def outline_of(source: bytes, root: Node, syntax: OutlineSyntax) -> Outline:
    file = _File(source, root, syntax)
    tests = list(file.tests())
    return Outline(
        tests=tests,
        checkers=sorted(
            {file.name(node) for node in file.nodes(syntax.functions) if file.has_checks(node)}
            - {one.name for one in tests}
        ),
        handlers=sorted([*_silent_catches(file), *_discards(file)], key=attrgetter("line")),
        suppressions=sorted(_suppressions(file), key=attrgetter("line")),
        stubs=list(_stubs(file)),
        comments=[
            (file.line(node.start_byte), squeezed(source[node.start_byte : node.end_byte]))
            for node in file.comments
        ],
    )


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _body(node: Node) -> Node:
    return node.child_by_field_name("body") or node.named_children[-1]


def _tried(attempt: Node) -> Node:
    return attempt.child_by_field_name("body") or attempt.named_children[0]


def _gives_reason(comment: str) -> bool:
    words = {word for word in re.findall(r"[^\W\d]{2,}", comment.lower()) if not _FILLER.fullmatch(word)}
    return len(words) >= _FEWEST_WORDS_OF_REASON


class _File(ParsedFile):
    """It knows how the language spells tests and checks."""

    def __init__(self, source: bytes, root: Node, syntax: OutlineSyntax) -> None:
        super().__init__(source, root, syntax.strings)
        self.syntax = syntax
        self._calls = self.nodes(syntax.calls)
        self._statements = self.nodes(("return_statement", "expression_statement"))
        self._checks = [
            node for node in self._calls if self._starts(node, f"{syntax.assertion}|{syntax.failure}")
        ]

    def name(self, node: Node) -> str:
        if node.type in self.syntax.calls:
            return self.text(next(iter(node.named_children[-1].named_children), None)).strip("\"'`")
        return self.text(
            node.child_by_field_name("name") or (node.parent and node.parent.child_by_field_name("name"))
        )

    def has_checks(self, node: Node) -> bool:
        return bool(within(self._checks, node.start_byte, node.end_byte))

    def _starts(self, node: Node, pattern: str) -> bool:
        head = self.code[node.start_byte : min(node.end_byte, node.start_byte + _LONGEST_HEAD)]
        return bool(re.match(pattern, head.decode(errors="replace")))

    def _header(self, node: Node) -> tuple[int, int]:
        """From the first decorator or attribute to the body."""
        if node.type in self.syntax.calls:
            return node.start_byte, node.named_children[-1].start_byte + 1
        first = node
        while (before := first.prev_named_sibling) and (
            before.is_extra or before.type in ("decorator", "attribute_item")
        ):
            first = before
        return first.start_byte, _body(node).start_byte

    def tests(self) -> Iterator[Test]:
        syntax = self.syntax
        functions = [
            node
            for node in self.nodes(syntax.functions)
            if re.search(syntax.test, squeezed(self.bare[slice(*self._header(node))]))
        ]
        calls = [
            node
            for node in self._calls
            if self._starts(node, syntax.test_call) and node.named_children[-1].named_child_count > 1
        ]
        end = 0
        for node in sorted([*functions, *calls], key=attrgetter("start_byte")):
            if node.start_byte >= end:
                end = node.end_byte
                yield self._test(node)

    def _test(self, node: Node) -> Test:
        start, end = self._header(node)[0], node.end_byte
        groups = [
            one
            for one in _ancestors(node)
            if one.type in self.syntax.groups
            or (one.type in self.syntax.calls and self._starts(one, self.syntax.suite_call))
        ]
        caught = [
            (one.parent.start_byte, one.start_byte)
            for one in within(self.nodes(self.syntax.catches), start, end)
            if one.parent and self.drops_all(one)
        ]
        caught += [
            (one.start_byte, one.end_byte)
            for one in within(self.nodes(("with_statement",)), start, end)
            if self._starts(one, self.syntax.muffler)
        ]
        checks = [(one.start_byte, one.end_byte) for one in within(self._checks, start + 1, end)]
        called: dict[bool, list[str]] = {False: [], True: []}
        for found in _CALLED.finditer(self.bare, self._header(node)[1], end):
            is_asserted = any(low <= found.start() < high for low, high in checks)
            called[is_asserted].append((found[1] or found[2]).decode())
        text = squeezed(self.code[start:end])
        return Test(
            name=self.name(node),
            group=".".join(map(self.name, reversed(groups))),
            line=self.line((node.child_by_field_name("name") or node).start_byte),
            text=text,
            remarks=self.remarks(start, end),
            assertions=[
                one for at, one in self._assertions(node) if not any(low <= at < high for low, high in caught)
            ],
            skips=[*self._marked_skips([node, *groups]), *self._called_skips(node), *self._returns(node)],
            calls=called[False],
            asserted_calls=called[True],
            catches_all=bool(caught),
            rows=read_rows(text),
        )

    def takes_all(self, catch: Node) -> bool:
        header = squeezed(self.code[catch.start_byte : _body(catch).start_byte])
        return bool(re.fullmatch(self.syntax.any_error, header))

    def drops_all(self, catch: Node) -> bool:
        return self.takes_all(catch) and bool(_EMPTY.fullmatch(self.text(_body(catch))))

    def _condition(self, node: Node, test: Node) -> Node | None:
        """That of the nearest `if` around `node`, within the test."""
        around = (one for one in _ancestors(node) if one.start_byte > test.start_byte)
        return next(
            (one.child_by_field_name("condition") for one in around if one.type.startswith("if_")), None
        )

    def _guard(self, node: Node, test: Node) -> str:
        condition = self._condition(node, test)
        has_else = condition and condition.parent and condition.parent.child_by_field_name("alternative")
        return "" if has_else else self.text(condition)

    def _assertions(self, test: Node) -> Iterator[tuple[int, Assertion]]:
        last = -1
        for node in within(self._checks, test.start_byte + 1, test.end_byte):
            if node.start_byte == last:
                continue  # an inner link of a chain
            last = node.start_byte
            if not self._starts(node, self.syntax.failure):
                is_statement = bool(node.parent and node.parent.type == "expression_statement")
                found = read_assertion(self.line(last), self.text(node), is_statement=is_statement)
                yield last, replace(found, guard=self._guard(node, test))
            elif condition := self._condition(node, test):
                yield last, read_failure(self.line(condition.start_byte), self._with_initializer(condition))
            else:
                yield last, Assertion(self.line(last), self.text(node), Strength.UNKNOWN, [])

    def _with_initializer(self, condition: Node) -> str:
        """Go's `if got := f(); got != 1` is about `f()`."""
        start = condition.parent and condition.parent.child_by_field_name("initializer")
        return f"{self.text(start)}; {self.text(condition)}" if start else self.text(condition)

    def _marked_skips(self, holders: list[Node]) -> Iterator[Skip]:
        for holder in holders:
            start, end = self._header(holder)
            if found := re.search(self.syntax.skip.encode(), self.bare[start:end]):
                is_call = holder.type in self.syntax.calls
                last = (
                    end
                    if is_call
                    else self.lines(
                        0, self.line((holder.child_by_field_name("name") or holder).start_byte) - 1
                    )[1]
                )
                yield self._skip(start + found.start(), max(last, start + found.end()))
            yield from self._option_skips(holder)
        if found := re.search(self.syntax.file_skip.encode(), self.source):
            yield self._skip(*found.span())

    def _option_skips(self, holder: Node) -> Iterator[Skip]:
        option = re.compile(self.syntax.skip_option.encode())
        for one in holder.named_children[-1].named_children if holder.type in self.syntax.calls else ():
            if one.type == "object" and (found := option.search(self.code, one.start_byte, one.end_byte)):
                yield self._skip(*found.span())

    def _called_skips(self, test: Node) -> Iterator[Skip]:
        for node in within(self._calls, self._header(test)[1], test.end_byte):
            if self._starts(node, self.syntax.skip):
                around = [one.type for one in _ancestors(node) if one.start_byte > test.start_byte]
                condition = self.text(self._condition(node, test))
                is_guarded = any(re.search("if_|case|catch|except", kind) for kind in around)
                skip = self._skip(node.start_byte, node.end_byte)
                yield Skip(
                    skip.line,
                    f"if {condition}: {skip.text}" if condition else skip.text,
                    skip.is_conditional or is_guarded,
                )

    def _returns(self, test: Node) -> Iterator[Skip]:
        """Those with assertions after them in the same block."""
        for node in within(self._statements, test.start_byte, test.end_byte):
            is_bare = self.code[node.start_byte : node.end_byte].rstrip(b"; ") == b"return"
            is_in_block = node.parent and node.parent.type.endswith(("block", "statement_list"))
            end = node.parent.end_byte if node.parent and is_in_block else 0
            if is_bare and within(self._checks, node.end_byte, end):
                yield Skip(self.line(node.start_byte), "return", is_conditional=False)

    def _skip(self, start: int, end: int) -> Skip:
        text = squeezed(self.source[start:end]).rstrip("(")
        text = first_argument(text) if text.startswith("marks") else text
        return Skip(
            self.line(start),
            text,
            bool(re.search(self.syntax.conditional_skip, text)) and not _ALWAYS.search(text),
        )


def _silent_catches(file: _File) -> Iterator[SilentHandler]:
    for node in file.nodes(file.syntax.catches):
        line = file.line(node.start_byte)
        remarks = file.remarks(*file.lines(line, file.line(node.end_byte)))
        # To answer one expected error with a constant is to handle it.
        drops = (_TRIVIAL if file.takes_all(node) else _EMPTY).fullmatch(file.text(_body(node)))
        if node.parent and drops:
            guarded = file.text(_tried(node.parent)).strip("{} ")
            yield SilentHandler(line, file.text(node), guarded, file.drops_all(node), _gives_reason(remarks))


def _discards(file: _File) -> Iterator[SilentHandler]:
    for pattern in (file.syntax.empty_handlers, file.syntax.discards):
        for found in re.finditer(pattern.encode(), file.bare):
            line = file.line(found.start())
            named = [name for name, text in found.groupdict().items() if text]
            guarded = found.span(named[0]) if named else file.lines(line, line)
            yield SilentHandler(
                line,
                squeezed(file.code[slice(*found.span())]),
                squeezed(file.code[slice(*guarded)]),
                is_blanket=pattern is file.syntax.empty_handlers,
                is_explained=_gives_reason(file.remarks(*file.lines(line - 1, file.line(found.end())))),
            )


def _suppressions(file: _File) -> Iterator[Suppression]:
    syntax = file.syntax
    # Only at the start of a comment: elsewhere it is prose about the marker.
    marker = re.compile(rf"(?:#|//|/\*)[\s*]*(?:({_OWN_SUPPRESSION})|({syntax.silencing_comment}))(.*)")
    for node in file.comments:
        comment = squeezed(file.source[node.start_byte : node.end_byte])
        if (found := marker.search(comment)) and "`" not in comment[: found.start()]:
            yield Suppression(
                file.line(node.start_byte),
                (found[1] or found[2]).strip(),
                not found[1] and _gives_reason(marker.sub("", found[3])),
            )
    for pattern in (syntax.silencing_code, syntax.unsafe_cast):
        for at in re.finditer(pattern.encode(), file.bare):
            line, text = file.line(at.start()), squeezed(file.code[slice(*at.span())])
            is_explained = _gives_reason(marker.sub("", file.remarks(*file.lines(line, line)))) or bool(
                re.search(r"(?:reason|Justification) ?=", text)
            )
            yield Suppression(line, text, is_explained, is_cast=pattern is syntax.unsafe_cast)


def _stubs(file: _File) -> Iterator[Stub]:
    for node in file.nodes(file.syntax.functions):
        body = _body(node)
        if body.named_child_count > len(within(file.comments, body.start_byte, body.end_byte)) + 2:
            continue
        text = re.sub(r'^(""".*?"""|\'\'\'.*?\'\'\') ?', "", file.text(body))
        remarks = file.remarks(node.start_byte, node.end_byte)
        line = file.line((node.child_by_field_name("name") or node).start_byte)
        if re.match(rf"[{{=> ]*(?:{file.syntax.unwritten})", text):
            yield Stub(line, file.name(node), text.strip("{} "))
        elif _TRIVIAL.fullmatch(text) and _UNFINISHED.search(remarks):
            yield Stub(line, file.name(node), remarks)
