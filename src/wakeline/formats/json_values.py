"""Decoding one JSON value into a type, mending what real writers get wrong."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec

from wakeline.formats import limits
from wakeline.formats.limits import UnreadableError
from wakeline.formats.losses import Losses

Shape = TypeVar("Shape")
Json = bytes | msgspec.Raw
TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels"
_MOST_ODD_FIELDS = 20
_FAULTY_FIELD = re.compile(r" - at `\$([^`]+)`$")
_STEP = re.compile(r"\.([^.\[]+)|\[(\d+)\]")
_SURROGATE = "[\ud800-\udfff]"


decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


def bracket(raw: msgspec.Raw) -> bytes:
    """The bracket that a value opens with; empty for a string, number or constant."""
    first = bytes(memoryview(raw)[:1])
    return first if first in b"{[" else b""


def decode(raw: Json, shape: type[Shape], losses: Losses | None = None, line: int | None = None) -> Shape:
    """`raw` as `shape`, or UnreadableError.

    Lone surrogates, invalid UTF-8, raw control characters, NaN and numbers as text are mended. A field of
    another type is left out, and noted in `losses`, so that the rest of its record survives.
    """
    value: Shape
    try:
        try:
            value = decoder(shape).decode(raw)
        except (msgspec.DecodeError, UnicodeError):
            value = _fitted(_leniently(bytes(raw)), shape, Losses() if losses is None else losses, line)
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    return value


def parse(text: str) -> Any:
    """The value of JSON that a log holds inside a string, or None where it is not JSON."""
    try:
        return decode(text.encode(errors="replace"), object)
    except UnreadableError:
        return None


def _leniently(raw: bytes) -> Any:
    import json

    try:
        value = json.loads(raw.decode(errors="replace"), strict=False, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise UnreadableError("not valid JSON") from error
    except ValueError as error:
        raise UnreadableError("holds a number too long to read") from error
    mended = re.sub(_SURROGATE, "\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(mended)


def _fitted(value: Any, shape: type[Shape], losses: Losses, line: int | None) -> Shape:
    for _ in range(_MOST_ODD_FIELDS):
        try:
            fitted = msgspec.json.decode(msgspec.json.encode(value), type=shape, strict=False)
        except msgspec.ValidationError as error:
            field = _FAULTY_FIELD.search(str(error))
            if field is None or "[...]" in field[1]:
                break
            if _remove(value, field[1]) is not None:
                losses.add(
                    f"unexpected value in `{re.sub(r'[0-9]+]', ']', field[1]).lstrip('.')}`, ignored", line
                )
        else:
            return fitted
    raise UnreadableError("not a record of this format")


def _remove(value: Any, path: str) -> Any:
    *parents, last = (name or int(index) for name, index in _STEP.findall(path))
    try:
        for step in parents:
            value = value[step]
        return value.pop(last)
    except (LookupError, TypeError, AttributeError):
        raise UnreadableError("not a record of this format") from None
