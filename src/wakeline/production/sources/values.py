"""One field's value, from the forms in which people log it. A ValueError says what it is instead."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct, field

from wakeline.formats.dates import DateOrder, from_serial_day, parse_time
from wakeline.formats.numbers import DecimalMark, is_missing, parse_number
from wakeline.production.model.event import LARGEST
from wakeline.production.model.payloads import encoded, structured


def _words(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in (meaning, *words.split())}


_KINDS = _words(decision="", step="", tool="tool_call", retrieval="retriever", outcome="feedback")
_STATUSES = _words(
    ok="success succeeded successful completed",
    partial="degraded incomplete",
    error="err fail failed failure timeout exception",
)
_FAILURE = re.compile(
    r"error|fail|exception|timed?.?out|rate.?limit|throttl|exceeded|exhausted|unavailable|overload|denied|"
    r"forbidden|unauth|crash|abort",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"(?:no|without)[ _-]", re.IGNORECASE)
_TRUTHS = _words(
    true="t y yes pass passed correct wahr vrai", false="f n no fail failed incorrect falsch faux"
)
_SPELLED_AS_JSON = (dict, list, tuple, bool)


class OffScaleError(ValueError):
    """A score above 1."""

    def __init__(self, name: str, number: float) -> None:
        super().__init__("is not between 0 and 1")
        self.name, self.number = name, number


class UnknownStatusError(ValueError):
    """A status that may or may not be a failure."""


class Spelling(Struct, kw_only=True):
    """How one source writes its values."""

    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    serial_days: bool = False
    scale: dict[str, float] = field(default_factory=dict)

    def number(self, value: Any) -> float | None:
        if isinstance(value, str):
            number = parse_number(value, self.decimal_mark) if value else None
        else:
            number = _as_float(value)
        if number is not None and abs(number) > LARGEST:
            raise ValueError("is not a finite number")
        return number

    def unit(self, value: Any, name: str) -> float | None:
        if isinstance(value, str) and value[:1].isalpha() and (truth := _TRUTHS.get(_word(value))):
            return float(truth == "true")
        if (number := self.number(value)) is None:
            return None
        number /= self.scale.get(name, 1)
        if number < 0:
            raise ValueError("is not between 0 and 1")
        if number > 1 + 1e-6:
            raise OffScaleError(name, number * self.scale.get(name, 1))
        return min(number, 1.0)

    def latency(self, value: Any) -> float | None:
        number = self.number(value.removesuffix("ms") if isinstance(value, str) else value)
        if number is not None and number < 0:
            raise ValueError("is negative")
        return number

    def amount(self, value: Any) -> float | None:
        """A column may have this name and another meaning, so a bad value costs only itself."""
        try:
            return self.latency(value.removeprefix("$") if isinstance(value, str) else value)
        except ValueError:
            return None

    def time(self, value: Any) -> float | None:
        if self.serial_days and (day := self.number(value)):
            return from_serial_day(day)
        try:
            return parse_time(value, self.date_order)
        except ValueError:
            if is_missing(str(value)):
                return None
            raise

    def features(self, value: Any) -> dict[str, float | str | None] | None:
        return {name: self._feature(item) for name, item in _members(value).items()} or None

    def attributions(self, value: Any) -> dict[str, float] | None:
        weights = {name: self.number(item) for name, item in _members(value).items()}
        return {name: weight for name, weight in weights.items() if weight is not None} or None

    def scores(self, value: Any) -> dict[str, float] | None:
        scores = {name: self.unit(item, name) for name, item in _members(value).items()}
        return {name: score for name, score in scores.items() if score is not None} or None

    def _feature(self, value: Any) -> float | str | None:
        try:
            return self.number(value)
        except ValueError:
            return text(value)

    def readers(self) -> dict[str, Callable[[Any], Any]]:
        """For each field but `result` and `arguments`, the function that reads a value other than None."""
        return {
            **dict.fromkeys(("trace", "name", "surface", "request_key", "cohort", "version"), text),
            **dict.fromkeys(("service", "environment", "session", "user", "input"), text),
            **dict.fromkeys(("model", "prompt", "finish_reason"), text),
            **dict.fromkeys(("input_tokens", "output_tokens", "cost"), self.amount),
            "output": lambda value: value if isinstance(value, str) else text(value),
            "time": self.time,
            "kind": lambda value: _choice(value, _KINDS) or "decision",
            "status": _status,
            "confidence": lambda value: self.unit(value, "confidence"),
            "quality": lambda value: self.unit(value, "quality"),
            "proxy": self.number,
            "sequence": self.number,
            "latency_ms": self.latency,
            "fallback": _flag,
            "features": self.features,
            "attributions": self.attributions,
            "scores": self.scores,
        }


def text(value: Any) -> str | None:
    if isinstance(value, str):
        return value or None
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, _SPELLED_AS_JSON):
        return encoded(value).decode()
    return str(value)


def _as_float(value: Any) -> float | None:
    if value is None:
        return None
    if not hasattr(value, "__float__"):
        raise ValueError("is not a number")
    try:
        number = float(value)
    except (OverflowError, TypeError):
        raise ValueError("is not a finite number") from None
    return None if math.isnan(number) else number


@lru_cache(maxsize=256)
def _word(value: str) -> str:
    return unicodedata.normalize("NFKC", value).strip().rstrip(".").casefold()


def _choice(value: Any, words: dict[str, str]) -> str | None:
    word = _word(text(value) or "")
    if word not in words and not is_missing(word):
        raise ValueError(f"is not one of {', '.join(dict.fromkeys(words.values()))}")
    return words.get(word)


def _status(value: Any) -> str | None:
    code = text(value) or ""
    if len(code) == 3 and code.isdecimal():  # HTTP
        return "partial" if code == "206" else "ok" if code < "400" else "error"
    try:
        return _choice(value, _STATUSES)
    except ValueError as error:
        if _FAILURE.search(code) and not _NEGATED.match(code):
            return "error"
        raise UnknownStatusError(error) from None


def _flag(value: Any) -> bool | None:
    word = text(value)
    truth = {"1": "true", "1.0": "true", "0": "false", "0.0": "false"}.get(word or "") or _choice(
        word or "", _TRUTHS
    )
    return None if truth is None else truth == "true"


def _members(value: Any) -> dict[str, Any]:
    """Named values from an object, a list (named by position), or either as JSON text."""
    if isinstance(value, str):
        value = {} if is_missing(value) else structured(value)
    if isinstance(value, Mapping):
        return {str(name): item for name, item in value.items()}
    if not isinstance(value, list | tuple):
        raise ValueError("is not an object of named values")
    try:
        return dict(msgspec.convert(value, list[tuple[str, Any]]))
    except msgspec.ValidationError:
        return {str(position): item for position, item in enumerate(value)}
