"""Parsing Go."""

import re

import tree_sitter_go
from tree_sitter import Node

from wakeline.code.facts import WHOLE_MODULE
from wakeline.code.languages import control
from wakeline.code.languages.compiled import parser
from wakeline.code.languages.compiled.parser import BraceParser, kinds, type_name
from wakeline.code.languages.walk import Draft, Walk, code_children, part
from wakeline.code.outline import OutlineSyntax


class GoParser(BraceParser):
    """A name is private unless it starts with a capital."""

    outline_syntax = OutlineSyntax(
        functions=("function_declaration", "method_declaration"),
        strings=("interpreted_string_literal", "raw_string_literal"),
        calls=("call_expression",),
        test=r"^func (?:\([^)]*\) )?Test(?!Main\()\w*\(",
        assertion=r"(?:assert|require)\.\w+\(|\w+\.(?:Require|Assert)\(\)\.\w+\(|Expect\(",
        failure=r"(?!fmt\.)\w*[tb]\.(?:Error|Fatal|Fail)\w*\(",
        skip=r"\w*t\.Skip\w*\(|\w+\.T\(\)\.Skip",
        file_skip=r"(?m)^//go:build ignore",
        empty_handlers=r"(?m)^(?P<guarded>.*+\n[ \t]*+if (?:[^\n;]*+; )?)err != nil \{\s*\}|^[ \t]*_ = err$",
        discards=r"(?m)^[ \t]*(?:\w+, )*_ :?= (?P<guarded>[\w.]+\(.*\))[ \t]*$"
        r"|^[ \t]*+(?P<tested>(?:.*+\n[ \t]*+if|if .*;) err != nil) \{\s*return(?:(?: nil,)* nil)?\s*\}",
        silencing_comment=r"nolint(?::[\w,]+)?|lint:(?:file-)?ignore \w+|#nosec(?: G\d+)?",
        unwritten=r"(?:panic|return .*(?:errors\.New|Errorf))\(.{0,40}(?i:not (?:yet )?implemented"
        r"|unimplemented|todo)",
    )
    # Recent Go lets `new` take any expression, and a method have type parameters.
    repairs = (
        (re.compile(rb"\bnew\((?![A-Za-z_][\w.]*\))"), b"New("),
        (re.compile(rb"(?m)^(func \([^)\n]*\) \w+)\[[^\n]*?\](?=\()"), rb"\1"),
    )

    def __init__(self) -> None:
        handlers = {
            **kinds(parser.members, "source_file"),
            **kinds(_package, "package_clause"),
            **kinds(_imports, "import_declaration"),
            **kinds(self.function, "function_declaration method_declaration"),
            **kinds(self.class_, "type_spec"),
            **kinds(_values, "const_spec var_spec type_alias"),
            **kinds(parser.field, "field_declaration"),
            **kinds(parser.variable, "short_var_declaration"),
            **kinds(parser.block, "statement_list"),
            **kinds(parser.closure, "func_literal"),
            **kinds(control.loop, "for_statement"),
            **kinds(parser.switch, "expression_switch_statement type_switch_statement select_statement"),
            **kinds(parser.case, "expression_case type_case communication_case default_case"),
            **kinds(parser.call, "call_expression"),
            **kinds(parser.member, "selector_expression qualified_type"),
            **kinds(parser.string, "interpreted_string_literal raw_string_literal rune_literal"),
        }
        super().__init__(tree_sitter_go.language(), handlers)

    def owner(self, walk: Walk, node: Node) -> str:
        receiver = node.child_by_field_name("receiver")
        return (
            next((type_name(walk.field(one, "type")) for one in code_children(receiver)), "")
            if receiver
            else ""
        )

    def describe(self, walk: Walk, draft: Draft, node: Node) -> None:
        draft.private = not draft.name.rpartition(".")[2][:1].isupper()
        draft.abstract = walk.source.startswith(b"interface", draft.body)
        if draft.owner:
            draft.receiver = walk.field(code_children(part(node, "receiver"))[0], "name")
        if walk.text(node.prev_named_sibling).startswith(("//export", "//go:")):
            draft.decorators.append("directive")


def _package(walk: Walk, node: Node) -> None:
    walk.package = walk.text(node.named_children[-1])


def _imports(walk: Walk, node: Node) -> None:
    walk.erase(node)
    for child in code_children(node):
        for spec in code_children(child) if child.type == "import_spec_list" else [child]:
            walk.add_import(spec, walk.field(spec, "path")[1:-1], [(WHOLE_MODULE, walk.field(spec, "name"))])


def _values(walk: Walk, node: Node) -> None:
    walk.todo += node.named_children
    if walk.scope is walk.module:
        names = (one for one in node.children_by_field_name("name") if one.is_named)
        walk.values += ((walk.text(name), node, node.type == "type_alias") for name in names)
