"""Python's statements, and the invalid ones that the grammar lets through."""

import re

from tree_sitter import Node

from wakeline.code.facts import EVERY_NAME, WHOLE_MODULE, ImportKind
from wakeline.code.languages import control
from wakeline.code.languages.walk import Walk, code_children, part

_MAY_FOLLOW_AN_EXIT = ("pass_statement",)
_TYPE_FLAG = rb"(?:\w+\.)?_?(?:TYPE_CHECKING|MYPY)"
_for_types = re.compile(rb"\(?(?:%b|False)\)?(?: and .*)?" % _TYPE_FLAG).fullmatch
_not_for_types = re.compile(rb"not %b" % _TYPE_FLAG).fullmatch
_main_guard = re.compile(rb"""\(?(?:__name__ *== *["']__main__["']|["']__main__["'] *== *__name__)""").match
_QUOTES = b"\"'"
_CATCH_ALL = re.compile(r"[a-z_]\w*")


def block(walk: Walk, node: Node) -> None:
    statements = node.named_children
    is_aligned = len(statements) == 1 or len({statement.start_point[1] for statement in statements}) == 1
    if not is_aligned or statements[-1].is_extra or walk.scope is walk.module:
        _check_indentation(walk, node)
    control.sequence(walk, statements, _MAY_FOLLOW_AN_EXIT)


def _check_indentation(walk: Walk, node: Node) -> None:
    statements = code_children(node)
    expected = 0 if node.type == "module" else None
    if expected is None and not statements:
        raise walk.reject(node, "expected an indented block")
    for statement in statements:
        row, column = statement.start_point
        margin = walk.lines[row][:column].rpartition(b"\f")[2]
        if margin.strip() or walk.lines[row - 1].endswith(b"\\"):
            continue
        if expected is None:
            expected = len(margin)
        elif len(margin) != expected:
            raise walk.reject(statement, "unexpected indentation")


def is_docstring(walk: Walk, node: Node) -> bool:
    """Whether the statement is a bare string."""
    if node.type != "expression_statement":
        return False
    return node.named_children[0].type in ("string", "concatenated_string")


def expression(walk: Walk, node: Node) -> None:
    if walk.source[node.end_byte - 1] in _QUOTES and is_docstring(walk, node):
        walk.docstrings.append((node.start_byte, node.end_byte))
        walk.erase(node)
    else:
        walk.todo += node.named_children


def conditional(walk: Walk, node: Node) -> None:
    control.decision(walk, node)
    if node.named_child_count == 2:  # most have no other clause
        condition, body = node.named_children
        walk.todo.append(condition)
        control.note_guard(walk, condition, body)
        walk.nest([body], imports=_guarded_imports(walk, condition))
    else:
        _chain(walk, node)


def _chain(walk: Walk, node: Node) -> None:
    condition, inside, otherwise = part(node, "condition"), [], []
    conditions = [condition]
    walk.todo.append(condition)
    for child in node.named_children:
        kind = child.type
        if kind in ("elif_clause", "else_clause"):
            control.alternative(walk, child, tests=kind == "elif_clause")
            otherwise += child.named_children
            conditions += child.children_by_field_name("condition")
        elif child != condition:
            inside.append(child)
    walk.nest(inside, imports=_guarded_imports(walk, condition))
    if otherwise:
        is_for_types = _not_for_types(walk.source, condition.start_byte, condition.end_byte)
        walk.nest(otherwise, imports="type" if is_for_types else None)
        control.note_if_chain(walk, conditions)


def _guarded_imports(walk: Walk, condition: Node) -> ImportKind | None:
    span = walk.source, condition.start_byte, condition.end_byte
    if walk.scope is walk.module and _main_guard(*span):
        walk.runs_as_script = True
        return "deferred"  # importing the module does not run them
    return "type" if _for_types(*span) or _is_renamed_flag(walk, condition) else None


def _is_renamed_flag(walk: Walk, condition: Node) -> bool:
    """`from typing import TYPE_CHECKING as TC`."""
    if walk.scope is not walk.module or condition.type != "identifier":
        return False
    renamed = ("TYPE_CHECKING", walk.text(condition))
    return any(renamed in found.names for found in walk.imports)


def loop(walk: Walk, node: Node) -> None:
    control.loop(walk, node)
    if otherwise := node.child_by_field_name("alternative"):
        control.alternative(walk, otherwise, tests=True)


def attempt(walk: Walk, node: Node) -> None:
    kinds = [child.type for child in node.named_children]
    if "except_clause" not in kinds and "finally_clause" not in kinds:
        raise walk.reject(node, "expected 'except' or 'finally'")
    walk.scope.cyclomatic += "else_clause" in kinds
    control.guarded(walk, node)


def match(walk: Walk, node: Node) -> None:
    labels = []
    for case in code_children(part(node, "body")):
        label = ", ".join(walk.text(child) for child in case.named_children if child.type == "case_pattern")
        if guard := case.child_by_field_name("guard"):
            # The guard is counted as a clause of its own, and decides for a pattern that takes all.
            walk.scope.cyclomatic -= 1
        if guard or not _CATCH_ALL.fullmatch(label):
            labels.append(label)
    control.switch(walk, node, walk.field(node, "subject"), labels)
    walk.nest_cases(node.named_children)


def python_2(walk: Walk, node: Node) -> None:
    # `print >> stream, x` is also an expression of Python 3.
    if not any(child.type == "chevron" for child in node.named_children):
        raise walk.reject(node, "a statement of Python 2")
    walk.todo += node.named_children


def import_(walk: Walk, node: Node) -> None:
    for module, alias in _names(walk, node):
        walk.add_import(node, module, [(WHOLE_MODULE, alias)])


def import_from(walk: Walk, node: Node) -> None:
    module = "".join(walk.field(node, "module_name").replace("\\", "").split())
    walk.add_import(node, module, _names(walk, node) or [(EVERY_NAME, EVERY_NAME)])


def _names(walk: Walk, node: Node) -> list[tuple[str, str]]:
    walk.erase(node)
    if walk.source.find(b"#", node.start_byte, node.end_byte) >= 0:
        walk.todo += (child for child in node.named_children if child.type == "comment")
    words = [walk.text(name).split() for name in node.children_by_field_name("name")]
    return [(name[0], name[-1]) for name in words]
