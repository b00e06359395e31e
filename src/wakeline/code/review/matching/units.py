"""A module cut into its functions, its classes and the rest, as statements without layout or comments."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

from wakeline.code.facts import Class, Function
from wakeline.code.module import Module

Statement = tuple[bytes, ...]
_WRAPPED_AFTER = frozenset(b"= > : ( [ return yield if elif else while for in with assert del".split())
# What binds to a bracket before it. Any other token starts something new, since commas are gone.
_OPERATORS = frozenset(b". ( [ + - * / % @ & | ^ < > = ! ? and or is not".split())


class Unit:
    """A function or a class. Those of one name, such as overloads, are one unit."""

    def __init__(self, module: Module, name: str) -> None:
        self.module = module
        self.name = name  # empty for the module's top level
        self.short_name = name.rpartition(".")[2]
        self.definitions: list[Function | Class] = []
        self.outer: Unit | None = None
        self.own: list[Statement] = []  # without those of the units nested in it
        self.whole: list[Statement] = []

    @property
    def is_class(self) -> bool:
        return any(isinstance(found, Class) for found in self.definitions)

    @property
    def longest(self) -> Function | Class:
        return max(self.definitions, key=lambda found: found.code_lines)

    @property
    def size(self) -> int:
        """In tokens other than brackets, so that no formatter changes it."""
        return sum(token not in b"(){}" for statement in self.own for token in statement)

    @property
    def text(self) -> list[bytes]:
        """Its statements with all their brackets."""
        statements, found = self.module.facts.statements, self.longest
        first, last = (
            bisect_left(statements.lines, found.line),
            bisect_right(statements.lines, found.end_line),
        )
        return statements.text.split(b"\n")[first:last]

    @cached_property
    def body(self) -> tuple[Statement, ...]:
        """What it would be under any name."""
        name = self.short_name.encode()
        return tuple(
            tuple(b"" if token == name else token for token in one) if name in one else one
            for one in self.whole
        )

    @property
    def outline(self) -> tuple[int | bytes, ...]:
        """What it would be if its variables had other names."""
        numbers: dict[bytes, int] = {}
        tokens = [b"", *(token for statement in self.body for token in statement), b""]
        return tuple(
            numbers.setdefault(token, len(numbers)) if _is_variable(before, token, after) else token
            for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        )

    @property
    def features(self) -> set[object]:
        return {pair for statement in self.body for pair in pairwise((b"\n", *statement))}


def _is_variable(before: bytes, token: bytes, after: bytes) -> bool:
    return (token[:1].isalpha() or token[:1] == b"_") and before != b"." and after != b"("


def units_of(module: Module) -> dict[str, Unit]:
    """By name. The top level comes first."""
    facts = module.facts
    lines = facts.statements.lines
    text = module.language.without_layout(facts.statements.text)
    statements = list(map(_statement, text.split(b"\n"))) if lines else []
    top = Unit(module, "")
    top.whole = statements
    units, owners = {"": top}, [top] * len(lines)
    for found in sorted(_definitions(module), key=lambda found: (found.line, -found.end_line)):
        unit = units.setdefault(found.name, Unit(module, found.name))
        unit.definitions.append(found)
        unit.outer = units.get(found.owner or found.parent)
        first, last = bisect_left(lines, found.line), bisect_right(lines, found.end_line)
        if first and lines[first : first + 1] != [found.line]:
            first -= 1  # the statement that it is written in began on an earlier line
        while first and statements[first - 1][:1] == (b"@",) and found.decorators:
            first -= 1
        unit.whole += statements[first:last]
        owners[first:last] = [unit] * (last - first)
    for owner, statement in zip(owners, statements, strict=True):
        owner.own.append(statement)
    return units


def _definitions(module: Module) -> Iterator[Function | Class]:
    yield from module.facts.classes
    yield from (function for function in module.facts.functions if not function.is_callback)


@lru_cache(maxsize=1 << 15)  # the two versions share most of their statements
def _statement(text: bytes) -> Statement:
    return _unwrapped(text.split()) if b"(" in text else tuple(text.split())


def _unwrapped(tokens: list[bytes]) -> Statement:
    """Without the brackets that formatters put around a whole expression, or around one parameter."""
    opened, idle = [], set()
    for at, token in enumerate(tokens):
        if token == b"(":
            opened.append(at)
        elif token == b")" and opened and _is_idle(tokens, start := opened.pop(), at):
            idle |= {start, at}
    return tuple(token for at, token in enumerate(tokens) if at not in idle) if idle else tuple(tokens)


def _is_idle(tokens: list[bytes], start: int, end: int) -> bool:
    after = tokens[end + 1 : end + 3]
    if after == [b"=", b">"] or (tokens[0] == b"class" and end == start + 1):
        return True
    if end == start + 1:
        return False
    is_whole = not start or tokens[start - 1] in _WRAPPED_AFTER
    return tokens[0] == b"assert" or (is_whole and _OPERATORS.isdisjoint(after[:1]))
