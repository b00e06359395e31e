"""What a model's tokens cost: list prices from `genai-prices`, and the user's own."""

import os
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.util import find_spec
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from wakeline.core.cache import Cache

MILLION = 1_000_000
_DAY = 24 * 3600
_HOUR_LONG_WRITE = 2.0  # times the input rate
_KINDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
# Gateways put a route before the model's name: `openrouter/anthropic/…`, `us.anthropic.…`.
_ROUTE = re.compile(r"^(?:.*/|(?:[a-z]+\.)+(?=[a-z]+-))")
_Rate = Annotated[float, Meta(ge=0, le=MILLION)]


class Rates(Struct, frozen=True, kw_only=True):
    """US dollars for a million tokens."""

    input: Annotated[_Rate, Meta(description="Dollars for a million tokens of uncached input.")]
    output: Annotated[_Rate, Meta(description="Dollars for a million tokens of output.")]
    cache_read: Annotated[_Rate | None, Meta(description="For cached input. Default: as `input`.")] = None
    cache_write: Annotated[_Rate | None, Meta(description="For cache writes. Default: as `input`.")] = None
    cache_write_1h: Annotated[
        _Rate | None, Meta(description="For cache writes that live an hour. Default: twice `input`.")
    ] = None


class CostSettings(Struct, frozen=True, kw_only=True):
    """The `[cost]` table of the settings."""

    prices: Annotated[
        dict[str, Rates], Meta(description="Your own prices, by the model's name as the logs spell it.")
    ] = field(default_factory=dict)
    history: Annotated[
        bool, Meta(description="Keep the numbers of your own runs, so that cost and trends outlive the logs.")
    ] = True


class TokenPrices(Struct, frozen=True, array_like=True):
    """US dollars for one token of each kind, in one request."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    @classmethod
    def of(cls, rates: Rates) -> "TokenPrices":
        defaults = (rates.input, rates.output, rates.input, rates.input, _HOUR_LONG_WRITE * rates.input)
        given = (getattr(rates, kind) for kind in _KINDS)
        return cls(
            *(
                (default if rate is None else rate) / MILLION
                for rate, default in zip(given, defaults, strict=True)
            )
        )


class _Tariff(Struct, frozen=True):
    """Prices by the size of the prompt, and when they hold."""

    tiers: list[tuple[int, TokenPrices]]  # each for prompts of more than so many tokens; the largest first
    since: float = 0
    hours: tuple[int, int] = (0, _DAY)  # seconds of the day, in UTC

    def holds(self, when: float) -> bool:
        start, end = self.hours
        return when >= self.since and (when - start) % _DAY < ((end - start) % _DAY or _DAY)


class PriceList:
    """Looks prices up. The list is slow to load, so each model's entry is kept in the cache."""

    def __init__(self, own: Mapping[str, Rates] | None = None, *, cache: bool = True) -> None:
        self._own = {name.lower(): TokenPrices.of(rates) for name, rates in (own or {}).items()}
        self._cached = cache
        self._tariffs: dict[str, list[_Tariff]] = {}
        self._fast_factors: dict[str, float] = {}

    def prices(
        self, model: str | None, prompt_tokens: int = 0, when: float | None = None
    ) -> TokenPrices | None:
        """For one request at `when`, or else now. None for a model with no known price."""
        if not model:
            return None
        if (tariffs := self._tariffs.get(model)) is None:
            tariffs = self._tariffs[model] = self._look_up(model.lower())
        for tariff in tariffs:
            if tariff is tariffs[-1] or tariff.holds(time.time() if when is None else when):
                for above, prices in tariff.tiers:
                    if prompt_tokens > above:
                        return prices
        return None

    def fast_factor(self, model: str) -> float:
        """What fast mode multiplies each price by. 0 where that is not known."""
        if model not in self._fast_factors:
            stored, key = Cache.open("prices", enabled=self._cached), f"{_release()} fast {model}"
            self._fast_factors[model] = stored.get_or_compute(key, float, lambda: _fast_factor(model))
        return self._fast_factors[model]

    def _look_up(self, model: str) -> list[_Tariff]:
        """The tariff that takes precedence comes first."""
        if own := next((self._own[name] for name in _spellings(model) if name in self._own), None):
            return [_Tariff([(-1, own)])]
        stored = Cache.open("prices", enabled=self._cached)
        return stored.get_or_compute(f"{_release()} {model}", list[_Tariff], lambda: _listed(model))


def _release() -> int:
    package = find_spec("genai_prices")
    return os.stat(package.origin).st_mtime_ns if package and package.origin else 0


def _fast_factor(model: str) -> float:
    from wakeline.core.price_data import listed_fast_factor

    return next(filter(None, map(listed_fast_factor, _spellings(model.lower()))), 0.0)


def _spellings(model: str) -> list[str]:
    bare = _ROUTE.sub("", model)
    return [model, bare, re.sub(r"\[.*\]$|-v\d+:\d+$", "", bare)]


def _listed(model: str) -> list[_Tariff]:
    from wakeline.core.price_data import listed_prices

    entries = next((found for name in _spellings(model) if (found := listed_prices(name)) is not None), [])
    return [
        _tariff(tiers, constraint)
        for constraint, prices in reversed(entries)
        if (tiers := _tiers({kind: getattr(prices, f"{kind}_mtok", None) for kind in _KINDS}))
    ]


def _tariff(tiers: list[tuple[int, TokenPrices]], constraint: Any) -> _Tariff:
    if hasattr(constraint, "start_date"):
        return _Tariff(
            tiers, since=datetime.combine(constraint.start_date, datetime.min.time(), UTC).timestamp()
        )
    if hasattr(constraint, "start_time"):
        start, end = (60 * (60 * at.hour + at.minute) for at in (constraint.start_time, constraint.end_time))
        return _Tariff(tiers, hours=(start, end))
    return _Tariff(tiers)


def _tiers(rates: dict[str, Any]) -> list[tuple[int, TokenPrices]]:
    """Nothing for an entry that prices no tokens. A rate is a number, or a base with tiers."""
    if rates["input"] is None or rates["output"] is None:
        return []

    def rate_above(rate: Any, size: int) -> float:
        passed = {tier.start: tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= size}
        return float(passed[max(passed)] if passed else getattr(rate, "base", rate))

    starts = {-1, *(tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ()))}
    return [
        (
            start,
            TokenPrices.of(
                Rates(**{kind: rate_above(rate, start) for kind, rate in rates.items() if rate is not None})
            ),
        )
        for start in sorted(starts, reverse=True)
    ]
