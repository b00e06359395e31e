"""A walk for languages with braces. A subclass names the kinds of nodes, and reads imports and visibility."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

from tree_sitter import Node

from wakeline.code.facts import ModuleFacts, Parameter
from wakeline.code.languages import control, references
from wakeline.code.languages.assemble import assemble
from wakeline.code.languages.walk import (
    DECLARATION,
    Draft,
    Grammar,
    Handler,
    Unreadable,
    Walk,
    code_children,
    first_error,
    part,
)
from wakeline.code.outline import Outline, OutlineSyntax

_TYPE_NAME = re.compile(r"[\s&*]*(?:mut |dyn |impl |final )?([\w.]*)")
_CONSTRUCTED = re.compile(r"(?:new |&)?((?:\w+\.)?[A-Z]\w*)(?:::new\(|\{| \{|(?<=\w)\(|<)")
_LAST_NAME = re.compile(rb"(\w+)(?:(?:::)?<.*>)?\Z", re.DOTALL)
_DEFAULT_CASE = re.compile(r"default\b|_\s*=>")
_LABEL = re.compile(r"(?:case )?(.*?)(?::(?!:)(?<!::)|=>|->|$)", re.DOTALL)
# Labels can be jumped to, and local functions called from above.
_MAY_FOLLOW_AN_EXIT = frozenset(
    [
        "labeled_statement",
        "local_function_statement",
        "break_statement",
        "empty_statement",
        "preproc_endregion",
        "preproc_pragma",
        "preproc_if",
    ]
)
_LONGEST_PATH = 300


def kinds(handler: Handler, names: str) -> dict[str, Handler]:
    """A part of a table of handlers."""
    return dict.fromkeys(names.split(), handler)


def type_name(text: str) -> str:
    """`a.B` of `&mut a::B<C>`."""
    return found[1] if (found := _TYPE_NAME.match(text.replace("::", "."))) else ""


def name(walk: Walk, node: Node) -> None:
    walk.scope.reads.append(walk.source[node.start_byte : node.end_byte])


def path_of(walk: Walk, node: Node) -> bytes:
    """`a.b`, or `.b` if what stands before the dot is no name. That is then visited."""
    text = walk.source[max(node.start_byte, node.end_byte - _LONGEST_PATH) : node.end_byte].replace(
        b"::", b"."
    )
    if references.dotted(text):
        return text
    walk.todo += node.named_children
    last = _LAST_NAME.search(text)
    return b"." + last[1] if last else b""


def member(walk: Walk, node: Node) -> None:
    if path := path_of(walk, node):
        walk.scope.reads.append(path)


def call(walk: Walk, node: Node) -> None:
    callee = part(node, "function")
    walk.todo += (child for child in node.named_children if child != callee)
    if callee.type.endswith(("_literal", "parenthesized_expression")):
        walk.todo.append(callee)
    elif path := path_of(walk, callee):
        walk.scope.calls.append(path)


def construction(walk: Walk, node: Node) -> None:
    walk.todo += node.named_children
    if made := type_name(walk.field(node, "type")):
        walk.scope.calls.append(made.encode())


def variable(walk: Walk, node: Node) -> None:
    """Note its type where the declaration or a constructor tells, so that calls on it can be followed."""
    children = node.named_children
    walk.todo += children
    declared = walk.field(node.parent, "type") if node.type == "variable_declarator" and node.parent else ""
    made = _CONSTRUCTED.match(
        walk.source[children[-1].start_byte : children[-1].end_byte][:_LONGEST_PATH].decode(errors="replace")
    )
    own = walk.text(next((child for child in children if child.type != "mutable_specifier"), None))
    if own.isidentifier():
        walk.scope.writes.append(own.encode())
        if kind := (declared if declared not in ("", "var") else made and made[1]):
            walk.scope.types[own] = type_name(kind)


def string(walk: Walk, node: Node) -> None:
    start, end = node.start_byte, node.end_byte
    references.literal(walk, start, end, walk.source[start:end].strip(b'"`'))
    walk.todo += (child for child in node.named_children if child.type == "interpolation")


def block(walk: Walk, node: Node) -> None:
    children = node.named_children
    if any(child.type == "statement_list" for child in children):
        walk.todo += children
    else:
        control.sequence(walk, children, _MAY_FOLLOW_AN_EXIT)


def switch(walk: Walk, node: Node) -> None:
    """Any `switch`, `match` or `select`."""
    children = code_children(node)
    body = node.child_by_field_name("body")
    cases = code_children(body) if body else [one for one in children if one.type.endswith(("_case", "_arm"))]
    heads = [
        walk.source[case.start_byte : case.start_byte + _LONGEST_PATH].decode(errors="replace")
        for case in cases
    ]
    labels = [
        found[1].strip() for head in heads if not _DEFAULT_CASE.match(head) and (found := _LABEL.match(head))
    ]
    subject = "" if not children or children[0] in cases else walk.text(children[0]).strip("()")
    control.switch(walk, node, subject, labels)
    walk.nest_cases(node.named_children, depth=node.type != "switch_expression" or body is not None)


def case(walk: Walk, node: Node) -> None:
    children = node.named_children
    walk.mark([node, *(child for child in children if child.type.endswith(("_statement", "_declaration")))])
    walk.todo += children


def closure(walk: Walk, node: Node) -> None:
    """One with a block is measured by itself, and its lines count for the function around it."""
    body = part(node, "body")
    walk.todo += (child for child in node.named_children if child != body)
    if body.type != "block":
        walk.nest([body], depth=0)
        return
    draft = Draft("function", "<closure>", walk.scope)
    draft.binding = "anonymous"
    walk.define(draft, node, body)


class BraceParser(ABC):
    """Reads one language. It is made once, when the first file of the language is met."""

    outline_syntax: OutlineSyntax
    # Valid code that the grammar rejects, and a spelling that it takes. Every line keeps its number.
    repairs: Sequence[tuple[re.Pattern[bytes], bytes | Callable[[re.Match[bytes]], bytes]]] = ()

    def __init__(self, pointer: object, handlers: Mapping[str, Handler]) -> None:
        shared = {
            **kinds(references.comment, "comment line_comment block_comment"),
            **kinds(name, "type_identifier field_identifier"),
            **kinds(block, "block"),
            **kinds(control.binary, "binary_expression"),
            **kinds(control.conditional, "if_statement if_expression"),
            **kinds(control.catch, "catch_clause"),
        }
        self._grammar = Grammar(pointer, {**shared, **handlers})

    @abstractmethod
    def describe(self, walk: Walk, draft: Draft, node: Node) -> None:
        """Set whether a function or class is private, its decorators, and its bases."""

    def owner(self, walk: Walk, node: Node) -> str:
        """The type of a method that is written outside it."""
        return ""

    def body(self, node: Node) -> Node | None:
        """That of a function or class. A grammar may have no field for it."""
        return node.child_by_field_name("body")

    def parameters(self, walk: Walk, node: Node) -> list[Parameter]:
        return _parameters(walk, node.child_by_field_name("parameters"))

    def parse(self, source: bytes) -> ModuleFacts:
        source, root = self._tree(source)
        walk = Walk(source)
        walk.run(root, self._grammar)
        return assemble(walk)

    def outline(self, source: bytes) -> Outline:
        from wakeline.code.languages.outlining import outline_of

        return outline_of(*self._tree(source), self.outline_syntax)

    def _tree(self, source: bytes) -> tuple[bytes, Node]:
        source += b"\n" * (not source.endswith(b"\n"))
        root = self._grammar.parser.parse(source).root_node
        line = first_error(root)
        for pattern, spelling in self.repairs if line else ():
            if root.has_error and (repaired := pattern.sub(spelling, source)) != source:
                source, root = repaired, self._grammar.parser.parse(repaired).root_node
        if root.has_error:
            raise Unreadable(f"syntax error at line {line}")
        return source, root

    def function(self, walk: Walk, node: Node) -> None:
        body, title = self.body(node), node.child_by_field_name("name")
        walk.todo += (child for child in node.named_children if child not in (body, title))
        if body is None:
            return
        owner, own = (
            self.owner(walk, node),
            "constructor" if "constructor" in node.type else walk.text(title) or "[operator]",
        )
        draft = Draft("function", f"{owner}.{own}" if owner else own, walk.scope)
        draft.owner = owner
        walk.define(draft, node, body)
        draft.start = (title or node).start_byte
        draft.parameters = self.parameters(walk, node)
        draft.types.update((one.name, type_name(one.annotation)) for one in draft.parameters)
        statements = [
            one
            for child in code_children(body)
            for one in (code_children(child) if child.type == "statement_list" else [child])
        ]
        draft.form = references.form_of(walk, statements)
        if body.type == "arrow_expression_clause":
            walk.marks[body.start_byte] = DECLARATION + 1
        self.describe(walk, draft, node)

    def class_(self, walk: Walk, node: Node) -> None:
        title = part(node, "name")
        body = self.body(node) or node.child_by_field_name("type")
        draft = Draft("class", walk.text(title), walk.scope)
        walk.todo += (child for child in node.named_children if child not in (body, title))
        walk.define(draft, node, body or node.children[-1])
        draft.start = title.start_byte
        self.describe(walk, draft, node)


def members(walk: Walk, node: Node) -> None:
    """The declarations of a file, a namespace or a type."""
    children = node.named_children
    walk.mark(children)
    walk.todo += children


def field(walk: Walk, node: Node) -> None:
    walk.todo += node.named_children
    for title in node.children_by_field_name("name"):
        walk.scope.fields.append(walk.text(title))
        walk.scope.types[walk.text(title)] = type_name(walk.field(node, "type"))


def _parameters(walk: Walk, listed: Node | None) -> list[Parameter]:
    found = []
    for node in code_children(listed) if listed else ():
        kind = walk.field(node, "type")
        is_variadic = node.type.startswith(("variadic", "spread"))
        for title in node.children_by_field_name("name") or node.children_by_field_name("pattern"):
            is_optional = any(child.type == "=" for child in node.children)
            found.append(
                Parameter(walk.text(title), kind, "variadic" if is_variadic else "positional", is_optional)
            )
    return found
