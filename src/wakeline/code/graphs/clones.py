"""Copies: runs of statements with the same shapes, whose names match or were renamed consistently."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import chain, compress, count, starmap
from operator import attrgetter, eq, ne

from msgspec import Struct

from wakeline.code.facts import BRANCHING, NAME, NO_SEED
from wakeline.code.module import Module

# Statements skipped on either side where a copy was edited.
_GAPS = ((1, 1), (1, 0), (0, 1), (2, 0), (0, 2), (2, 2), (2, 1), (1, 2))
_ONCE = 1
_STRETCH = 100
_SIZE = attrgetter("code_lines")
_PARTNERS = 3
_LONGEST_RETRY = 40
# A part of a function must be longer than a whole one to be worth a function of its own.
_FEWEST_TOKENS = {True: 35, False: 65}
# Each value, member or statement that differs would be a parameter of the shared function, and must be
# paid for by common code. By whether the copy is a whole function.
_TOKENS_PER_DIFFERENCE = {True: 18, False: 22}
_FEWEST_RENAMED_TOKENS = 45
_FEWEST_SHAPES = 4
_MOST_SLIGHT_STATEMENTS = 8
_EXITS = (b"return", b"throw", b"raise", b"continue")
_LONG_EXPRESSION = 100
_TOKENS_PER_OPERATION = 25
_MOSTLY = 0.75
_NEARLY_ALL = 0.9
_LEAST_SHARED_VOCABULARY = 0.6
Pairs = set[tuple[bytes, bytes]]


@lru_cache(maxsize=8)  # the copies of one group, and the groups of one file, come in turn
def _split(statements: bytes) -> list[bytes]:
    return statements.split(b"\n")


class _Text:
    def __init__(self, module: Module) -> None:
        self.module = module

    @cached_property
    def shapes(self) -> list[bytes]:
        return self.module.facts.statements.shapes.split(b"\n")

    @cached_property
    def statements(self) -> list[bytes]:
        return self.module.facts.statements.text.split(b"\n")

    def is_whole(self, first: int, last: int) -> bool:
        """Whether the statements are all of a function's body."""
        return not any([*self.shapes[first - 1 : first], *self.shapes[last + 1 : last + 2]])

    def awaits(self, index: int) -> bool:
        """Whether it is in an `async def`, which cannot share its code with a blocking twin."""
        function = self.module.enclosing(self.module.facts.statements.lines[index])
        return function is not None and function.is_coroutine

    def region(self, first: int, last: int, is_slight: bool) -> "Region":
        facts = self.module.facts
        lines, mask = facts.statements.lines, facts.code_mask
        start = lines[first]
        limit = lines[last + 1] - 1 if last + 1 < len(lines) else len(mask)
        end = max(lines[last], mask.rfind(1, 0, limit) + 1)
        if function := self.module.enclosing(lines[last]):
            end = min(end, function.end_line)
        return Region(self.module, start, end, mask.count(1, start - 1, end), is_slight)


class Region(Struct, frozen=True):
    """The lines of one copy."""

    module: Module
    line: int
    end_line: int
    code_lines: int
    is_slight: bool = False  # it is short, or mostly guard clauses, and differs from its partner

    @property
    def statements(self) -> list[tuple[bytes, int]]:
        """Each with the code lines that it has."""
        facts = self.module.facts
        lines = facts.statements.lines
        first, last = bisect_left(lines, self.line), bisect_right(lines, self.end_line)
        ends = [*lines[first + 1 : last], self.end_line + 1]
        texts = _split(facts.statements.text)[first:last]
        sizes = (facts.code_mask.count(1, a - 1, b - 1) for a, b in zip(lines[first:last], ends, strict=True))
        return list(zip(texts, sizes, strict=True))

    def overlaps(self, other: "Region") -> bool:
        """Whether most of the smaller one lies in the other."""
        shared = min(self.end_line, other.end_line) - max(self.line, other.line) + 1
        return 2 * shared > min(self.end_line - self.line, other.end_line - other.line) + 1


Place = tuple[_Text, int]


def find_clones(modules: list[Module], most_lines: int) -> list[list[Region]]:
    """Groups of copies that are longer than `most_lines`, each in the order of paths and lines."""
    times = Counter(chain.from_iterable(module.facts.statements.seeds for module in modules))
    repeated = set(compress(times, map(_ONCE.__lt__, times.values()))) - {NO_SEED}
    earlier: dict[int, list[Place]] = defaultdict(list)
    pairs = []
    for module in modules:
        seeds = module.facts.statements.seeds
        starts = compress(count(), map(repeated.__contains__, seeds))
        pairs += _pairs(_Text(module), ((start, earlier[seeds[start]]) for start in starts), most_lines)
    return _grouped(pairs)


def _pairs(
    text: _Text, starts: Iterable[tuple[int, list[Place]]], most_lines: int
) -> list[tuple[Region, Region]]:
    """For each stretch of the text, its longest copy among the earlier places that start alike."""
    pairs, done = [], -1
    for start, alike in starts:
        if start > done and alike:
            pair, done = _best_copy(text, start, alike, most_lines)
            pairs += [pair] if pair else []
        # The first place and the latest few keep a thousand copies linear; their groups join up anyway.
        alike.append((text, start))
        del alike[1:-_PARTNERS]
    return pairs


def _best_copy(
    text: _Text, start: int, alike: list[Place], most_lines: int
) -> tuple[tuple[Region, Region] | None, int]:
    """The copy, if there is one, and the last statement that needs no further look."""
    matches = [(other, _align(other, first, text, start)) for other, first in alike]
    matches.sort(key=lambda match: -len(match[1]))
    for other, aligned in matches:
        if pair := _confirm(other, text, aligned, most_lines):
            return pair, aligned[-1][1]
    # A failed match is tried again from its later statements, unless that would take too long.
    longest = matches[0][1]
    return None, longest[-1][1] if len(longest) > _LONGEST_RETRY else start


def _align(one: _Text, first: int, two: _Text, second: int) -> list[tuple[int, int]]:
    """Pairs of statements with the same shape, as far as they go on."""
    left, right = one.shapes, two.shapes
    end = second if one is two else len(left)
    aligned = []
    while first < end and second < len(right) and left[first] and right[second]:
        if left[first] == right[second]:
            aligned.append((first, second))
            gap: tuple[int, int] | None = (1, 1)
        else:
            gap = next((gap for gap in _GAPS if _resumes(left, first, right, second, gap)), None)
        if gap is None:
            break
        first, second = first + gap[0], second + gap[1]
    return aligned


def _resumes(left: list[bytes], first: int, right: list[bytes], second: int, gap: tuple[int, int]) -> bool:
    one, two = left[first : first + gap[0] + 2], right[second : second + gap[1] + 2]
    return len(one) == gap[0] + 2 and one[gap[0] :] == two[gap[1] :] and all(one) and all(two)


def _confirm(
    one: _Text, two: _Text, aligned: list[tuple[int, int]], most_lines: int
) -> tuple[Region, Region] | None:
    (left, right), (left_end, right_end) = aligned[0], aligned[-1]
    is_whole = one.is_whole(left, left_end) and two.is_whole(right, right_end)
    statements = [(one.statements[first], two.statements[second]) for first, second in aligned]
    edits = left_end - left + right_end - right + 2 - 2 * len(aligned)
    shapes = [one.shapes[index] for index, _ in aligned]
    if not is_copy(shapes, statements, edits, is_whole=is_whole):
        return None
    is_slight = _is_slight(shapes, statements, edits)
    pair = one.region(left, left_end, is_slight), two.region(right, right_end, is_slight)
    if one.awaits(left) != two.awaits(right):
        return None
    return pair if min(region.code_lines for region in pair) > most_lines else None


def _is_slight(shapes: list[bytes], statements: list[tuple[bytes, bytes]], edits: int) -> bool:
    """An exit and the `if` before it are boilerplate. A mere renaming is no difference."""
    exits = sum(one.startswith(_EXITS) for one, _ in statements)
    is_short = len(statements) - 2 * exits <= _MOST_SLIGHT_STATEMENTS
    has_logic = _branches(b"".join(shapes)) > exits + 1
    return is_short and not has_logic and bool(_differences(*_pairs_of_names(shapes, statements), edits))


def _branches(tokens: bytes) -> int:
    return len(tokens) - len(tokens.translate(None, BRANCHING))


def _grouped(pairs: list[tuple[Region, Region]]) -> list[list[Region]]:
    """Pairs that share a place form one group. The longest come first, and a place keeps its first extent."""
    group_of: dict[Region, list[Region]] = {}
    known: dict[tuple[Module, int], list[Region]] = defaultdict(
        list
    )  # by each stretch of lines that it is in

    def group(region: Region) -> list[Region]:
        stretches = range(region.line // _STRETCH, region.end_line // _STRETCH + 1)
        near = [known[region.module, stretch] for stretch in stretches]
        same = max(
            (one for listed in near for one in listed if one.overlaps(region)), key=_SIZE, default=None
        )
        if same is None:
            for listed in near:
                listed.append(region)
            group_of[region] = [region]
        return group_of[same or region]

    for pair in sorted(pairs, key=lambda pair: -pair[0].code_lines):
        small, large = sorted(map(group, pair), key=len)
        if small is not large:
            large += small
            group_of.update(dict.fromkeys(small, large))
    groups = {id(members): members for members in group_of.values() if len(members) > 1}
    return [
        sorted(members, key=lambda region: (region.module.path, region.line)) for members in groups.values()
    ]


def is_copy(
    shapes: list[bytes], statements: list[tuple[bytes, bytes]], edits: int, *, is_whole: bool
) -> bool:
    """Whether two runs, with these `statements` and `shapes` paired and `edits` others, hold one logic."""
    tokens = b"".join(shapes)
    branches = _branches(tokens)
    if len(tokens) < _FEWEST_TOKENS[is_whole] or _is_table(tokens, branches):
        return False
    if is_whole and all(starmap(eq, statements)):
        return True
    names, vocabulary = _pairs_of_names(shapes, statements)
    if len(tokens) < (1 + _differences(names, vocabulary, edits)) * _TOKENS_PER_DIFFERENCE[is_whole]:
        return False
    if len(set(shapes)) < _FEWEST_SHAPES:
        return _is_plain_copy(names, vocabulary, len(tokens), is_whole)
    consistency, shared = _consistency(names), _share_alike(vocabulary)
    # Nobody writes the same branching logic twice by chance, with every name mapped one to one.
    if consistency >= _NEARLY_ALL and branches > 1 and len(tokens) >= _FEWEST_RENAMED_TOKENS:
        return True
    return consistency >= _MOSTLY and shared >= (_LEAST_SHARED_VOCABULARY if branches else _NEARLY_ALL)


def _is_plain_copy(names: Pairs, vocabulary: Pairs, tokens: int, is_whole: bool) -> bool:
    """Statements of one or two shapes look alike anyway, so more must agree."""
    if not is_whole:
        return tokens >= _LONG_EXPRESSION and _share_alike(names) >= _NEARLY_ALL
    return min(_consistency(names), _share_alike(vocabulary | _literals(names))) >= _NEARLY_ALL


def _differences(names: Pairs, vocabulary: Pairs, edits: int) -> float:
    """Where no value differs, other members may be a mere renaming."""
    members, values = (sum(starmap(ne, pairs)) for pairs in (vocabulary, _literals(names)))
    return edits + values + (members if values else members / 2)


def _literals(names: Pairs) -> Pairs:
    return {pair for pair in names if pair[0][:1] in b"'0123456789"}


def _is_table(tokens: bytes, branches: int) -> bool:
    """Values, and hardly anything done with them."""
    operations = tokens.count(b"n(") + branches + sum(map(tokens.count, b"+-*/%<>"))
    return operations * _TOKENS_PER_OPERATION < len(tokens)


def _pairs_of_names(shapes: list[bytes], statements: Iterable[tuple[bytes, bytes]]) -> tuple[Pairs, Pairs]:
    """All the names that stand in the same place, and those of them that are members or are called."""
    members: Pairs = set()
    called: Pairs = set()
    variables: Pairs = set()
    for shape, (one, two) in zip(shapes, statements, strict=True):
        for index, (kind, left, right) in enumerate(zip(shape, one.split(), two.split(), strict=False)):
            if kind != NAME:
                continue
            if shape[index - 1 : index] == b".":
                members.add((left, right))
            else:
                (called if shape[index + 1 : index + 2] == b"(" else variables).add((left, right))
    # A variable that is called may be renamed like any other.
    renamed = {(left, right) for left, right in variables if left != right}
    return members | called | variables, members | (called - renamed)


def _consistency(pairs: Pairs) -> float:
    """1 if each name on one side always stands for the same name on the other."""
    return min(len({one for one, _ in pairs}), len({two for _, two in pairs})) / max(1, len(pairs))


def _share_alike(pairs: Pairs) -> float:
    return sum(one == two for one, two in pairs) / len(pairs) if pairs else 1.0
