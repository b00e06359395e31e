"""Parsing Python, and which handler each kind of node gets."""

from functools import cache

import tree_sitter_python
from tree_sitter import Node

from wakeline.code.facts import ModuleFacts
from wakeline.code.languages import control, references
from wakeline.code.languages.assemble import assemble
from wakeline.code.languages.python import definitions, expressions, statements
from wakeline.code.languages.python.repair import refuse_deep_indentation, repaired, without_comment_blocks
from wakeline.code.languages.walk import Grammar, Handler, Unreadable, Walk, first_error, skip
from wakeline.code.outline import Outline, OutlineSyntax

_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(["true", "false", "none", "float", "global_statement", "nonlocal_statement"], skip),
    **dict.fromkeys(["module", "block"], statements.block),
    **dict.fromkeys(["for_statement", "while_statement"], statements.loop),
    **dict.fromkeys(["print_statement", "exec_statement"], statements.python_2),
    **dict.fromkeys(["for_in_clause", "if_clause"], expressions.clause),
    "future_import_statement": Walk.erase,
    "import_statement": statements.import_,
    "import_from_statement": statements.import_from,
    "decorated_definition": definitions.decorated,
    "function_definition": definitions.function,
    "class_definition": definitions.class_,
    "expression_statement": statements.expression,
    "if_statement": statements.conditional,
    "try_statement": statements.attempt,
    "except_clause": control.catch,
    "with_statement": control.guarded,
    "match_statement": statements.match,
    "assignment": expressions.assignment,
    "augmented_assignment": expressions.assignment,
    "attribute": references.member,
    "dotted_name": references.member,
    "call": expressions.call,
    "keyword_argument": expressions.keyword_argument,
    "boolean_operator": expressions.boolean,
    "conditional_expression": control.ternary,
    "lambda": expressions.anonymous,
    "parenthesized_expression": references.parenthesized,
    "string": expressions.string,
    "concatenated_string": expressions.joined_strings,
    "tuple": expressions.bracketed_tuple,
    "tuple_pattern": expressions.bracketed_tuple,
    "integer": expressions.integer,
    "comment": references.comment,
}

_OUTLINE = OutlineSyntax(
    functions=("function_definition",),
    strings=("string",),
    calls=("call", "assert_statement"),
    groups=("class_definition",),
    catches=("except_clause",),
    test=r"^(?!.*\bfixture\b.*\bdef ).*\bdef test",
    assertion=r"assert\b|[\w.]*\bassert\w*\(|(?:pytest\.)?(?:raises|warns)\(",
    failure=r"(?:pytest|self)\.fail\(",
    skip=r"@[\w.]*\b(?:skip\w*|xfail|expectedFailure)\b|pytest\.(?:skip|xfail)\(|self\.skipTest\("
    r"|\bmarks ?= ?\[?[\w.]*\.(?:skip\w*|xfail)\b",
    conditional_skip=r"(?i)^(?:@|marks\W+)[\w.]*skip(?:if|unless|_)|xfail\((?!reason|strict|raises|\))|^__test__",
    file_skip=r"(?m)^pytestmark *=.*\.(?:skip|xfail)\b.*|^__test__ *= *False",
    any_error=r"except(?: \(?(?:Base)?Exception\)?| AssertionError)?(?: as \w+)? ?:",
    muffler=r"with [\w.]*suppress\([^)]*\b(?:AssertionError|(?:Base)?Exception)\b",
    empty_handlers=r"\bsuppress\((?:Base)?Exception\):\s*(?P<guarded>.*)",
    silencing_comment=r"(?:(?:ruff|flake8): *)?(?i:noqa)(?::(?: *[A-Z]+\d+,?)+)?|(?:type|pyright"
    r"|ty): *ignore(?:\[[^\]]*\])?"
    r"|pylint: *(?:disable[\w-]*=[\w,-]+|skip-file)|pragma: *no cover|nosec(?: B\d+)?"
    r"|mypy: *(?:ignore-errors|disable)",
    unsafe_cast=r"(?::|->) ?Any\b",
    unwritten=r"raise NotImplementedError\b(?!.*(?i:subclass|overrid|support|instead|\buse ))",
)


@cache
def _grammar() -> Grammar:
    return Grammar(tree_sitter_python.language(), _HANDLERS)


def _tree(source: bytes) -> tuple[bytes, Node]:
    refuse_deep_indentation(source)
    source = without_comment_blocks(source)
    root = _grammar().parser.parse(source).root_node
    if root.has_error:
        source = repaired(source)
        root = _grammar().parser.parse(source).root_node
    if line := first_error(root):
        raise Unreadable(f"syntax error at line {line}")
    return source, root


def parse(source: bytes, ending: str) -> ModuleFacts:
    source, root = _tree(source)
    walk = Walk(source)
    walk.run(root, _grammar())
    return assemble(walk)


def outline(source: bytes, ending: str) -> Outline:
    from wakeline.code.languages.outlining import outline_of

    return outline_of(*_tree(source), _OUTLINE)
