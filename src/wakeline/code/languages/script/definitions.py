"""Functions and classes of TypeScript and JavaScript."""

import re

from tree_sitter import Node

from wakeline.code.facts import Binding, Parameter
from wakeline.code.languages import references
from wakeline.code.languages.walk import DECLARATION, Draft, Walk, code_children, part

FUNCTIONS = frozenset(["arrow_function", "function_expression", "generator_function"])
_FIELDS = ("public_field_definition", "field_definition")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
_HEAD = re.compile(r"(?:@|extends\s+)?([\w.$]*)")
_NAME = re.compile(r"[\w$#]+")
# Within a function, `items.map(...)` runs its callback there and then. These hand it back.
_is_wrapper = re.compile(
    r"(?:\w+\.)?(?:use[A-Z]\w*|debounce|throttle|memo\w*|once|computed|forwardRef)|\$derived\.by"
).fullmatch
_LONGEST_NAME = 100
_AS_DECORATOR = {"get": "property", "set": "setter", "static": "staticmethod", "override": "override"}
_is_parameter_property = re.compile(r"(?:@\w+\([^)]*\)\s*)*(?:private|protected|public|readonly)\s").match


def name_value(walk: Walk, value: Node, name: str, binding: Binding) -> None:
    """Let a function, class or object take the name of what it is assigned to."""
    while (kind := value.type) in _WRAPPERS:
        value = code_children(value)[0]
    if kind in FUNCTIONS or kind in ("class", "object"):
        walk.labels[value.id] = (name, binding)
    elif kind == "call_expression" and (
        walk.scope.function is None or _is_wrapper(walk.field(value, "function"))
    ):
        # `const Card = memo(() => ...)`: the call may do more than define it.
        for argument in value.named_children[-1].named_children:
            if argument.type in FUNCTIONS:
                walk.labels[argument.id] = (name, "member")


def declaration(walk: Walk, node: Node) -> None:
    _function(walk, node, walk.field(node, "name"), "declared")


def function_value(walk: Walk, node: Node) -> None:
    name, binding = walk.labels.get(node.id, ("<anonymous>", "anonymous"))
    if binding != "declared" and part(node, "body").type != "statement_block":
        # As Python's lambda, it is a part of the expression around it.
        _parameters(walk, node)
        walk.nest([part(node, "body")], depth=0)
    else:
        own_name = walk.field(node, "name") if binding == "anonymous" else ""
        _function(walk, node, own_name or name, "member" if own_name and not walk.scope.function else binding)


def _function(walk: Walk, node: Node, name: str, binding: Binding) -> Draft:
    draft, body = Draft("function", name, walk.scope), part(node, "body")
    draft.binding = binding
    walk.define(draft, node, body)
    draft.parameters = _parameters(walk, node)
    if not draft.is_callback:
        draft.types.update((found.name, found.annotation) for found in draft.parameters if found.annotation)
    if body.type != "statement_block":
        walk.marks[body.start_byte] = DECLARATION + 1
        draft.form = references.form_of(walk, [body])
    elif body.named_child_count <= 2:
        draft.form = references.form_of(walk, code_children(body))
    return draft


def _parameters(walk: Walk, function: Node) -> list[Parameter]:
    """The parameters. The rest of the signature is visited in the scope around the function."""
    found = []
    body, name = part(function, "body"), function.child_by_field_name("name")
    for child in function.named_children:
        if child.type == "formal_parameters":
            references.erase_brackets(walk, child)
            walk.todo.append(child)
            found = [_parameter(walk, one) for one in code_children(child)]
        elif child == function.child_by_field_name("parameter"):
            found = [Parameter(walk.text(child))]
        elif child != body and (child != name or child.type == "computed_property_name"):
            walk.todo.append(child)
    return [parameter for parameter in found if parameter.name != "this"]


def _parameter(walk: Walk, node: Node) -> Parameter:
    pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
    text, annotation = walk.text(pattern), walk.field(node, "type")[1:].strip()
    if text.startswith("..."):
        return Parameter(text[3:], annotation, "variadic")
    name = text if _NAME.fullmatch(text) else "{}"
    if walk.scope.kind == "class" and _is_parameter_property(walk.text(node)):
        walk.scope.fields.append(name)
        walk.scope.types[name] = annotation
    has_default = node.type == "assignment_pattern" or node.child_by_field_name("value") is not None
    return Parameter(name, annotation, optional=has_default or node.type == "optional_parameter")


def class_(walk: Walk, node: Node) -> None:
    own_name, body = node.child_by_field_name("name"), part(node, "body")
    name, binding = (
        walk.labels.get(node.id, ("<class>", "member")) if node.type == "class" else ("", "declared")
    )
    draft = Draft("class", name or walk.text(own_name), walk.scope)
    draft.binding, draft.abstract = binding, node.type == "abstract_class_declaration"
    # The decorators of an exported class hang on the export.
    for holder in filter(None, (walk.exported.get(node.id), node)):
        draft.decorators += (_head(walk, one) for one in holder.children_by_field_name("decorator"))
    walk.define(draft, node, body)
    draft.start = (own_name or node).start_byte  # past the decorators
    for child in node.named_children:
        if child.type == "class_heritage":
            _note_heritage(walk, draft, child)
        if child not in (body, own_name):
            walk.todo.append(child)


def _note_heritage(walk: Walk, draft: Draft, heritage: Node) -> None:
    for clause in code_children(heritage):
        if clause.type == "implements_clause":
            draft.interfaces += (_head(walk, one) for one in code_children(clause))
        else:
            draft.bases.append(_head(walk, clause) or "?")


def class_body(walk: Walk, node: Node) -> None:
    members = node.named_children
    walk.mark(members)
    decorators: list[Node] = []
    for member in members:
        if member.type in ("method_definition", *_FIELDS):
            _class_member(walk, member, decorators)
            decorators = []
        else:
            walk.todo.append(member)
            decorators += [member] if member.type == "decorator" else []


def _class_member(walk: Walk, node: Node, decorators: list[Node]) -> None:
    key, value = node.child_by_field_name("name") or part(node, "property"), node.child_by_field_name("value")
    if node.type == "method_definition":
        _method(walk, node, node, key, decorators)
    elif value and value.type in FUNCTIONS:
        walk.todo += (child for child in node.named_children if child != value)
        _method(walk, node, value, key, decorators)
    else:
        name, annotation = _key(walk, key), walk.field(node, "type")[1:].strip()
        walk.todo += node.named_children
        walk.scope.fields.append(name)
        walk.scope.types[name] = annotation or (walk.field(value, "constructor") if value else "")


def _method(walk: Walk, member: Node, function: Node, key: Node, decorators: list[Node]) -> None:
    name = _key(walk, key)
    draft = _function(walk, function, name, "declared")
    draft.first, draft.start = (*decorators, member)[0].start_byte, key.start_byte
    modifiers = walk.source[member.start_byte : key.start_byte].decode().split()
    draft.private = "private" in modifiers or name[0] == "#" or (name[0] == "_" and not walk.scope.bases)
    draft.decorators = [
        _head(walk, one) for one in (*decorators, *member.children_by_field_name("decorator"))
    ]
    draft.decorators += (_AS_DECORATOR[word] for word in modifiers if word in _AS_DECORATOR)


def object_(walk: Walk, node: Node) -> None:
    owner = walk.labels.get(node.id, ("<object>", "member"))[0]
    for child in node.named_children:
        if child.type == "method_definition":
            _function(walk, child, f"{owner}.{_key(walk, part(child, 'name'))}", "member")
            continue
        walk.todo.append(child)
        if child.type == "pair" and (value := part(child, "value")).child_count > 1:
            name_value(walk, value, f"{owner}.{_key(walk, part(child, 'key'))}"[-_LONGEST_NAME:], "member")


def _key(walk: Walk, node: Node) -> str:
    """A member's name; `[iterator]` for `[Symbol.iterator]`."""
    last = (_NAME.findall(walk.text(node)) or ["_"])[-1]
    return f"[{last}]" if node.type == "computed_property_name" else last


def _head(walk: Walk, node: Node) -> str:
    return match[1] if (match := _HEAD.match(walk.text(node))) else ""
