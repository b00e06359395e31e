"""Python's expressions and assignments."""

import re
from itertools import chain

from tree_sitter import Node

from wakeline.code.facts import WHOLE_MODULE
from wakeline.code.languages import control, references
from wakeline.code.languages.walk import Walk, code_children, part

_QUOTED_NAME = re.compile(r"""["'](\w+)["']""")
_QUOTED_MODULE = re.compile(r"""["'](\w[\w.]*)["']""")
_old_integer = re.compile(rb"0+[1-9]\d*|\w+[lL]").fullmatch
_NOTABLE_CALLS = frozenset(
    [b"getattr", b"import_module", b"importlib.import_module", b"__all__.extend", b"__all__.append"]
)
_TAKE_BARE_TUPLES = ("return_statement", "assignment", "yield", "for_statement", "for_in_clause")
_is_constant = re.compile(rb"_?[A-Z][A-Z\d_]{2,}").fullmatch
_MODULE_PREFIX = re.compile(r"""f?["'](\w[\w.]*\.)""")
_FIELD = "interpolation"
_UNPACKING = ("pattern_list", "tuple_pattern", "list_pattern")


def call(walk: Walk, node: Node) -> None:
    children = node.named_children
    path = references.callee(walk, children[0])
    walk.todo += children[1:]
    if path in _NOTABLE_CALLS and (arguments := code_children(children[-1])):
        _notable_call(walk, node, path, arguments)


def _notable_call(walk: Walk, node: Node, path: bytes, arguments: list[Node]) -> None:
    first = walk.text(arguments[0])
    if path.startswith(b"__all__"):
        _export(walk, first)
    elif path != b"getattr":
        if module := _QUOTED_MODULE.fullmatch(first):
            # Nothing is bound by name, so whatever the module offers may be used.
            walk.add_import(node, module[1], [(WHOLE_MODULE, "")], lazy=True)
        else:
            walk.loads.append(f"{prefix[1]}*" if (prefix := _MODULE_PREFIX.match(first)) else "")
    elif len(arguments) > 1 and arguments[1].type != "string":
        head = first.encode()
        walk.scope.reads.append(head + b".*" if references.dotted(head) else b".*")


def _export(walk: Walk, listing: str) -> None:
    if walk.exports is None:
        walk.exports = {}
    for name in _QUOTED_NAME.findall(listing):
        walk.export(name, name)


def assignment(walk: Walk, node: Node) -> None:
    left, *rest = node.named_children
    walk.todo += rest
    if left.type in _UNPACKING:
        if left.type == "tuple_pattern":
            references.erase_brackets(walk, left)
        for element in left.named_children:
            references.target(walk, element)
    elif (path := references.target(walk, left)) == b"__all__":
        _export(walk, walk.text(node))
    elif path and rest:
        _note_type(walk, path, rest[0])
        if walk.scope is walk.module and not walk.depth and _is_constant(path):
            walk.values.append((path.decode(), node, False))


def _note_type(walk: Walk, path: bytes, value: Node) -> None:
    types, kind = walk.scope.types, value.type
    if kind == "type":
        types[path.decode()] = walk.text(value)
    elif kind == "call" and (made := references.class_made_by(walk, value)):
        types[path.decode()] = made.decode()
    elif kind == "identifier" and types and (known := types.get(walk.text(value))):
        types[path.decode()] = known


def keyword_argument(walk: Walk, node: Node) -> None:
    walk.todo += node.named_children[1:]


def boolean(walk: Walk, node: Node) -> None:
    control.logical(walk, node, part(node, "operator").type)


def clause(walk: Walk, node: Node) -> None:
    """A `for` or an `if` of a comprehension is a path, but shorthand costs the reader nothing."""
    walk.scope.cyclomatic += 1
    walk.todo += node.named_children


def anonymous(walk: Walk, node: Node) -> None:
    walk.nest(node.named_children, depth=0)


def string(walk: Walk, node: Node) -> None:
    _note_text(walk, node, *_content(walk, node))


def joined_strings(walk: Walk, node: Node) -> None:
    """One string, however a formatter has split it."""
    parts = node.named_children
    walk.todo += (child for child in parts if child.is_extra)
    texts, fields = zip(*(_content(walk, child) for child in parts if not child.is_extra), strict=True)
    _note_text(walk, node, b"".join(texts), list(chain.from_iterable(fields)))


def _note_text(walk: Walk, node: Node, text: bytes, fields: list[Node]) -> None:
    """The fields of an f-string stay code, so that a copy may rename what they name."""
    references.literal(walk, node.start_byte, fields[0].start_byte if fields else node.end_byte, text)
    if fields:
        walk.todo += fields
        ends = [*(field.start_byte for field in fields[1:]), node.end_byte]
        walk.edits += ((field.end_byte, end, b" ") for field, end in zip(fields, ends, strict=True))


def _content(walk: Walk, node: Node) -> tuple[bytes, list[Node]]:
    """The text, with `{}` for each field, and the fields."""
    text = walk.source[node.start_byte : node.end_byte]
    quoted = text.lstrip(b"rRbBuUfFtT")
    if quoted.startswith(b"`"):
        raise walk.reject(node, "backticks are Python 2")
    if len(quoted) == len(text) or b"{" not in quoted:
        return quoted.strip(b"\"'"), []
    inner = node.named_children[1:-1]
    pieces = (b"{}" if one.type == _FIELD else walk.source[one.start_byte : one.end_byte] for one in inner)
    return b"".join(pieces), [one for one in inner if one.type == _FIELD]


def bracketed_tuple(walk: Walk, node: Node) -> None:
    """`return (a, b)` is `return a, b`."""
    children = node.named_children
    walk.todo += children
    if len(children) > 1 and (around := node.parent) and around.type in _TAKE_BARE_TUPLES:
        references.erase_brackets(walk, node)


def integer(walk: Walk, node: Node) -> None:
    if _old_integer(walk.source, node.start_byte, node.end_byte):
        raise walk.reject(node, "a number of Python 2")
