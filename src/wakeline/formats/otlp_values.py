"""The ids, times and attributes of telemetry, in each spelling that exporters use."""

import base64
import math
import re
from typing import Any

from wakeline.formats.dates import epoch

_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]+)")
_LAST_SECOND = 253_402_300_799  # of the year 9999


def pick(record: dict[str, Any], *names: str) -> Any:
    """The first of the fields `names` that has a value."""
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def identifier(value: Any, size: int) -> str:
    """An id of `size` bytes as lower-case hex. It is empty where absent or zero; a free-form one is kept."""
    if isinstance(value, int):
        value = f"{value:x}"
    if not isinstance(value, str | None):
        raise ValueError("an id is neither text nor a number")
    text = value or ""
    if digits := _HEX.fullmatch(text):
        text = digits[1].lower().zfill(2 * size)
    elif (raw := _from_base64(text)) and len(raw) == size and text.endswith("="):
        text = raw.hex()
    return text if text.strip("0") else ""


def _from_base64(text: str) -> bytes | None:
    try:
        return base64.b64decode(text, altchars=b"-_", validate=True)
    except ValueError:
        return None


def from_nanoseconds(value: Any) -> float | None:
    """Seconds since the epoch. Zero is how OTLP says unknown."""
    if value in (None, ""):
        return None
    if isinstance(value, dict):  # a 64-bit number as JavaScript exporters write it
        value = (int(value.get("high", 0)) << 32) + int(value.get("low", 0)) % 2**32
    return _plausible(float(value) / 1e9)


def from_any_time(value: Any) -> float | None:
    """Seconds since the epoch, from ISO 8601, a count in any unit, or a pair of seconds and nanoseconds."""
    if isinstance(value, list) and len(value) == 2:
        return _plausible(float(value[0]) + float(value[1]) / 1e9)
    return _plausible(epoch(value) or 0)


def _plausible(seconds: float) -> float | None:
    if not 0 <= seconds <= _LAST_SECOND:
        raise ValueError("a time is out of range")
    return seconds or None


def attributes(value: Any) -> dict[str, Any]:
    """A mapping as it is, or a list of keys and values as a mapping."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, list | None):
        raise ValueError("the attributes are not a list")
    return {
        pair["key"]: any_value(pair.get("value"))
        for pair in value or ()
        if isinstance(pair, dict) and isinstance(pair.get("key"), str)
    }


def any_value(value: Any) -> Any:
    """What an OTLP `AnyValue` holds. Plain JSON is returned as it is."""
    if not isinstance(value, dict) or len(value) > 1:
        return value
    for kind, inner in value.items():
        match kind:
            case "stringValue" | "string_value" | "boolValue" | "bool_value" | "bytesValue" | "bytes_value":
                return inner
            case "intValue" | "int_value":
                return int(inner)
            case "doubleValue" | "double_value":
                return _finite(float(inner))
            case "arrayValue" | "array_value":
                return list(map(any_value, _members(inner)))
            case "kvlistValue" | "kvlist_value":
                return attributes(_members(inner))
    return value or None


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _members(container: Any) -> list[Any]:
    members = container.get("values") if isinstance(container, dict) else container
    return members if isinstance(members, list) else []
