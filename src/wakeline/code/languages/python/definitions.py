"""Python's functions and classes."""

import re

from tree_sitter import Node

from wakeline.code.facts import Parameter
from wakeline.code.languages import references
from wakeline.code.languages.python.statements import is_docstring
from wakeline.code.languages.walk import Draft, Walk, code_children, part

_HEAD = re.compile(r"[\w.]*")
_ABSTRACT_BASES = ("ABC", "ABCMeta", "Protocol")


def decorated(walk: Walk, node: Node) -> None:
    *before, definition = node.named_children
    walk.todo += before
    (function if definition.type == "function_definition" else class_)(walk, definition)
    draft = walk.definitions[-1]
    draft.first = node.start_byte
    draft.decorators = [_head(walk.text(child)[1:].lstrip()) for child in before if not child.is_extra]
    if draft.outer and "staticmethod" in draft.decorators and draft.kind == "function":
        draft.parameters = _parameters(walk, part(definition, "parameters"), [])


def function(walk: Walk, node: Node) -> None:
    draft, body = _define(walk, node, Draft("function", walk.field(node, "name"), walk.scope))
    parameters = _parameters(walk, part(node, "parameters"), walk.todo)
    has_receiver = walk.scope.kind == "class" and parameters and parameters[0].kind == "positional"
    draft.parameters = parameters[1:] if has_receiver else parameters
    draft.types.update((found.name, found.annotation) for found in parameters if found.annotation)
    if body.named_child_count <= 2:
        statements = [child for child in code_children(body) if not is_docstring(walk, child)]
        draft.form = references.form_of(walk, statements)


def class_(walk: Walk, node: Node) -> None:
    draft, _ = _define(walk, node, Draft("class", walk.field(node, "name"), walk.scope))
    listed = node.child_by_field_name("superclasses")
    for base in code_children(listed) if listed else ():
        if base.type != "keyword_argument":
            draft.bases.append(_head(walk.text(base)) or "?")
        elif walk.field(base, "name") == "metaclass":
            draft.interfaces.append(f"={_head(walk.field(base, 'value'))}")  # it is no ancestor
    draft.abstract = any(
        name.lstrip("=").rpartition(".")[2] in _ABSTRACT_BASES for name in draft.bases + draft.interfaces
    )


def _define(walk: Walk, node: Node, draft: Draft) -> tuple[Draft, Node]:
    name, *header, body = node.named_children
    draft.private = walk.source.startswith(b"_", name.start_byte)
    walk.todo += (child for child in header if child.type != "parameters")
    if body.type != "block":
        raise walk.reject(node, "expected an indented block")
    walk.define(draft, node, body)
    return draft, body


def _parameters(walk: Walk, node: Node, visit: list[Node]) -> list[Parameter]:
    """The parameters; their annotations and defaults are added to `visit`."""
    found = [parameter for child in node.named_children if (parameter := _parameter(walk, child, visit))]
    after_star = after_default = False
    for parameter in found:
        if parameter.kind == "variadic":
            after_star = True
        elif after_star:
            parameter.kind = "keyword"
        elif after_default and not parameter.optional:
            raise walk.reject(node, "a parameter without a default follows one with a default")
        after_default = parameter.optional
    return [parameter for parameter in found if parameter.name]


def _parameter(walk: Walk, node: Node, visit: list[Node]) -> Parameter | None:
    """A bare `*` is a variadic parameter without a name."""
    kind = node.type
    if kind == "identifier":
        return Parameter(walk.text(node))
    if node.is_extra or kind == "positional_separator":
        visit.append(node)
        return None
    children = node.named_children
    visit += children[1:]
    name, annotation = walk.text(children[0]) if children else "", walk.field(node, "type")
    if walk.source.startswith(b"*", node.start_byte):
        return Parameter(name.lstrip("*"), annotation, "variadic")
    return Parameter(name, annotation, optional=kind.endswith("default_parameter"))


def _head(expression: str) -> str:
    """`a.b` of `a.b[c]` or `a.b(c)`."""
    return match[0] if (match := _HEAD.match(expression)) else ""
