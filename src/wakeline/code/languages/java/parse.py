"""Parsing Java."""

import re

import tree_sitter_java
from tree_sitter import Node

from wakeline.code.facts import EVERY_NAME
from wakeline.code.languages import control
from wakeline.code.languages.compiled import parser
from wakeline.code.languages.compiled.parser import BraceParser, kinds, type_name
from wakeline.code.languages.walk import Draft, Walk, code_children, part
from wakeline.code.outline import OutlineSyntax

_ANNOTATION = re.compile(
    r"@(?!SuppressWarnings|Nullable|NonNull|NotNull|Nonnull|Deprecated|SafeVarargs)([\w.]+)"
)


class JavaParser(BraceParser):
    """Annotations are its decorators."""

    outline_syntax = OutlineSyntax(
        functions=("method_declaration",),
        strings=("string_literal",),
        calls=("method_invocation", "assert_statement"),
        groups=("class_declaration",),
        test=r"@(?:[\w.]*\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|Property)\b"
        r"|\bpublic void test",
        assertion=r"assert\b|(?:[\w.]+\.)?(?:assert|verify)\w*\(|(?s:.*)\.andExpect\w*\(",
        failure=r"(?:\w+\.)?fail\(",
        skip=r"@(?:Disabled\w*|Ignore|Enabled\w+)\b|(?:Assum\w+\.)?assum\w+\("
        r"|@Test\([^)]*\benabled ?= ?false",
        conditional_skip=r"^@(?:Disabled\w+|Enabled)|assum",
        any_error=r"catch ?\((?:final )?(?:Exception|Throwable|RuntimeException|AssertionError) \w+\)",
        silencing_comment=r"NOPMD|CHECKSTYLE: ?OFF|noinspection \w+",
        silencing_code=r"@Suppress(?:FB)?Warnings\([^)]*\)",
        unwritten=r"throw new (?:NotImplemented\w*\(|\w+\(.{0,40}(?i:not (?:yet )?implemented"
        r"|unimplemented|todo))",
    )
    repairs = (
        (re.compile(rb"\bimport module "), b"import "),
        (re.compile(rb"(?<=[(, ])_(?=\s*[,)])|(?<=\w )_(?= *[=:]| ->)"), b"unused"),
        (re.compile(rb"\bcase null, default\b"), b"default"),
        (re.compile(rb"\b(case|instanceof) (?:\w+\.)+(?=\w+\()"), rb"\1 "),
        (re.compile(rb"@\w+ *(?=\.\.\.)"), b""),
    )

    def __init__(self) -> None:
        handlers = {
            **kinds(parser.members, "program class_body interface_body enum_body_declarations"),
            **kinds(_package, "package_declaration"),
            **kinds(_import, "import_declaration"),
            **kinds(
                self.function, "method_declaration constructor_declaration compact_constructor_declaration"
            ),
            **kinds(
                self.class_,
                "class_declaration interface_declaration enum_declaration record_declaration "
                "annotation_type_declaration",
            ),
            **kinds(parser.variable, "variable_declarator"),
            **kinds(parser.block, "constructor_body"),
            **kinds(parser.closure, "lambda_expression"),
            **kinds(control.loop, "for_statement enhanced_for_statement while_statement do_statement"),
            **kinds(control.guarded, "try_statement try_with_resources_statement synchronized_statement"),
            **kinds(control.ternary, "ternary_expression"),
            **kinds(parser.switch, "switch_expression"),
            **kinds(parser.case, "switch_block_statement_group switch_rule"),
            **kinds(_call, "method_invocation"),
            **kinds(parser.construction, "object_creation_expression"),
            **kinds(parser.member, "field_access scoped_type_identifier scoped_identifier"),
            **kinds(parser.string, "string_literal character_literal"),
        }
        super().__init__(tree_sitter_java.language(), handlers)

    def describe(self, walk: Walk, draft: Draft, node: Node) -> None:
        modifiers = next((walk.text(one) for one in node.named_children if one.type == "modifiers"), "")
        draft.private = "private" in modifiers.split()
        draft.abstract = node.type == "interface_declaration" or "abstract" in modifiers.split()
        draft.decorators = _ANNOTATION.findall(modifiers) + ["dataclass"] * (
            node.type == "record_declaration"
        )
        if (
            node.parent
            and node.parent.parent
            and node.parent.parent.type in ("object_creation_expression", "enum_constant")
        ):
            draft.binding = "member"
        if base := node.child_by_field_name("superclass"):
            draft.bases.append(type_name(walk.text(base.named_children[-1])))
        if listed := node.child_by_field_name("interfaces"):
            draft.interfaces += (
                type_name(walk.text(one)) for one in code_children(listed.named_children[-1])
            )


def _package(walk: Walk, node: Node) -> None:
    walk.erase(node)
    walk.package = walk.text(code_children(node)[-1])


def _import(walk: Walk, node: Node) -> None:
    walk.erase(node)
    path, *star = code_children(node)
    name = EVERY_NAME if star else walk.text(path).rpartition(".")[2]
    walk.add_import(node, walk.text(path), [(name, name)])


def _call(walk: Walk, node: Node) -> None:
    receiver, name = node.child_by_field_name("object"), part(node, "name")
    walk.todo += (child for child in node.named_children if child not in (receiver, name))
    own = walk.source[name.start_byte : name.end_byte]
    if receiver is None:
        walk.scope.calls.append(own)
    elif receiver.type in ("identifier", "this", "super", "field_access"):
        walk.scope.calls.append(parser.path_of(walk, receiver) + b"." + own)
    else:
        walk.todo.append(receiver)
        walk.scope.calls.append(b"." + own)
