"""Finding a model in the data of `genai-prices`.

Importing that package takes a quarter of a second, for pydantic and an HTTP client. Its data module only
calls constructors, so it is run with light ones. A release that they do not fit is imported after all.
"""

import builtins
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from msgspec import Struct

_Match = Callable[[str], object]  # of a name in lower case
# From Anthropic's page on fast mode, and OpenRouter's entries in the list, which has no variant for these.
_WITHDRAWN_FAST_MODES = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0}
_COMPACT_DATE = re.compile(r"-(20\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(?=-|:|$)")


class _Model(Struct, kw_only=True):
    match: _Match
    prices: Any
    # The rest is named so that a new field, which may bear on the search, is noticed.
    id: str
    name: object = None
    description: object = None
    context_window: object = None
    price_comments: object = None
    deprecated: object = None
    price_variants: object = None


class _Provider(Struct, kw_only=True):
    id: str
    models: list[_Model]
    model_match: _Match | None = None
    fallback_model_providers: list[str] | None = None
    name: object = None
    api_pattern: object = None
    pricing_urls: object = None
    description: object = None
    price_comments: object = None
    provider_match: object = None
    extractors: object = None


_CONSTRUCTORS = SimpleNamespace(
    Provider=_Provider,
    ModelInfo=_Model,
    ClauseEquals=lambda equals: equals.lower().__eq__,
    ClauseStartsWith=lambda starts_with: lambda name: name.startswith(starts_with.lower()),
    ClauseEndsWith=lambda ends_with: lambda name: name.endswith(ends_with.lower()),
    ClauseContains=lambda contains: lambda name: contains.lower() in name,
    ClauseRegex=lambda regex: lambda name: re.search(regex, name),
    ClauseOr=lambda or_: lambda name: any(match(name) for match in or_),
    ClauseAnd=lambda and_: lambda name: all(match(name) for match in and_),
    ConditionalPrice=lambda prices, constraint=None: SimpleNamespace(prices=prices, constraint=constraint),
    **dict.fromkeys(("ModelPrice", "TieredPrices", "Tier", "PriceVariant"), SimpleNamespace),
    **dict.fromkeys(("StartDateConstraint", "TimeOfDateConstraint"), SimpleNamespace),
    **dict.fromkeys(("UsageExtractor", "UsageExtractorMapping", "ArrayMatch"), SimpleNamespace),
)


def listed_prices(name: str) -> list[tuple[Any, Any]] | None:
    """Each constraint, or None, with its prices; for a model's name in lower case. None if it is unknown."""
    model = _model(name)
    return None if model is None else _entries(model)


def listed_fast_factor(name: str) -> float | None:
    """How many times the standard price a model costs in fast mode, or in the priority tier."""
    model = _model(name)
    for variant in getattr(model, "price_variants", None) or ():
        if "fast" in variant.when.values() and (fast := getattr(variant.prices, "input_mtok", None)):
            since = getattr(getattr(variant, "constraint", None), "start_date", date.max)
            then = [one for rule, one in _entries(model) if getattr(rule, "start_date", date.min) <= since]
            return float(
                getattr(fast, "base", fast) / getattr(then[-1].input_mtok, "base", then[-1].input_mtok)
            )
    return _WITHDRAWN_FAST_MODES.get(model.id) if model else None


def _model(name: str) -> Any:
    providers = _providers()
    return _find(name, providers) if providers else _ask_library(name)


def _entries(model: Any) -> list[tuple[Any, Any]]:
    listed = model.prices
    return [(one.constraint, one.prices) for one in listed] if isinstance(listed, list) else [(None, listed)]


@cache
def _providers() -> dict[str, _Provider]:
    """Empty where the data has another form than we know."""
    package: Any = find_spec("genai_prices")
    with suppress(Exception):
        loader = SourceFileLoader("data", str(Path(package.origin).with_name("data.py")))
        names: dict[str, Any] = {"__builtins__": {**vars(builtins), "__import__": _import}}
        exec(loader.get_code("data") or "", names)
        return {provider.id: provider for provider in names["providers"]}
    return {}


def _import(name: str, *details: Any) -> object:
    is_relative = details[-1]
    return _CONSTRUCTORS if is_relative else __import__(name, *details)


def _find(name: str, providers: dict[str, _Provider]) -> _Model | None:
    maker = next((one for one in providers.values() if one.model_match and one.model_match(name)), None)
    if maker is None:
        return None
    sellers = [maker, *filter(None, map(providers.get, maker.fallback_model_providers or ()))]
    spellings = dict.fromkeys([name, _COMPACT_DATE.sub(r"-\1-\2-\3", name)])
    return next(
        (model for spelling in spellings for one in sellers for model in one.models if model.match(spelling)),
        None,
    )


def _ask_library(name: str) -> Any:
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(name, None, None, None)[1]
    except LookupError:
        return None
