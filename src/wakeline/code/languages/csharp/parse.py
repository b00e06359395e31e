"""Parsing C#."""

import re

import tree_sitter_c_sharp
from tree_sitter import Node

from wakeline.code.facts import EVERY_NAME, GLOBAL_NAMESPACE
from wakeline.code.languages import control
from wakeline.code.languages.compiled import parser
from wakeline.code.languages.compiled.parser import BraceParser, kinds, type_name
from wakeline.code.languages.walk import Draft, Walk, code_children, part
from wakeline.code.outline import OutlineSyntax

_VISIBLE = frozenset(["public", "protected", "internal", "override", "partial", "extern"])
_TYPES = "class_declaration interface_declaration struct_declaration record_declaration enum_declaration"
_INTERFACE = re.compile(r"(?:\w+\.)*I[A-Z]")


class CSharpParser(BraceParser):
    """A member is private unless it says otherwise. Attributes are its decorators."""

    outline_syntax = OutlineSyntax(
        functions=("method_declaration",),
        strings=(
            "string_literal",
            "verbatim_string_literal",
            "raw_string_literal",
            "interpolated_string_expression",
        ),
        calls=("invocation_expression",),
        groups=("class_declaration",),
        test=r"[\[,] ?\w*(?:Fact|Theory|Test|TestMethod|TestCase|TestCaseSource)[\](,]",
        assertion=r"\w*Assert\.(?!Fail|Skip|Ignore|Inconclusive|Multiple)|Should\."
        r"|(?s:.*)\.(?:Should\w*|Verify\w*|Received|DidNotReceive)[(<]",
        failure=r"Assert\.Fail\(",
        skip=r"\bSkip ?=|[\[,] ?(?:Ignore|Explicit)\b|Assert\.(?:Skip\w*|Ignore|Inconclusive)\(|Skip\.If",
        conditional_skip=r"Skip(?:When|Unless|\.If)",
        any_error=r"catch ?(?:\((?:System\.)?Exception(?: \w+)?\))?",
        silencing_comment=r"ReSharper disable[\w ]*",
        silencing_code=r"#pragma warning disable(?: +[A-Z]*\d+,?)*|#nullable disable"
        r"|\[(?:[\w.]*\.)?(?:SuppressMessage|ExcludeFromCodeCoverage)[^\]]*\]",
        unwritten=r"throw new (?:System\.)?NotImplementedException",
    )
    repairs = (
        (re.compile(rb"(?m)^#:.*"), b""),
        (
            re.compile(rb"\b(?:async|required|scoped|file|extension|record)\b(?=\s*[,);.]| ==? | [?:] )"),
            b"name",
        ),
        (re.compile(rb"\?(?=(?:\.\w+)+ [-+?]*= )"), b""),
        (re.compile(rb"\bextension(?:<[^>\n]*>)?\([^)\n]*\)(?=\s*\{)"), b"class Extension"),
        (re.compile(rb",? ?allows ref struct"), b""),
        # A directive may stand anywhere, and the grammar takes it only between statements or members.
        (re.compile(rb"(?m)^[ \t]*#(?:pragma|region|endregion|nullable).*"), b""),
        (
            re.compile(rb"(?m)^[ \t]*#(?:else|elif).*(?:\n(?![ \t]*#(?:endif|if)).*)*"),
            lambda found: b"\n" * found[0].count(b"\n"),
        ),
        (re.compile(rb"(?m)^[ \t]*#(?:if|endif).*"), b""),
    )

    def __init__(self) -> None:
        handlers = {
            **kinds(parser.members, "compilation_unit declaration_list"),
            **kinds(_conditional_part, "preproc_if preproc_elif preproc_else"),
            **kinds(_namespace, "namespace_declaration file_scoped_namespace_declaration"),
            **kinds(_using, "using_directive"),
            **kinds(
                self.function,
                "method_declaration constructor_declaration local_function_statement operator_declaration",
            ),
            **kinds(self.class_, _TYPES),
            **kinds(_delegate, "delegate_declaration"),
            **kinds(_property, "property_declaration"),
            **kinds(parser.variable, "variable_declarator"),
            **kinds(parser.closure, "lambda_expression"),
            **kinds(control.loop, "for_statement foreach_statement while_statement do_statement"),
            **kinds(control.guarded, "try_statement using_statement lock_statement"),
            **kinds(control.ternary, "conditional_expression"),
            **kinds(parser.switch, "switch_statement switch_expression"),
            **kinds(parser.case, "switch_section"),
            **kinds(parser.call, "invocation_expression"),
            **kinds(parser.construction, "object_creation_expression"),
            **kinds(_attribute, "attribute"),
            **kinds(parser.member, "member_access_expression qualified_name"),
            **kinds(
                parser.string,
                "string_literal verbatim_string_literal raw_string_literal "
                "interpolated_string_expression character_literal",
            ),
        }
        super().__init__(tree_sitter_c_sharp.language(), handlers)

    def describe(self, walk: Walk, draft: Draft, node: Node) -> None:
        children = node.named_children
        modifiers = {walk.text(one) for one in children if one.type == "modifier"}
        is_dictated = walk.scope.abstract or any(
            one.type == "explicit_interface_specifier" for one in children
        )
        draft.private = "private" in modifiers or not (is_dictated or modifiers & _VISIBLE)
        draft.abstract = node.type == "interface_declaration" or "abstract" in modifiers
        lists = {
            kind: [item for one in children if one.type == kind for item in code_children(one)]
            for kind in ("attribute_list", "base_list")
        }
        draft.decorators = [walk.field(one, "name") for one in lists["attribute_list"]]
        draft.decorators += sorted(modifiers & {"override", "partial"}) + ["dataclass"] * (
            node.type == "record_declaration"
        )
        for name in filter(None, (type_name(walk.text(one)) for one in lists["base_list"])):
            (draft.interfaces if _INTERFACE.match(name) else draft.bases).append(name)


def _conditional_part(walk: Walk, node: Node) -> None:
    """The code under every condition is read."""
    condition = node.child_by_field_name("condition")
    children = [child for child in node.named_children if child != condition]
    walk.mark(children)
    walk.todo += children


def _namespace(walk: Walk, node: Node) -> None:
    name, *inside = code_children(node)
    beside = node.parent.named_children if node.parent and node.type == "namespace_declaration" else []
    if not walk.package and any(one.type in _TYPES.split() for one in beside):
        walk.package = GLOBAL_NAMESPACE
    walk.package = f"{walk.package} {walk.text(name)}".lstrip()
    walk.erase(name)
    walk.mark(one for one in inside if one.type != "declaration_list")
    walk.todo += (child for child in node.named_children if child != name)


def _using(walk: Walk, node: Node) -> None:
    walk.erase(node)
    path = walk.text(code_children(node)[-1]).removeprefix("global::")
    found = walk.add_import(node, path, [(EVERY_NAME, walk.field(node, "name") or EVERY_NAME)])
    found.passes_on = walk.source.startswith(b"global", node.start_byte)


def _delegate(walk: Walk, node: Node) -> None:
    walk.todo += node.named_children
    if walk.scope is walk.module:
        walk.values.append((walk.field(node, "name"), node, True))


def _property(walk: Walk, node: Node) -> None:
    name = part(node, "name")
    walk.todo += (child for child in node.named_children if child != name)
    walk.scope.fields.append(walk.text(name))
    walk.scope.types[walk.text(name)] = type_name(walk.field(node, "type"))


def _attribute(walk: Walk, node: Node) -> None:
    walk.todo += node.named_children
    walk.scope.reads.append(f"{type_name(walk.field(node, 'name'))}Attribute".encode())
