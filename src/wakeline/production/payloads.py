"""A tool's result, reduced to its shape."""

from typing import Any

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from wakeline.formats.json_values import parse
from wakeline.production import limits
from wakeline.production.model.event import Status

FIELD_SEPARATOR = "\n"
PATH_SEPARATOR = "\t"
_BLANKS = frozenset(("", " ", "null", "None", "N/A", "n/a", "NaN"))
_LONGEST_LITERAL = 20_000
_ENCODER = msgspec.json.Encoder(enc_hook=str)
_DECODER = msgspec.json.Decoder()


class Call(Struct, array_like=True, gc=False):
    tool: str
    status: Status | None = None
    size: int = 0  # bytes of the result; 0 if it is absent or holds nothing
    digest: int = 0
    filled: str = ""  # the paths of the fields that hold something


def call_of(tool: str, status: Status | None, result: Any) -> Call:
    if isinstance(result, str):
        result = structured(result)
    filled: list[str] = []
    if result is None or not _holds_something(result, "", filled, limits.PAYLOAD_DEPTH):
        return Call(tool, status)
    raw = encoded(result)
    paths = FIELD_SEPARATOR.join(filled[: limits.PAYLOAD_FIELDS])
    return Call(tool, status, len(raw), xxh3_64_intdigest(raw), paths if paths.isascii() else _sound(paths))


def structured(text: str) -> Any:
    """The object or list that `text` spells as JSON or as a Python literal; else the text."""
    bare = text.strip()
    if not bare.startswith(("{", "[")) or not bare.endswith(("}", "]")):
        return bare
    try:
        return _DECODER.decode(bare)
    except (ValueError, RecursionError):
        value = parse(bare)
    return _literal(bare) if value is None else value


def encoded(value: Any) -> bytes:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, OverflowError):
        return ascii(value).encode()
    except RecursionError:
        return b"[]"


def _sound(text: str) -> str:
    return text.encode(errors="replace").decode()


def _literal(text: str) -> Any:
    from ast import literal_eval

    if len(text) > _LONGEST_LITERAL or "\\" in text:
        return text
    try:
        return literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def _holds_something(value: Any, prefix: str, filled: list[str], depth: int) -> bool:
    """Also adds the paths of filled fields to `filled`. A list is judged by its first item."""
    if isinstance(value, dict):
        return _has_filled_fields(value, prefix, filled, depth) if depth else bool(value)
    if isinstance(value, list | tuple):
        if value and depth and isinstance(value[0], dict):
            _has_filled_fields(value[0], prefix, filled, depth)
        return bool(value)
    return value not in _BLANKS if isinstance(value, str) else value is not None


def _has_filled_fields(value: dict[Any, Any], prefix: str, filled: list[str], depth: int) -> bool:
    before = len(filled)
    for key, item in value.items():
        kind = type(item)
        if kind is str:
            if item not in _BLANKS:
                filled.append(f"{prefix}{key}")
        elif kind is int or kind is float or _holds_something(item, f"{prefix}{key}\t", filled, depth - 1):
            filled.append(f"{prefix}{key}")
    return len(filled) > before
