"""What a partial result is for one tool, learned from its baseline.

A call can have flaws. Those that are rare in the baseline together make a result partial. One that is
common is the tool's right, and only its own rate is watched.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from wakeline.core.wording import first_few
from wakeline.production.model.payloads import FIELD_SEPARATOR, PATH_SEPARATOR, UNWRAPPED, Call

# Flaws are bits. Those from _FIRST_FIELD on say that a usual field is unfilled.
FLAGGED, EMPTY, SHRUNK, SMALL, FROZEN = (1 << bit for bit in range(5))
_FIRST_FIELD = 5
_NAMES = {
    FLAGGED: "flagged as partial",
    EMPTY: "empty",
    SHRUNK: "shrunken",
    SMALL: "under half the usual size",
    FROZEN: "the same as a recent one",
}
_RECENT_RESULTS = 16
_USUAL_FIELD = 0.3
_FIELDS_NAMED = 3
_RARE = 0.08
_NORMAL = 0.9
_DOMINANT = 0.6
_RUNS_PER_RESULT = 1.5
_MOST_COMMON_FLAWS = 6


class Profile(Struct):
    """A tool's usual fields and sizes, and which of its flaws are rare."""

    fields: tuple[str, ...] = ()
    shrunk_below: float = 0.0  # bytes
    small_below: float = 0.0
    # The shares of answers that are common, such as `no results`. One is frozen only when nothing else comes.
    stock: dict[int, float] = {}
    partial: int = FLAGGED
    common: list[int] = []
    unwrapped: bool = False  # whether its results came out of a library's envelope
    steady: bool = False  # it gives everyone the same result until that changes, as a rota or a rate does

    def flaws(self, call: Call) -> int:
        """All but FROZEN, which takes earlier calls to tell."""
        flaws = FLAGGED if call.status == "partial" else 0
        if not call.size:
            return flaws | EMPTY
        if call.size < self.shrunk_below:
            flaws |= SHRUNK
        if call.size < self.small_below:
            flaws |= SMALL
        return flaws | _unfilled(self.fields, call.filled)

    def is_partial(self, call: Call) -> bool:
        return bool(self.flaws(call) & (self.partial | FLAGGED))

    def describe(self, flaws: int) -> str:
        words = [name for flaw, name in _NAMES.items() if flaws & flaw]
        fields = [path for bit, path in enumerate(self.fields, _FIRST_FIELD) if flaws >> bit & 1]
        if fields:
            names = (path.replace(PATH_SEPARATOR, ".") for path in fields)
            words.append(f"without {first_few(names, _FIELDS_NAMED)}")
        return " or ".join(words)


class Echoes(Struct, array_like=True):
    """A tool's latest results, to tell a frozen one."""

    digests: list[int] = []
    requests: list[int | None] = []

    def flaws(self, profile: Profile, calls: Sequence[Call], request: int | None) -> list[int]:
        """The flaws of one trace's calls. The same result for the same arguments or request is not frozen."""
        digests, found = self.digests, []
        request = calls[-1].arguments or request
        for call in calls:
            flaws = profile.flaws(call)
            if call.size and call.digest in digests and self._is_frozen(profile, call.digest, request):
                flaws |= FROZEN
            found.append(flaws)
        digests.append(calls[-1].digest)
        self.requests.append(request)
        if len(digests) > _RECENT_RESULTS:
            del digests[0], self.requests[0]
        return found

    def _is_frozen(self, profile: Profile, digest: int, request: int | None) -> bool:
        if profile.steady or (request is not None and self.requests[self.digests.index(digest)] == request):
            return False
        share = profile.stock.get(digest)
        return share is None or (share < _DOMINANT and self.digests.count(digest) == _RECENT_RESULTS)


def learn_shape(calls: Sequence[Call]) -> Profile:
    """The usual fields and sizes. No flaw is sorted yet."""
    full = [call for call in calls if call.size]
    if not full:
        return Profile()
    counts: dict[str, int] = defaultdict(int)
    for call in full:
        for path in call.filled.split(FIELD_SEPARATOR):
            counts[path] += 1
    fields = sorted(path for path, count in counts.items() if path and count >= _USUAL_FIELD * len(full))
    sizes = sorted(call.size for call in full)
    # Rare flaws are in the sample too, so the smallest sizes do not count as usual.
    repeats = Counter(call.digest for call in full)
    return Profile(
        unwrapped=any(call.marks & UNWRAPPED for call in full),
        steady=_is_steady([call.digest for call in full]),
        fields=tuple(fields),
        shrunk_below=0.75 * sizes[int(_RARE * len(sizes))],
        small_below=0.5 * sizes[len(sizes) // 2],
        stock={digest: n / len(calls) for digest, n in repeats.items() if n > max(3, _RARE * len(calls))},
    )


def _is_steady(digests: list[int]) -> bool:
    """Results come in long runs, and seldom come back, as the answers of a check would."""
    runs = 1 + sum(first != second for first, second in pairwise(digests))
    return runs <= (1 - _NORMAL) * len(digests) and runs <= _RUNS_PER_RESULT * len(set(digests))


def sort_flaws(profile: Profile, flaws: Sequence[int]) -> None:
    """Divide the flaws into rare and common by those of the baseline's calls."""
    having = {
        1 << bit: frozenset(position for position, found in enumerate(flaws) if found >> bit & 1)
        for bit in range(_FIRST_FIELD + len(profile.fields))
    }
    partial: frozenset[int] = frozenset()
    common: dict[frozenset[int], int] = {}  # flaws that always come together are one
    profile.partial = 0
    for flaw, calls in sorted(having.items(), key=lambda item: len(item[1])):
        if len(partial | calls) <= _RARE * len(flaws):
            partial |= calls
            profile.partial |= flaw
        elif len(calls) < _NORMAL * len(flaws):
            common[calls] = common.get(calls, 0) | flaw
    profile.common = _tested(list(common.values()))


def _tested(masks: list[int]) -> list[int]:
    # The first bits are the most telling, so they keep a test of their own when there are too many.
    ranked = sorted(masks, key=lambda mask: mask & -mask)
    own, rest = ranked[: _MOST_COMMON_FLAWS - 1], sum(ranked[_MOST_COMMON_FLAWS - 1 :])
    # An empty result has the flaws of size and fields too, or they would rise whenever empty results fell.
    empty = sum(masks) & EMPTY
    return [mask if mask in (FLAGGED, FROZEN) else mask | empty for mask in (*own, rest) if mask]


@lru_cache(maxsize=4096)
def _unfilled(fields: tuple[str, ...], filled: str) -> int:
    """A field counts only where its parent is filled: an empty list is one flaw, and not one per column."""
    present = {"", *filled.split(FIELD_SEPARATOR)}
    return sum(
        1 << bit
        for bit, path in enumerate(fields, _FIRST_FIELD)
        if path not in present and path.rpartition(PATH_SEPARATOR)[0] in present
    )
