"""Handlers for control flow, which is measured alike in every language.

Cyclomatic complexity follows McCabe, cognitive complexity follows Campbell.
"""

import re
from collections import defaultdict
from collections.abc import Collection

from tree_sitter import Node

from wakeline.code.facts import Switch
from wakeline.code.languages.walk import Walk, code_children, part

_EXITS = frozenset(
    ["return_statement", "raise_statement", "throw_statement", "break_statement", "continue_statement"]
)
_TEST = re.compile(
    r"\(?(?:isinstance\((?P<object>[\w.]+), *(?P<type>.+)\)"
    r"|(?P<subject>(?:typeof )?[\w.$\[\]\"']+|type\(\w+\)) *"
    r"(?:===?|is |in |instanceof ) *(?P<label>[^&|]+?))\)?"
)
_FORKS = ("if_statement", "try_statement")
_DEEPEST_FORK = 40
_leaves_at_once = re.compile(
    rb"\{?\s*+(?:(?!if\b|for\b)[^\n]*+\n\s*+)??(?:return|raise|throw|continue|break|bail!)(?!\w)"
).match
_passes_error_on = re.compile(rb"\w*[eE]rr\w* != nil").fullmatch
_picks_value = re.compile(rb"[^{};]*+\{[^{};]*+\}\s*+else\s*+\{[^{};]*+\}").fullmatch
_LOGICAL = re.compile(rb"\b(?:and|or)\b|&&|\|\|")
_MARKUP = rb"\(?\s*<[\w>]"
_is_markup = re.compile(_MARKUP).match
_is_plain = re.compile(rb"""(?s)[\w.$-]+|"[^"]*"|'[^']*'|`[^`?]*`|%b.*""" % _MARKUP).fullmatch
_is_default_or_markup = re.compile(
    rb"""(?s)\d+|\[\]|\{\}|null|undefined|None|"[^"]*"|'[^']*'|%b.*""" % _MARKUP
).fullmatch
_FEWEST_CASES = 3
_LONGEST_TEST = 200


def decision(walk: Walk, node: Node) -> None:
    scope = walk.scope
    if scope is walk.module:
        scope.start = min(scope.start, node.start_byte) if scope.branches else node.start_byte
    scope.cyclomatic += 1
    scope.branches += 1
    scope.cognitive += 1 + walk.penalty
    scope.easy_effort += walk.switches


def conditional(walk: Walk, node: Node) -> None:
    """An `if` with all its `else if`s, which the grammar nests and the reader does not."""
    decision(walk, node)
    if node.type == "if_expression" and _picks_value(walk.source, node.start_byte, node.end_byte):
        walk.scope.easy_effort += 1  # it is Rust's `a ? b : c`, where the `else` costs nothing
    conditions, inside = [], []
    link: Node | None = node
    while link is not None:
        conditions.append(part(link, "condition"))
        inside += link.named_children
        clause, link = link.child_by_field_name("alternative"), None
        if clause is not None:
            inside[-1:] = clause.named_children if clause.type == "else_clause" else [clause]
            link = inside.pop() if inside[-1].type == node.type else None
            alternative(walk, clause, tests=link is not None)
    walk.todo += conditions
    if node.child_by_field_name("alternative") is None:
        note_guard(walk, conditions[0], part(node, "consequence"))
    tested = set(conditions)
    walk.nest([child for child in inside if child not in tested])
    note_if_chain(walk, conditions)


def note_guard(walk: Walk, condition: Node, body: Node) -> None:
    """An `if` without an `else` that leaves at once is read and forgotten."""
    source, scope = walk.source, walk.scope
    if not _leaves_at_once(source, body.start_byte, body.end_byte):
        return
    scope.guards += 1
    scope.easy_effort += walk.penalty - walk.switches
    if walk.penalty == walk.switches or _passes_error_on(source, condition.start_byte, condition.end_byte):
        operators = len(_LOGICAL.findall(source, condition.start_byte, condition.end_byte))
        scope.easy_paths += 1 + operators
        scope.easy_effort += 1 + bool(operators)


def alternative(walk: Walk, clause: Node, *, tests: bool) -> None:
    """An `elif` or an `else`: the reader is already inside the construct, so nesting is not charged."""
    scope = walk.scope
    scope.cyclomatic += tests
    scope.branches += 1
    scope.cognitive += 1
    walk.mark((clause,))


def loop(walk: Walk, node: Node) -> None:
    decision(walk, node)
    walk.nest(node.named_children)


def guarded(walk: Walk, node: Node) -> None:
    """`try` and `with` indent, but decide nothing."""
    if node.type == "try_statement":
        walk.attempts.append((node.start_byte, node.end_byte))
    walk.nest(node.named_children, penalty=0)


def catch(walk: Walk, node: Node) -> None:
    decision(walk, node)
    walk.mark((node,))
    walk.nest(node.named_children, depth=0)


def ternary(walk: Walk, node: Node) -> None:
    walk.scope.cyclomatic += 1
    walk.scope.cognitive += 1 + walk.penalty
    children = node.named_children
    walk.nest(children, depth=0)
    if _is_easy_choice(walk, node, children):
        walk.scope.easy_paths += 1
        walk.scope.easy_effort += 1 + walk.penalty
    else:
        walk.scope.easy_effort += walk.switches


def _is_easy_choice(walk: Walk, node: Node, children: list[Node]) -> bool:
    """It picks one of two pieces of markup, or plain values by a condition that has done so before."""
    condition = node.child_by_field_name("condition") or children[1]
    values = [child for child in children if child != condition and not child.is_extra]
    if not all(_is_plain(walk.source, one.start_byte, one.end_byte) for one in values):
        return False
    key = id(walk.scope), walk.source[condition.start_byte : condition.end_byte].lstrip(b"!")
    is_repeat = key in walk.choices
    walk.choices.add(key)
    return is_repeat or any(_is_markup(walk.source, one.start_byte) for one in values)


def binary(walk: Walk, node: Node) -> None:
    # `??` gives a default, and is no more a decision than a parameter's default is.
    if (operator := part(node, "operator").type) in ("&&", "||"):
        logical(walk, node, operator)
    else:
        walk.todo += node.named_children


def logical(walk: Walk, node: Node, operator: str) -> None:
    """Each operator is a path, but a run of the same one is read as one thought."""
    children = node.named_children
    before = children[0].child_by_field_name("operator")
    walk.scope.cyclomatic += 1
    opens_run = before is None or before.type != operator
    walk.scope.cognitive += opens_run
    if _is_default_or_markup(walk.source, children[-1].start_byte, children[-1].end_byte):
        walk.scope.easy_paths += 1
        walk.scope.easy_effort += opens_run
    walk.todo += children


def switch(walk: Walk, node: Node, subject: str, labels: list[str]) -> None:
    """Note a `match` or `switch`; `labels` leaves out the default case."""
    scope = walk.scope
    scope.cyclomatic += len(labels)
    scope.branches += len(labels)
    scope.cases += len(labels)
    scope.cognitive += 1 + walk.penalty
    scope.easy_paths += max(0, len(labels) - 1)
    scope.easy_effort += walk.switches
    if len(labels) >= _FEWEST_CASES:
        scope.switches.append(Switch(walk.line(node.start_byte), subject, labels))


def note_if_chain(walk: Walk, conditions: list[Node]) -> None:
    if len(conditions) < _FEWEST_CASES:
        return
    labels = defaultdict(list)
    for condition in conditions:
        if test := _TEST.fullmatch(walk.text(condition)[:_LONGEST_TEST]):
            labels[test["object"] or test["subject"]].append(test["type"] or test["label"])
    for subject, cases in labels.items():
        if len(cases) >= _FEWEST_CASES:
            walk.scope.switches.append(
                Switch(walk.line(conditions[0].start_byte), subject, cases, is_chain=True)
            )


def sequence(walk: Walk, statements: list[Node], harmless: Collection[str]) -> None:
    """Visit a block's statements. Those of a `harmless` kind may follow a return."""
    walk.mark(statements)
    walk.todo += statements
    for index, statement in enumerate(statements[:-1]):
        if (kind := statement.type) in _EXITS or (kind in _FORKS and _always_leaves(statement)):
            _note_unreachable(walk, statements[index + 1 :], harmless)
            break


def _note_unreachable(walk: Walk, following: list[Node], harmless: Collection[str]) -> None:
    after = [node for node in following if not node.is_extra and node.type not in harmless]
    # A `yield` that is never reached still makes a generator, and a last `raise` is a safeguard.
    if after and not walk.source.startswith((b"yield", b"assert", b"raise Assert"), after[0].start_byte):
        walk.scope.unreachable.append(walk.line(after[0].start_byte))


def _always_leaves(node: Node, depth: int = 0) -> bool:
    """Whether no way through the statement leads to the next one."""
    kind = node.type
    if kind in _EXITS or depth > _DEEPEST_FORK:
        return kind in _EXITS
    if kind == "if_statement":
        others = node.children_by_field_name("alternative")
        ways = [part(node, "consequence"), *others] if others and others[-1].type != "elif_clause" else []
    elif kind == "try_statement":
        ways = [child for child in code_children(node) if child.type not in ("finally_clause", "else_clause")]
    else:
        ways = code_children(node)[-1:] if kind.endswith(("block", "_clause", "statement_list")) else []
    return bool(ways) and all(_always_leaves(way, depth + 1) for way in reversed(ways))
