"""Handlers for names, calls, strings and comments, which look alike in every language."""

import re
from zlib import crc32

from tree_sitter import Node

from wakeline.code.facts import Chain, Form
from wakeline.code.languages.walk import Walk

dotted = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+(?:[?!]?\.#?[\w$\x80-\xff]++)*+").fullmatch
_MEMBERS = frozenset(["attribute", "member_expression"])
_CALLS = frozenset(["call", "call_expression"])
_CONSTRUCTIONS = frozenset(["call", "new_expression"])
_OPERATIONS = frozenset(["binary_operator", "boolean_operator", "binary_expression"])
_SHORTEST_CHAIN = 3
_LONGEST_NAMING_STRING = 2000
# Prose names no code; a dotted path, a quoted annotation or a template may.
_names_code = re.compile(rb"\S+\Z|[^\[|{(]*[\[|{(]|.*\.(?:py|[cm]?[jt]s)\b|.* -m ").match
_STUB = re.compile(rb"pass\b|\.\.\.|raise NotImplemented|throw new \w*Error\(.{0,40}(?i:implement|abstract)")
_DELEGATE = re.compile(rb"(?:return )?(?:await )?[\w.#$]+\([\w\s,.*=$]*\);?")
_ACCESSOR = re.compile(rb"(?:return (?:self|this)\.#?\w+|(?:self|this)\.#?\w+ *= *\w+);?")
_constructed = re.compile(rb"(?:new +)?((?:\w+\.)*_?[A-Z]\w*)\(").match


def member(walk: Walk, node: Node) -> None:
    start, end = node.start_byte, node.end_byte
    if dotted(walk.source, start, end):
        walk.scope.reads.append(walk.source[start:end])
    else:
        walk.scope.reads.append(_loose_member(walk, node))


def callee(walk: Walk, node: Node) -> bytes:
    """Note that `node` is called, and give its path if it has one."""
    start, end = node.start_byte, node.end_byte
    if dotted(walk.source, start, end):
        path = walk.source[start:end]
    elif node.type in _MEMBERS:
        path = _loose_member(walk, node)
        if path.startswith(b"."):
            path = class_made_by(walk, node.named_children[0]) + path
    else:
        walk.todo.append(node)
        return b""
    walk.scope.calls.append(path)
    return path


def class_made_by(walk: Walk, node: Node) -> bytes:
    """`Cart` for `Cart(...)` or `new Cart(...)`, and nothing for any other expression."""
    made = _constructed(walk.source, node.start_byte, node.end_byte)
    is_whole = made and node.type in _CONSTRUCTIONS and node.named_children[0].end_byte == made.end(1)
    return made[1] if made and is_whole else b""


def target(walk: Walk, node: Node) -> bytes:
    """Note that `node` is assigned to, and give its path if it has one."""
    start, end = node.start_byte, node.end_byte
    if not dotted(walk.source, start, end):
        walk.todo.append(node)
        return b""
    path = walk.source[start:end]
    walk.scope.writes.append(path)
    return path


def _loose_member(walk: Walk, node: Node) -> bytes:
    """The path of a member of something other than a name."""
    children = node.named_children
    head, name = children[0], children[-1]
    walk.todo += children[:-1]
    if node.start_byte not in walk.measured_chains:
        walk.measured_chains.add(node.start_byte)
        _note_chain(walk, node)
    is_super = walk.source.startswith(b"super()", head.start_byte, head.end_byte)
    return (b"super." if is_super else b".") + walk.source[name.start_byte : name.end_byte]


def _note_chain(walk: Walk, node: Node) -> None:
    line, links = walk.line(node.start_byte), []
    while (kind := node.type) in _MEMBERS or kind in _CALLS:
        children = node.named_children
        if kind in _MEMBERS:
            links.append(children[-1])
        node = children[0]
    if len(links) >= _SHORTEST_CHAIN and dotted(walk.source, node.start_byte, node.end_byte):
        head = walk.text(node).replace("this", "self")
        walk.scope.chains.append(Chain(line, head, [walk.text(link) for link in reversed(links)]))


def literal(walk: Walk, start: int, end: int, content: bytes) -> None:
    """Note a string: one token, whatever its quotes."""
    walk.edits.append((start, end, b" '%x " % crc32(content.translate(None, b"\\'\""))))
    if len(content) < _LONGEST_NAMING_STRING and _names_code(content):
        walk.scope.strings.append(content)


def comment(walk: Walk, node: Node) -> None:
    walk.comments.append((node.start_byte, node.end_byte))
    walk.erase(node)


def erase_brackets(walk: Walk, node: Node) -> None:
    start, end = node.start_byte, node.end_byte
    walk.edits += ((start, start + 1, b" "), (end - 1, end, b" "))


def parenthesized(walk: Walk, node: Node) -> None:
    """Formatters add and remove brackets, except those that group one operation within another."""
    children = node.named_children
    walk.todo += children
    is_operation = bool(children) and children[0].type in _OPERATIONS
    if not (is_operation and (around := node.parent) and around.type in _OPERATIONS):
        erase_brackets(walk, node)


def form_of(walk: Walk, statements: list[Node]) -> Form:
    """What a function with these statements, its docstring aside, amounts to."""
    if len(statements) != 1:
        return "plain" if statements else "stub"
    span = walk.source, statements[0].start_byte, statements[0].end_byte
    if _STUB.match(*span):
        return "stub"
    if _ACCESSOR.fullmatch(*span):
        return "accessor"
    return "delegate" if _DELEGATE.fullmatch(*span) else "plain"
