"""One iterative pass over a syntax tree, which a table of handlers steers."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, repeat
from operator import add, attrgetter
from typing import Literal

from tree_sitter import Language, Node, Parser

from wakeline.code.facts import Binding, Chain, Form, Import, ImportKind, Parameter, Switch

Handler = Callable[["Walk", Node], None]
DECLARATION = 0
_DEEPEST = 255
_START = attrgetter("start_byte")


class Unreadable(Exception):
    """The source is not valid in its language."""


class Draft:
    """What is noted about a module, class or function while its syntax tree is walked."""

    # Defaults live on the class, so that a new draft sets only what differs.
    binding: Binding = "declared"
    form: Form = "plain"
    private = abstract = False
    # Byte offsets: of the first decorator, the name's line, the body and the end.
    first = start = body = end = 0
    cyclomatic = 1
    cognitive = nesting = tangle = branches = cases = guards = easy_paths = easy_effort = 0
    nested_lines = nested_statements = 0
    # Of a method that stands outside its type: that type, and what the method calls its object.
    owner = receiver = ""

    def __init__(
        self, kind: Literal["module", "class", "function"], name: str, outer: "Draft | None"
    ) -> None:
        self.kind = kind
        self.outer = outer
        self.name: str = f"{outer.name}.{name}" if outer and outer.name else name
        # The function that this definition is nested in.
        self.parent: Draft | None = outer and outer.function
        self.reads: list[bytes] = []
        self.calls: list[bytes] = []
        self.writes: list[bytes] = []
        self.strings: list[bytes] = []
        self.types: dict[str, str] = {}
        self.decorators: list[str] = []
        self.parameters: list[Parameter] = []
        self.bases: list[str] = []
        self.interfaces: list[str] = []
        self.fields: list[str] = []
        self.switches: list[Switch] = []
        self.chains: list[Chain] = []
        self.unreachable: list[int] = []

    @property
    def function(self) -> "Draft | None":
        """The nearest function at or around this draft."""
        return self if self.kind == "function" else self.parent

    @property
    def is_callback(self) -> bool:
        return self.binding == "anonymous" and self.kind == "function" and self.parent is not None

    def share_uses(self, other: "Draft") -> None:
        self.reads, self.calls, self.writes = other.reads, other.calls, other.writes
        self.strings, self.types = other.strings, other.types


def skip(walk: "Walk", node: Node) -> None:
    """The handler for a node with nothing of interest below it."""


class Grammar:
    """A parser, and the handler for each kind of node. A node without one just has its children visited."""

    def __init__(self, pointer: object, handlers: Mapping[str, Handler]) -> None:
        language = Language(pointer)
        self.parser = Parser(language)
        kinds = range(language.node_kind_count)
        self.handlers = [handlers.get(language.node_kind_for_id(kind) or "") for kind in kinds]
        # Error nodes have the highest id there is.
        self.handlers += repeat(None, 2**16 - len(kinds))
        self.identifier = language.id_for_node_kind("identifier", True)


class Walk:
    """Nodes that share a context (scope, depth) are visited as one flat batch, in no particular order."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.lines = source.split(b"\n")
        self.line_starts = [0, *accumulate(map(add, map(len, self.lines), repeat(1)))]
        self.module = self.scope = Draft("module", "", None)
        self.depth = 0  # of blocks within the function
        self.penalty = 0  # the nesting that cognitive complexity charges for
        self.switches = 0  # those of its levels that only pick a case, which a reader then forgets
        self.import_kind: ImportKind = "load"  # what an `if` around this code makes of its imports
        self.todo: list[Node] = []
        self._batches: list[tuple[list[Node], Draft, int, int, int, ImportKind]] = []
        self.definitions: list[Draft] = []
        self.imports: list[Import] = []
        self.exports: dict[str, str] | None = None
        self.runs_as_script = False
        self.package = ""
        self.values: list[tuple[str, Node, bool]] = []  # the name, the declaration, and whether it is a type
        self.inline_paths: set[bytes] = set()  # those that have been noted as imports
        self.loads: list[str] = []
        self.choices: set[tuple[int, bytes]] = set()  # the conditions that have chosen a value, by scope
        self.attempts: list[tuple[int, int]] = []  # the span of each `try`
        self.comments: list[tuple[int, int]] = []
        self.docstrings: list[tuple[int, int]] = []
        # What a function or class without a name of its own is called, by the id of its node.
        self.labels: dict[int, tuple[str, Binding]] = {}
        self.exported: dict[int, Node] = {}  # the id of a declaration -> the `export` around it
        self.measured_chains: set[int] = set()
        # Where each statement starts -> 1 + its depth, or DECLARATION if it can be no part of a clone.
        self.marks: dict[int, int] = {}
        # Spans that the normalised text spells differently.
        self.edits: list[tuple[int, int, bytes]] = []

    def run(self, root: Node, grammar: Grammar) -> None:
        handlers, identifier, source = grammar.handlers, grammar.identifier, self.source
        self.enter(self.module, [root])
        while self._batches:
            todo, self.scope, self.depth, self.penalty, self.switches, self.import_kind = self._batches.pop()
            self.todo, read = todo, self.scope.reads.append
            for node in todo:  # it grows as we go
                kind = node.kind_id
                if kind == identifier:
                    read(source[node.start_byte : node.end_byte])
                elif handler := handlers[kind]:
                    handler(self, node)
                else:
                    todo += node.named_children

    def enter(self, scope: Draft, nodes: list[Node]) -> None:
        self._batches.append((nodes, scope, 0, 0, 0, self.import_kind))

    def nest(
        self, nodes: list[Node], depth: int = 1, penalty: int = 1, imports: ImportKind | None = None
    ) -> None:
        """Visit `nodes` further in."""
        scope, penalty = self.scope, self.penalty + penalty
        if depth and penalty - self.switches > scope.tangle:
            scope.tangle = penalty - self.switches
        if (depth := self.depth + depth) > scope.nesting:
            scope.nesting = depth
        self._batches.append((nodes, scope, depth, penalty, self.switches, imports or self.import_kind))

    def nest_cases(self, nodes: list[Node], depth: int = 1) -> None:
        """Visit the cases of a `switch`."""
        self.switches += 1
        self.nest(nodes, depth)
        self.switches -= 1

    def define(self, draft: Draft, node: Node, body: Node) -> None:
        """Note a function or class, and visit its body."""
        draft.first = draft.start = node.start_byte
        draft.body, draft.end = body.start_byte, node.end_byte
        if draft.is_callback:
            draft.share_uses(self.scope)
        elif self.scope.function is None:
            self.marks.setdefault(draft.end, DECLARATION)
        self.definitions.append(draft)
        self.enter(draft, [body])

    def mark(self, statements: Iterable[Node]) -> None:
        is_logic = self.scope.kind == "function" or (self.depth and self.scope.kind == "module")
        code = min(self.depth + 1, _DEEPEST) if is_logic else DECLARATION
        self.marks.update(zip(map(_START, statements), repeat(code)))

    @property
    def statement_starts(self) -> set[int]:
        """A block's comments were marked along with its statements."""
        return self.marks.keys() - {start for start, _ in self.comments}

    def erase(self, node: Node) -> None:
        self.edits.append((node.start_byte, node.end_byte, b" "))

    def add_import(
        self, node: Node, module: str, names: list[tuple[str, str]], *, lazy: bool = False
    ) -> Import:
        is_deferred = self.import_kind == "load" and (lazy or self.scope.function)
        found = Import(
            module, self.line(node.start_byte), "deferred" if is_deferred else self.import_kind, names
        )
        found.is_optional = any(start <= node.start_byte < end for start, end in self.attempts)
        self.imports.append(found)
        return found

    def export(self, name: str, local: str) -> None:
        if self.exports is None:
            self.exports = {}
        self.exports[name] = local

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode() if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def reject(self, node: Node, why: str) -> Unreadable:
        return Unreadable(f"syntax error at line {self.line(node.start_byte)}: {why}")


def part(node: Node, name: str) -> Node:
    """A field that the grammar guarantees."""
    child = node.child_by_field_name(name)
    if child is None:
        raise Unreadable(f"syntax error at line {node.start_point[0] + 1}")
    return child


def code_children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def first_error(root: Node, tolerated: frozenset[str] = frozenset()) -> int | None:
    """The line of the first syntax error that is not within a node of a `tolerated` kind."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or not faulty:
            return node.start_point[0] + 1
        pending += (child for child in reversed(faulty) if child.type not in tolerated)
    return None
