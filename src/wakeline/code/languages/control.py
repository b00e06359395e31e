"""Handlers for control flow, which is measured alike in every language.

Cyclomatic complexity follows McCabe, cognitive complexity follows Campbell.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from operator import attrgetter

from tree_sitter import Node

from wakeline.code.facts import Switch
from wakeline.code.languages.walk import Walk

_TYPE = attrgetter("type")
_EXITS = frozenset(
    ["return_statement", "raise_statement", "throw_statement", "break_statement", "continue_statement"]
)
_TEST = re.compile(
    r"\(?(?:isinstance\((?P<object>[\w.]+), *(?P<type>.+)\)"
    r"|(?P<subject>(?:typeof )?[\w.$\[\]\"']+|type\(\w+\)) *"
    r"(?:===?|is |in |instanceof ) *(?P<label>[^&|]+?))\)?"
)
_FEWEST_CASES = 3
_LONGEST_TEST = 200


def decision(walk: Walk) -> None:
    scope = walk.scope
    scope.cyclomatic += 1
    scope.branches += 1
    scope.cognitive += 1 + walk.penalty


def alternative(walk: Walk, clause: Node, *, tests: bool) -> None:
    """An `elif` or an `else`: the reader is already inside the construct, so nesting is not charged."""
    scope = walk.scope
    scope.cyclomatic += tests
    scope.branches += 1
    scope.cognitive += 1
    walk.mark((clause,))


def loop(walk: Walk, node: Node) -> None:
    decision(walk)
    walk.nest(node.named_children)


def guarded(walk: Walk, node: Node) -> None:
    """`try` and `with` indent, but decide nothing."""
    if node.type == "try_statement":
        walk.attempts.append((node.start_byte, node.end_byte))
    walk.nest(node.named_children, penalty=0)


def catch(walk: Walk, node: Node) -> None:
    decision(walk)
    walk.mark((node,))
    walk.nest(node.named_children, depth=0)


def ternary(walk: Walk, node: Node) -> None:
    walk.scope.cyclomatic += 1
    walk.scope.cognitive += 1 + walk.penalty
    walk.nest(node.named_children, depth=0)


def logical(walk: Walk, node: Node, operator: str) -> None:
    """Each operator is a path, but a run of the same one is read as one thought."""
    children = node.named_children
    before = children[0].child_by_field_name("operator")
    walk.scope.cyclomatic += 1
    walk.scope.cognitive += before is None or before.type != operator
    walk.todo += children


def switch(walk: Walk, node: Node, subject: str, labels: list[str]) -> None:
    """Note a `match` or `switch`; `labels` leaves out the default case."""
    scope = walk.scope
    scope.cyclomatic += len(labels)
    scope.branches += len(labels)
    scope.cognitive += 1 + walk.penalty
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
    if len(statements) > 1 and not _EXITS.isdisjoint(map(_TYPE, statements[:-1])):
        last = next(index for index, node in enumerate(statements) if node.type in _EXITS)
        after = [node for node in statements[last + 1 :] if not node.is_extra and node.type not in harmless]
        # A `yield` that is never reached still makes a generator.
        if after and not walk.source.startswith(b"yield", after[0].start_byte):
            walk.scope.unreachable.append(walk.line(after[0].start_byte))
