"""Keeping a run's text within a budget, so that memory does not grow with the size of the log."""

from functools import lru_cache
from typing import Any

from xxhash import xxh3_64_intdigest

# (characters kept so far, longest text, longest argument). Ordinary runs never leave the first tier.
_Tier = tuple[float, int, int]
_WHOLE: tuple[_Tier, ...] = ((float("inf"), 2**62, 2**62),)
_TIERS: tuple[_Tier, ...] = ((12_000_000, 16_000, 64_000), (24_000_000, 600, 2_000), (float("inf"), 80, 300))
_DEEPEST_ARGUMENT = 32


def digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace"))


@lru_cache(maxsize=1024)
def shared(text: str) -> str:
    """One object for text that recurs, as folders and commands do. `sys.intern` may never free it."""
    return text


class Clipper:
    """Shortens the texts of one run, the more the longer that run gets."""

    def __init__(self, *, whole_text: bool) -> None:
        self._tiers = iter(_WHOLE if whole_text else _TIERS)
        self._budget, self._longest_text, self._longest_argument = next(self._tiers)
        self._first_budget = self._budget
        self._kept = 0

    def text(self, text: str) -> str:
        """The text, or its head and tail."""
        size = len(text)
        if size <= self._longest_text and self._kept + size < self._budget:
            self._kept += size
            return text
        return self._keep(text, self._longest_text)

    def arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        size = 0
        for value in arguments.values():
            if type(value) is str:
                size += len(value)
            elif type(value) is dict or type(value) is list:
                size += self._longest_argument
        if size < self._longest_argument and self._kept + size < self._first_budget:
            self._kept += size  # the common case, flat and short, needs no copy
            return arguments
        return {key: self._argument(value, 1) for key, value in arguments.items()}

    def _argument(self, value: Any, depth: int) -> Any:
        if type(value) is str:
            return shared(self._keep(value, self._longest_argument))
        if depth > _DEEPEST_ARGUMENT:
            return "[nested too deeply]"
        if type(value) is dict:
            return {key: self._argument(item, depth + 1) for key, item in value.items()}
        if type(value) is list:
            return [self._argument(item, depth + 1) for item in value]
        return value

    def _keep(self, text: str, longest: int) -> str:
        if len(text) > longest:
            # The digest keeps apart two texts that differ only in the part that goes.
            half = longest // 2
            text = f"{text[:half]}\n[... {digest(text) % 10**9} ...]\n{text[-half:]}"
        self._kept += len(text)
        if self._kept > self._budget:
            self._budget, self._longest_text, self._longest_argument = next(self._tiers)
        return text
