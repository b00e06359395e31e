"""Parsing TypeScript and JavaScript, and which handler each kind of node gets."""

import re
from functools import cache

from tree_sitter import Node

from wakeline.code.facts import ModuleFacts
from wakeline.code.languages import control, references
from wakeline.code.languages.assemble import assemble
from wakeline.code.languages.script import components, definitions, expressions, modules
from wakeline.code.languages.script.packages import COMPONENTS
from wakeline.code.languages.walk import (
    Grammar,
    Handler,
    Unreadable,
    Walk,
    code_children,
    first_error,
    part,
    skip,
)
from wakeline.code.outline import Outline, OutlineSyntax

# Types are read as text, so the grammar's gaps within them do no harm.
_TYPES = frozenset(
    [
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_alias_declaration",
        "interface_declaration",
        "type_identifier",
        "type_predicate_annotation",
        "asserts_annotation",
        "implements_clause",
        "function_signature",
        "method_signature",
        "abstract_method_signature",
        "index_signature",
        "ambient_declaration",
        "generic_type",
        "nested_type_identifier",
        "type_query",
        "object_type",
        "function_type",
        "union_type",
    ]
)
# Declarations are hoisted, and a `break` after a `return` is a habit.
_MAY_FOLLOW_AN_EXIT = frozenset(
    [
        "function_declaration",
        "generator_function_declaration",
        "function_signature",
        "variable_declaration",
        "type_alias_declaration",
        "interface_declaration",
        "empty_statement",
        "break_statement",
    ]
)


def _block(walk: Walk, node: Node) -> None:
    control.sequence(walk, node.named_children, _MAY_FOLLOW_AN_EXIT)


def _conditional(walk: Walk, node: Node) -> None:
    control.conditional(walk, node)
    if walk.scope is walk.module and re.search(
        r"require\.main|import\.meta\.main|process\.argv", walk.field(node, "condition")
    ):
        walk.runs_as_script = True


def _switch(walk: Walk, node: Node) -> None:
    cases = [case for case in code_children(part(node, "body")) if case.type == "switch_case"]
    control.switch(walk, node, walk.field(node, "value")[1:-1], [walk.field(case, "value") for case in cases])
    walk.nest_cases(node.named_children)


def _case(walk: Walk, node: Node) -> None:
    children, has_label = node.named_children, node.type == "switch_case"
    walk.mark((node,))
    walk.todo += children[:has_label]
    control.sequence(walk, children[has_label:], _MAY_FOLLOW_AN_EXIT)


_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(
        ["number", "true", "false", "null", "undefined", "property_identifier", "jsx_text"], skip
    ),
    **dict.fromkeys(_TYPES, expressions.type_text),
    **dict.fromkeys(["program", "statement_block"], _block),
    **dict.fromkeys(["for_statement", "for_in_statement", "while_statement", "do_statement"], control.loop),
    **dict.fromkeys(["function_declaration", "generator_function_declaration"], definitions.declaration),
    **dict.fromkeys(definitions.FUNCTIONS, definitions.function_value),
    **dict.fromkeys(["class_declaration", "abstract_class_declaration", "class"], definitions.class_),
    **dict.fromkeys(["assignment_expression", "augmented_assignment_expression"], expressions.assignment),
    **dict.fromkeys(["string", "regex"], expressions.string),
    **dict.fromkeys(["comment", "hash_bang_line"], references.comment),
    **dict.fromkeys(["type_alias_declaration", "interface_declaration"], expressions.type_declaration),
    "import_statement": modules.import_,
    "export_statement": modules.export,
    "class_body": definitions.class_body,
    "object": definitions.object_,
    "variable_declarator": expressions.variable,
    "if_statement": _conditional,
    "try_statement": control.guarded,
    "catch_clause": control.catch,
    "switch_statement": _switch,
    "switch_case": _case,
    "switch_default": _case,
    "ternary_expression": control.ternary,
    "binary_expression": control.binary,
    "call_expression": expressions.call,
    "new_expression": expressions.call,
    "member_expression": references.member,
    "subscript_expression": expressions.subscript,
    "shorthand_property_identifier": references.member,
    "shorthand_property_identifier_pattern": expressions.destructured,
    "pair_pattern": expressions.destructured,
    "parenthesized_expression": references.parenthesized,
    "string_fragment": expressions.template_text,
    "jsx_closing_element": skip,
}
_COMMENTS = rb"(?:\s*+(?://[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)){0,9}"
# Valid code that the grammars reject, and a spelling that they take. Every line keeps its number.
_REPAIRS = (
    (re.compile(rb"(?<=\})(?=\n\n\s*[\[(])"), b";"),
    (re.compile(rb"\bexport default function ?(?=[(<][^\n]*(?:;|: \{)\n)"), b"export default function _"),
    (re.compile(rb"\bexport\s+type(?= \*)"), b"export /*type*/"),
    (re.compile(rb"([<,]\s*)(?:(?:in|out|const) )+(?=\w+\s*(?:[,>=]|extends\b))"), rb"\1"),
    (re.compile(rb"\b(?:await )?using(?= \w+ *[=:])"), b"const"),
    (re.compile(rb"\b(?:accessor|defer) (?=[\w#*])"), b""),
    (re.compile(rb"""(["']) (?:with|assert) \{ *type: *["']\w+["'] *\}"""), rb"\1"),
    (re.compile(rb"""\b(?:typeof )?import\((["'])[^"'\n]*\1\)(?=\.[A-Z]|\s*>)"""), b"Imported"),
    # A tagged template with type arguments, read as a call with them.
    (re.compile(rb"(?<=[\w}\]>]>)(?=`)"), b"()"),
    # A name such as `in_stock` at the start of a line is taken for the operator.
    (re.compile(rb"(?<=[\w>\])'\"])(?=%b\s*\n\s*in(?:stanceof)?[_\d$])" % _COMMENTS), b";"),
    # A generic call signature after one without a semicolon.
    (re.compile(rb"(?<=[\w>\])])(?=%b\s*\n\s*<\s*[A-Z]\w*(?:[,>]| extends| =))" % _COMMENTS), b";"),
)
# The grammars read tag<Props>`...` as two comparisons, and so take the type for a value.
_SIMPLY_TYPED_TAG = re.compile(rb"(?<=[\w)])<[A-Z][\w.]*>(?=`)")
# The grammars reject an ampersand in the text of JSX. A bar is valid wherever one is.
_LONE_AMPERSAND = re.compile(rb"(?<!&)&(?!&)")

_MODIFIERS = (
    r"(?:\.(?:skip|only|todo|each|concurrent|serial|failing|fails|fixme|skipIf|runIf|effect|live"
    r"|scoped|for))*[(`<]"
)
_OUTLINE = OutlineSyntax(
    functions=("function_declaration", "method_definition", "arrow_function", "function_expression"),
    strings=("string", "template_string", "jsx_text", "regex"),
    calls=("call_expression",),
    test_call=rf"(?:[xf]?it|x?test|Deno\.test){_MODIFIERS}",
    suite_call=rf"(?:[xf]?describe|test\.describe|suite|context){_MODIFIERS}",
    assertion=r"expect(?:\.(?:soft|poll))?\(|expectTypeOf\b|assert[\w.]*\(|t\.(?:is|not|true|false|\w*[eE]qual|throws\w*)\("
    r"|.*\.should\b",
    skip=r"\b(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|only|fixme|failing|fails|skipIf|runIf)\b"
    r"|^(?:x(?:it|test|describe)|f(?:it|describe))\b|(?:this|t|ctx)\.skip\(",
    conditional_skip=r"skipIf|runIf|\.(?:skip|fixme)\([^)'\"`]|^skip: ?(?!true|['\"`])\S",
    skip_option=r"\b(?:skip|todo|only|fails): *+(?!false)[^,}\n]*[^,}\s]",
    any_error=r"catch.*",
    empty_handlers=r"\.catch\(\s*(?:\(\w*\)|\w+)\s*=>\s*\{\s*\}\s*\)",
    silencing_comment=r"@ts-(?:ignore|nocheck|expect-error)|(?:eslint|oxlint)-disable[\w-]*(?: +\w[\w/-]*,?"
    r"| +@[\w/-]+,?)*"
    r"|biome-ignore [\w/]+|(?:istanbul|c8|v8) ignore \w+",
    unsafe_cast=r"\bas any\b|(?<![\w>.])<any>(?=[\w(])|\bas unknown as\b|: ?any\b",
    unwritten=r"throw new \w*Error\(.{0,60}(?i:not (?:yet )?implemented|unimplemented|todo)(?!.*(?i:subclass"
    r"|overrid))",
)


@cache
def _grammar(dialect: str) -> Grammar:
    if dialect == "javascript":
        import tree_sitter_javascript

        return Grammar(tree_sitter_javascript.language(), _HANDLERS)
    import tree_sitter_typescript as grammars

    return Grammar(grammars.language_tsx() if dialect == "tsx" else grammars.language_typescript(), _HANDLERS)


def _tree(source: bytes, ending: str) -> tuple[bytes, Node, str]:
    """The source as it was parsed, its tree, and the dialect that took it."""
    dialect = "tsx" if ending == "tsx" else "javascript" if "js" in ending else "typescript"
    if ending in COMPONENTS:
        source = components.script_of(source)
    if b">`" in source:
        source = _SIMPLY_TYPED_TAG.sub(rb"\g<0>()", source)
    root = _grammar(dialect).parser.parse(source).root_node
    if line := first_error(root, _TYPES):
        for pattern, spelling in _REPAIRS:
            source = pattern.sub(spelling, source)
        if dialect != "typescript":
            # JavaScript with Flow's annotations mostly reads as TypeScript.
            source, dialect = _LONE_AMPERSAND.sub(b"|", source), "tsx"
        root = _grammar(dialect).parser.parse(source).root_node
        if first_error(root, _TYPES):
            raise Unreadable(f"syntax error at line {line}")
    return source, root, dialect


def parse(source: bytes, ending: str) -> ModuleFacts:
    script, root, dialect = _tree(source, ending)
    walk = Walk(script)
    walk.run(root, _grammar(dialect))
    if ending in COMPONENTS:
        return components.facts_of(walk, components.markup_of(source))
    if dialect != "javascript":
        modules.elide_imports_of_types(walk)
    return assemble(walk)


def outline(source: bytes, ending: str) -> Outline:
    from wakeline.code.languages.outlining import outline_of

    source, root, _ = _tree(source, ending)
    return outline_of(source, root, _OUTLINE)
