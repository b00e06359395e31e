"""Expressions and variables of TypeScript and JavaScript."""

import re

from tree_sitter import Node

from wakeline.code.facts import WHOLE_MODULE
from wakeline.code.languages import references
from wakeline.code.languages.script import modules
from wakeline.code.languages.script.definitions import FUNCTIONS, name_value
from wakeline.code.languages.walk import Walk, code_children, part

_INSIDE_TYPES = re.compile(rb"""(//[^\n]*|/\*.*?\*/)|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'""", re.DOTALL)
_QUOTED = re.compile(r"""["']([^"'!]+)["']""")
_COMPUTED_PART = re.compile(r"""\$\{[^}]*\}|["'].*""", re.DOTALL)
_CONTEXT = 300  # bytes on either side of an `import()`
_MEMBER_TAKEN = re.compile(
    r"\s*\)\.(?P<member>[\w$]+)"
    r"|\s*\.then\(\(?(\w+)\)? => (?:\(\{\s*default: )?\2\.(?P<picked>[\w$]+),?\s*(?:\}\))?\s*\)"
)
_THEN_DESTRUCTURED = re.compile(r"\s*\.then\(\s*(?:async )?\(\{([\w$\s,:]*)\}\)")
_DESTRUCTURED = re.compile(r"\{([\w$\s,:]*)\}\s*=\s*await\s*$")
_LAZY_COMPONENT = re.compile(r"\b(?:lazy|dynamic|defineAsyncComponent)\(\s*\(\) =>\s*$")
_TYPE_IMPORT = re.compile(rb"""\bimport\(\s*["']([^"']+)["']""")
# An ORM or an injector calls it later, when every module has loaded: `@ManyToOne(() => Order)`.
_lazy_reference = re.compile(rb"\(?\w*\)?(?:: \w+)? => \[?[A-Za-z][\w.]*\]?").fullmatch
_TAKE_LAZY_REFERENCES = (b"forwardRef", b"references", b"lazy")
_route = re.compile(rb"""\(\s*["'`](/[\w/:-]{0,40})["'`]""").match
_is_export = re.compile(r"(?:module\.)?exports(?:\.[\w$]+)?").fullmatch
# By convention a schema has its type beside it, used or not.
_DERIVED_TYPE = re.compile(rb"=\s*[\w.]+<\s*typeof [\w.]+\s*>;?$")


def call(walk: Walk, node: Node) -> None:
    children = node.named_children
    path = references.callee(walk, children[0])
    arguments = children[-1]
    if path.endswith(_TAKE_LAZY_REFERENCES) or walk.source[node.start_byte - 1 : node.start_byte] == b"@":
        _note_lazy_references(walk, children[1:])
        return
    walk.todo += children[1:]
    if path in (b"require", b"import"):
        _load(walk, node, code_children(arguments), lazy=path == b"import")
    elif path in (b"import.meta.glob", b"import.meta.globEager", b"require.context"):
        patterns = _QUOTED.findall(walk.text(next(iter(code_children(arguments)), None)))
        walk.loads += [pattern + "/**" * (path == b"require.context") for pattern in patterns] or [""]
    elif walk.source[arguments.end_byte - 2] not in b"(\"'":
        _name_callbacks(walk, path, arguments)


def _note_lazy_references(walk: Walk, lists: list[Node]) -> None:
    """What they name is kept alive, as by a type, but is not needed at load time."""
    for listed in lists:
        for argument in listed.named_children if listed.type == "arguments" else [listed]:
            if _lazy_reference(walk.source, argument.start_byte, argument.end_byte):
                walk.scope.strings.append(walk.source[argument.start_byte : argument.end_byte])
            else:
                walk.todo.append(argument)


def _load(walk: Walk, node: Node, arguments: list[Node], *, lazy: bool) -> None:
    if arguments and arguments[0].type == "string":
        walk.add_import(node, walk.text(arguments[0])[1:-1], _taken(walk, node), lazy=lazy)
    else:
        text = walk.text(arguments[0]) if arguments else ""
        walk.loads.append(
            _COMPUTED_PART.sub("*", text[1:]).rstrip("`") if text[1:2] in (".", "@", "~") else ""
        )


def _taken(walk: Walk, node: Node) -> list[tuple[str, str]]:
    """The names that are taken from an `import()` on the spot, or else the whole module."""
    before, after = (
        walk.source[max(0, node.start_byte - _CONTEXT) : node.start_byte].decode(errors="replace"),
        walk.source[node.end_byte : node.end_byte + _CONTEXT].decode(errors="replace"),
    )
    names = []
    if found := _MEMBER_TAKEN.match(after):
        names = [found["member"] or found["picked"]]
    elif found := _THEN_DESTRUCTURED.match(after) or (
        None if after.lstrip().startswith(".") else _DESTRUCTURED.search(before)
    ):
        names = re.findall(r"(?:^|,)\s*([\w$]+)", found[1])
    elif _LAZY_COMPONENT.search(before) and not after.lstrip().startswith("."):
        names = ["default"]
    return [(name, "") for name in names if name not in ("then", "catch")] or [(WHOLE_MODULE, "")]


def _name_callbacks(walk: Walk, path: bytes, arguments: Node) -> None:
    """`<map>`, or `<get /users>` for the handler of a route."""
    for argument in arguments.named_children:
        if argument.type in FUNCTIONS:
            route = _route(walk.source, arguments.start_byte)
            name = (path.rpartition(b".")[2] or b"anonymous") + (b" " + route[1] if route else b"")
            walk.labels.setdefault(argument.id, (f"<{name.decode()}>", "anonymous"))


def variable(walk: Walk, node: Node) -> None:
    name, *rest = node.named_children
    value = node.child_by_field_name("value")
    if value and (required := modules.required(walk, value)):
        modules.bind_required(walk, name, value, *required)
        return
    walk.todo += rest
    if path := references.target(walk, name).decode():
        note_type(walk, path, node, value)
        if value:
            name_value(walk, value, path, "declared")
            _note_constant(walk, path, node, value)


def _note_constant(walk: Walk, name: str, node: Node, value: Node) -> None:
    """One that is not exported may be there for what its call does."""
    if walk.scope is walk.module and not walk.depth and value.type not in (*FUNCTIONS, "class"):
        is_exported = name in (walk.exports or ())
        if is_exported or b"(" not in walk.source[value.start_byte : value.end_byte]:
            walk.values.append((name, node, False))


def note_type(walk: Walk, path: str, node: Node, value: Node | None) -> None:
    if annotation := walk.field(node, "type"):
        walk.scope.types[path] = annotation[1:].strip()
    elif value and value.type == "new_expression":
        walk.scope.types[path.replace("this.", "self.")] = walk.field(value, "constructor")


def assignment(walk: Walk, node: Node) -> None:
    left, *rest = node.named_children
    path, value = references.target(walk, left).decode(), rest[-1]
    if _is_export(path) and modules.export_assigned(walk, path, value):
        walk.scope.writes.pop()
        walk.todo += (child for child in value.named_children if child.is_extra)
        return
    walk.todo += rest
    if path:
        note_type(walk, path, node, value)
        name = path.removeprefix("module.").removeprefix("exports.").removeprefix("this.")
        name_value(walk, value, name.replace(".prototype.", "."), "member")


def subscript(walk: Walk, node: Node) -> None:
    children = node.named_children
    walk.todo += children
    if children[0].type == "this" and children[-1].type != "string":
        walk.scope.reads.append(b"this.*")


def destructured(walk: Walk, node: Node) -> None:
    """`const {a} = x` uses a member as `x.a` does."""
    key, *value = node.named_children or [node]
    walk.todo += value
    if references.dotted(walk.source, key.start_byte, key.end_byte):
        walk.scope.reads.append(b"." + walk.source[key.start_byte : key.end_byte])
    else:
        walk.todo.append(key)


def string(walk: Walk, node: Node) -> None:
    start, end = node.start_byte, node.end_byte
    references.literal(walk, start, end, walk.source[start + 1 : end - 1])


def template_text(walk: Walk, node: Node) -> None:
    start, end = node.start_byte, node.end_byte
    references.literal(walk, start, end, walk.source[start:end])


def type_declaration(walk: Walk, node: Node) -> None:
    name = part(node, "name")
    is_derived = _DERIVED_TYPE.search(walk.source, node.start_byte, node.end_byte)
    if walk.scope is walk.module and not walk.depth and not is_derived:
        walk.values.append((walk.text(name), node, True))
    type_text(walk, node, name.end_byte)


def type_text(walk: Walk, node: Node, start: int = 0) -> None:
    """A type keeps what it names alive, but uses nothing at run time."""
    position, end = start or node.start_byte, node.end_byte
    for path in _TYPE_IMPORT.findall(walk.source, position, end):
        walk.add_import(node, path.decode(), [(WHOLE_MODULE, "")]).kind = "type"
    for found in _INSIDE_TYPES.finditer(walk.source, position, end):
        walk.scope.strings.append(walk.source[position : found.start()])
        position = found.end()
        if found[1]:
            walk.comments.append(found.span())
            walk.edits.append((*found.span(), b" "))
        else:
            references.literal(walk, *found.span(), found[0][1:-1])
    walk.scope.strings.append(walk.source[position:end])
