"""Parsing Rust. The arguments of a macro are read as names and nothing more."""

import re
from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from wakeline.code.facts import WHOLE_MODULE
from wakeline.code.languages import control
from wakeline.code.languages.compiled import parser
from wakeline.code.languages.compiled.parser import BraceParser, kinds, type_name
from wakeline.code.languages.walk import Draft, Walk, part
from wakeline.code.outline import OutlineSyntax

_ATTRIBUTE = re.compile(r"#\[([\w:]+)")
_FOR_TESTS = re.compile(r"#\[(?:cfg\((?:all\(|any\()?test\b|(?:\w+::)*test\b)")
_INERT = re.compile(r"#\[(?:inline|must_use|doc|cfg|cold|track_caller|derive|(?:allow|expect)\(clippy)")
_PATH_ATTRIBUTE = re.compile(r'#\[path *= *"([^"]+)"')
_USE_TOKEN = re.compile(r"//.*|(?:r#)?(\w+|[{},*])")
_PATH = re.compile(rb"(?<![\w:$.>])[a-z_]\w*+(?:::\w++)++")
_CALL = re.compile(rb"(?<![\w:.])(\.?\w++(?:(?:::|\.)\w++)*+)\(")
_STRING = re.compile(rb'"(?:\\.|[^"\\])*+"', re.DOTALL)


class RustParser(BraceParser):
    """An item is private unless it is `pub`. Items under `#[cfg(test)]` only count as users of the others."""

    outline_syntax = OutlineSyntax(
        functions=("function_item",),
        strings=("string_literal", "raw_string_literal"),
        calls=("macro_invocation",),
        test=r"#\[(?:\w+::)*(?:test|rstest|test_case)\b",
        assertion=r"(?:\w+::)*(?:debug_|prop_)?assert\w*!",
        failure=r"(?:panic|unreachable)!",
        skip=r"#\[(?:cfg_attr\(.*)?ignore\b",
        conditional_skip=r"cfg_attr",
        empty_handlers=r"(?P<guarded>if let Err\(_\w*\) = [^{\n]*)\{\s*\}",
        discards=r"(?m)\blet _ = (?P<guarded>[^;]*\))(?:\.await)?;"
        r"|^[ \t]*(?P<dropped>\w[^=;\n]*\))(?:\.await)?\.ok\(\);"
        r"|\bmatch (?P<matched>[^{\n]*)\{(?:[^\n]*\n){0,8}?\s*Err\(_\) => (?:\{\s*\}|\(\))",
        silencing_comment="(?!)",
        silencing_code=r"#!?\[allow\([^\]]*\]",
        unwritten=r"(?:todo|unimplemented)!",
    )
    repairs = (
        (re.compile(rb"&raw\b(?! +(?:const|mut)\b)"), b"&raw_"),
        (re.compile(rb"\b(?:un)?safe (?=extern \"\w+\" \{|static\b)|\bsafe (?=fn\b)"), b""),
        (re.compile(rb"\bstr!(?=\[)"), b"text!"),
        # An attribute on a field of a pattern.
        (re.compile(rb"#\[cfg\([^\]\n]*\)\](?=\s+\w+(?:: \w+)?,)"), b""),
    )

    def __init__(self) -> None:
        handlers = {
            **kinds(_items, "source_file declaration_list"),
            **kinds(_use, "use_declaration"),
            **kinds(_module, "mod_item"),
            **kinds(self.function, "function_item"),
            **kinds(self.class_, "struct_item enum_item trait_item union_item"),
            **kinds(parser.field, "field_declaration"),
            **kinds(parser.variable, "let_declaration"),
            **kinds(parser.closure, "closure_expression"),
            **kinds(control.loop, "for_expression while_expression loop_expression"),
            **kinds(parser.switch, "match_expression"),
            **kinds(parser.case, "match_arm"),
            **kinds(_call, "call_expression"),
            **kinds(parser.member, "field_expression"),
            **kinds(_path, "scoped_identifier scoped_type_identifier"),
            **kinds(parser.name, "shorthand_field_identifier"),
            **kinds(_tokens, "token_tree"),
            **kinds(parser.string, "string_literal raw_string_literal char_literal"),
        }
        super().__init__(tree_sitter_rust.language(), handlers)

    def owner(self, walk: Walk, node: Node) -> str:
        holder = node.parent and node.parent.parent
        return (
            type_name(walk.field(holder, "type")).rpartition(".")[2] or "impl"
            if holder and holder.type == "impl_item"
            else ""
        )

    def describe(self, walk: Walk, draft: Draft, node: Node) -> None:
        holder = node.parent and node.parent.parent
        is_dictated = holder is not None and (
            holder.type == "trait_item" or bool(holder.child_by_field_name("trait"))
        )
        draft.private = not (is_dictated or walk.source.startswith((b"pub ", b"extern"), node.start_byte))
        draft.abstract = node.type == "trait_item"
        attributes = [*_attributes(walk, node), *(_attributes(walk, holder) if holder else ())]
        draft.decorators = [
            found[1] for one in attributes if not _INERT.match(one) and (found := _ATTRIBUTE.match(one))
        ]
        draft.decorators += ["override"] * is_dictated


def _attributes(walk: Walk, node: Node) -> Iterator[str]:
    while (before := node.prev_named_sibling) and (before.is_extra or before.type == "attribute_item"):
        yield walk.text(node := before)


def _items(walk: Walk, node: Node) -> None:
    items, start = [], None
    for item in node.named_children:
        if item.type == "attribute_item" and _FOR_TESTS.match(walk.text(item)):
            start = item.start_byte
        elif start is None:
            items.append(item)
        elif not (item.is_extra or item.type == "attribute_item"):
            walk.module.strings.append(walk.source[start : item.end_byte])
            walk.docstrings.append((start, item.end_byte))
            walk.edits.append((start, item.end_byte, b" "))
            start = None
    walk.mark(items)
    walk.todo += items


def _module(walk: Walk, node: Node) -> None:
    name = walk.field(node, "name")
    if body := node.child_by_field_name("body"):
        walk.values.append((name, node, True))
        walk.todo.append(body)
    else:
        walk.erase(node)
        walk.add_import(node, f"self::{name}", [(WHOLE_MODULE, name)])
        moved = filter(None, map(_PATH_ATTRIBUTE.match, _attributes(walk, node)))
        walk.loads += (f"{name} {found[1]}" for found in moved)


def _use(walk: Walk, node: Node) -> None:
    walk.erase(node)
    stack: list[list[str]] = [[]]
    path: list[str] = []
    for token in filter(None, [*_USE_TOKEN.findall(walk.field(node, "argument")), ","]):
        if token == "{":
            stack.append([*stack[-1], *path])
        elif token not in ("}", ","):
            path.append(token)
            continue
        elif path:
            _import(walk, node, [*stack[-1], *path])
        path = []
        if token == "}":
            stack.pop()


def _import(walk: Walk, node: Node, path: list[str], alias: str = "") -> None:
    if path[-2:-1] == ["as"]:
        path, alias = path[:-2], path[-1]
    if path[1:] and path[-1] == "self":
        path = path[:-1]
    if path[0] == "super" and _is_in_inline_module(node):
        path = ["self", *path[1:]]
    walk.add_import(node, "::".join(path), [(path[-1], alias or path[-1])]).kind = "load"


def _is_in_inline_module(node: Node) -> bool:
    while node.parent and node.type != "mod_item":
        node = node.parent
    return node.type == "mod_item"


def _note_paths(walk: Walk, node: Node, text: bytes) -> None:
    """A path that is spelled out in the code is an import too."""
    for path in _PATH.findall(text):
        if path not in walk.inline_paths:
            walk.inline_paths.add(path)
            _import(walk, node, path.decode().split("::"), path.decode().replace("::", "."))


def _path(walk: Walk, node: Node) -> None:
    _note_paths(walk, node, walk.source[node.start_byte : node.end_byte])
    parser.member(walk, node)


def _call(walk: Walk, node: Node) -> None:
    if (callee := part(node, "function")).type == "scoped_identifier":
        _note_paths(walk, node, walk.source[callee.start_byte : callee.end_byte])
    parser.call(walk, node)


def _tokens(walk: Walk, node: Node) -> None:
    if not (node.parent and node.parent.type in ("token_tree", "attribute")):
        code = _STRING.sub(b"", walk.source[node.start_byte : node.end_byte])
        _note_paths(walk, node, re.sub(rb"//.*", b"", code))
        walk.scope.calls += (path.replace(b"::", b".") for path in _CALL.findall(code))
    walk.todo += node.named_children
