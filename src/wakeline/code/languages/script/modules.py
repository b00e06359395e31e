"""Imports and exports, of ES modules and of CommonJS."""

import re

from tree_sitter import Node

from wakeline.code.facts import EVERY_NAME, WHOLE_MODULE
from wakeline.code.languages.walk import Walk, code_children

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_only_types = re.compile(rb"(?:import|export)\s+(?:type\s*[{*]|type\s+(?!from\b)\w|/\*type\*/)").match
# The file is taken as text or run elsewhere, so all of it is in use.
_AS_ASSET = re.compile(rb"""\?(?:raw|url|worker)\b|\btype: *["'](?:text|file)["']""")
_HEADS = re.compile(rb"(?<!\S)[^\s.?!]+")
_REQUIRE = re.compile(rb"""require\(\s*(["'])([^"'\n]+)\1\s*\)(?:\.(\w+))?""")


def import_(walk: Walk, node: Node) -> None:
    names: list[tuple[str, str]] = []
    source = node.child_by_field_name("source")
    for clause in node.named_children:
        if clause.type == "import_require_clause":
            source = clause.child_by_field_name("source")
            names.append((WHOLE_MODULE, walk.text(clause.named_children[0])))
        elif clause.type == "import_clause":
            names += (pair for binding in code_children(clause) for pair in _bound(walk, binding))
    is_asset = _AS_ASSET.search(walk.source, node.start_byte, node.end_byte)
    _add(walk, node, source, [(WHOLE_MODULE, "")] if is_asset else names)


def _bound(walk: Walk, binding: Node) -> list[tuple[str, str]]:
    if binding.type == "identifier":
        return [("default", walk.text(binding))]
    if binding.type in ("namespace_import", "namespace_export"):
        return [(WHOLE_MODULE, walk.text(binding.named_children[-1]))]
    pairs = ((walk.field(one, "name"), walk.field(one, "alias")) for one in code_children(binding))
    return [(name, alias or name) for name, alias in pairs]


def _add(walk: Walk, node: Node, source: Node | None, names: list[tuple[str, str]]) -> None:
    walk.erase(node)
    found = walk.add_import(node, walk.text(source)[1:-1], names)
    found.passes_on = node.type == "export_statement"
    listed = _COMMENT.sub("", walk.text(node)).partition("{")[2].partition("}")[0]
    marked = sum(item.split()[0] == "type" for item in listed.split(",") if len(item.split()) > 1)
    if _only_types(walk.source, node.start_byte) or (names and marked == len(names)):
        found.kind = "type"


def export(walk: Walk, node: Node) -> None:
    walk.exports = walk.exports or {}
    children = code_children(node)
    listed = [one for one in children if one.type in ("export_clause", "namespace_export")]
    names = [pair for clause in listed for pair in _bound(walk, clause)]
    if source := node.child_by_field_name("source"):
        _add(walk, node, source, names if listed else [(EVERY_NAME, EVERY_NAME)])
    elif listed:
        for name, alias in names:
            walk.export(alias, name)
    elif children:
        _export_value(walk, node, children[-1])


def _export_value(walk: Walk, node: Node, value: Node) -> None:
    is_default = any(child.type in ("default", "=") for child in node.children)
    if value.type == "identifier":
        walk.export("default", walk.text(value))
        return
    walk.todo += node.named_children
    if value.type in ("lexical_declaration", "variable_declaration"):
        names = [walk.field(declarator, "name") for declarator in code_children(value)]
    else:
        names = [walk.field(value, "name") or "default"]
        walk.labels[value.id] = (names[0], "declared")
        walk.exported[value.id] = node
    for name in names:
        walk.export("default" if is_default else name, name)


def required(walk: Walk, value: Node) -> tuple[str, str] | None:
    """The module and member of `require("a")` or `require("a").b`."""
    found = _REQUIRE.fullmatch(walk.source, value.start_byte, value.end_byte)
    return (found[2].decode(), (found[3] or b"").decode()) if found else None


def bind_required(walk: Walk, pattern: Node, value: Node, module: str, member: str) -> None:
    """`const a = require(...)`, or `const {a, b: c} = require(...)`."""
    if pattern.type == "object_pattern" and not member:
        pairs = (walk.text(one).partition("=")[0].partition(":") for one in code_children(pattern))
        names = [(name.strip(), alias.strip() or name.strip()) for name, _, alias in pairs]
    else:
        names = [(member, walk.text(pattern))]
    walk.erase(value)
    walk.add_import(value, module, names)


def export_assigned(walk: Walk, path: str, value: Node) -> bool:
    """Note `module.exports = ...` or `exports.a = ...`. Says whether nothing is left to visit in `value`."""
    public = path.removeprefix("module.").removeprefix("exports").lstrip(".") or "default"
    if value.type == "identifier":
        walk.export(public, walk.text(value))
        if public == "default":
            walk.scope.reads.append(walk.text(value).encode())
        return True
    walk.export(public, public)
    if public == "default" and value.type == "object":
        children = code_children(value)
        for name in (walk.text(child) for child in children if child.type == "shorthand_property_identifier"):
            walk.export(name, name)
        return all(child.type == "shorthand_property_identifier" for child in children)
    return False


def elide_imports_of_types(walk: Walk) -> None:
    """The compiler drops an import whose names are never used as values, `import type` or not."""
    bodies = [walk.module, *(draft for draft in walk.definitions if not draft.is_callback)]
    paths = b" ".join({path for draft in bodies for path in (*draft.reads, *draft.calls, *draft.writes)})
    values = {*b" ".join(_HEADS.findall(paths)).decode().split(), *(walk.exports or {}).values(), ""}
    for found in walk.imports:
        if found.names and not found.passes_on and not any(alias in values for _, alias in found.names):
            found.kind = "type"
