"""Decisions and tool results, reduced to the digests and shapes that comparing them needs."""

import re
import unicodedata
from functools import lru_cache
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from wakeline.core.masking import excerpt
from wakeline.formats.genai import LONGEST_PARSED
from wakeline.formats.json_values import parse
from wakeline.production.model import limits
from wakeline.production.model.event import Status

_LONGEST_LABEL = 40
_MOST_LABEL_WORDS = 4
_WORDS_COMPARED = 60
_DIGITS_AND_MARKS = b"0123456789.,;:!?\"'()#*-"
_SPACES = b" \t\r\n"
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_SHORTEST_SECRET = 8
_LONGEST_QUOTE = 100
_REFUSAL = re.compile(
    r"\W*(?:(?:i['’]?m|i am) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|"
    r"unfortunately|as an ai[\w ]*)?[ ,.!]*(?:but )?"
    r"(?:i (?:can['’]?t|cannot|can not|won['’]t|will not)|i(?: a|['’])m (?:unable|not able|not allowed) to) "
    r"(?:help|assist|provide|comply|fulfil|do that|answer|support|share|"
    r"discuss|engage|continue|generate|create)"
    r"|\W*i (?:must|have to) (?:respectfully )?(?:decline|refuse)"
    r"|(?:es )?tut mir leid,? (?:aber )?(?:dabei|damit|das|ich) kann .{0,30}nicht"
    r"|(?:je suis )?désolée?,? (?:mais )?je ne peux pas|lo siento,? (?:pero )?no puedo",
    re.IGNORECASE,
)


class Output(Struct, array_like=True, frozen=True, gc=False):
    """A decision as digests, for comparing it with others."""

    key: int  # equal for the same decision, whatever its case and spacing
    gist: int | None = None  # of free text; near-duplicates tend to share it
    number: float | None = None
    label: str = ""  # of a category or a refusal; only for display
    length: int = 0  # in characters
    refuses: bool = False


def output_of(text: str) -> Output:
    return _short(text) if len(text) <= _LONGEST_LABEL else _free_text(text)


def digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace"))


@lru_cache(maxsize=4096)
def _short(text: str) -> Output:
    words = unicodedata.normalize("NFKC", text).casefold().split()
    if len(words) > _MOST_LABEL_WORDS:
        return _free_text(text)
    plain = " ".join(words).rstrip(".!")
    if whole := _WHOLE_NUMBER.fullmatch(plain):
        plain = whole[1]
    harmless = text.isalpha() or (len(text) < _SHORTEST_SECRET and text.isprintable())
    label = text if harmless else excerpt(text, _LONGEST_LABEL)
    return Output(digest(plain), None, _number(plain), label, len(text), bool(_REFUSAL.match(text)))


def _number(text: str) -> float | None:
    return float(text) if text.removeprefix("-").replace(".", "", 1).isdecimal() else None


def _free_text(text: str) -> Output:
    """Two texts share the gist, a MinHash of word pairs, about as often as their Jaccard index squared."""
    raw = text.casefold().encode(errors="replace")
    key = xxh3_64_intdigest(raw.translate(None, _SPACES).rstrip(b".!"))
    words = raw.translate(None, _DIGITS_AND_MARKS).split(None, _WORDS_COMPARED)[:_WORDS_COMPARED]
    if len(words) <= _MOST_LABEL_WORDS and not raw.isascii():  # a script without spaces
        words = [raw[start : start + 3] for start in range(0, min(len(raw), 3 * _WORDS_COMPARED), 3)]
    pairs = sorted(map(crc32, words[1:], map(crc32, words)))
    quote = excerpt(text, _LONGEST_QUOTE) if _REFUSAL.match(text) else ""
    return Output(key, sum(pairs[:2]) or key, None, quote, len(text), bool(quote))


# The marks of a call: it is a retriever's; its span has no result; its result came in a library's envelope;
# it has a result, which holds nothing.
RETRIEVAL, UNRECORDED, UNWRAPPED, HOLLOW = 1, 2, 4, 8
FIELD_SEPARATOR = "\n"
PATH_SEPARATOR = "\t"
_BLANKS = frozenset(("", " ", "null", "None", "N/A", "n/a", "NaN"))
_LONGEST_LITERAL = 20_000
_ENCODER = msgspec.json.Encoder(enc_hook=str)
_DECODER = msgspec.json.Decoder()


class Call(Struct, array_like=True, gc=False):
    """A tool call's status, and the shape of its result."""

    tool: str
    status: Status | None = None
    size: int = 0  # bytes of the result; 0 if it is absent or holds nothing
    digest: int = 0
    filled: str = ""  # the paths of the fields that hold something
    arguments: int = 0  # their digest; 0 if they are not known
    marks: int = 0
    error: str | None = None  # the type of the exception; its message may hold personal data


def call_of(tool: str, status: Status | None, result: Any, arguments: Any = None) -> Call:
    if isinstance(result, str):
        result = structured(result)
    asked = 0 if arguments is None else xxh3_64_intdigest(encoded(arguments))
    filled: list[str] = []
    if result is None or not _holds_something(result, "", filled, limits.PAYLOAD_DEPTH):
        return Call(tool, status, 0, 0, "", asked, 0 if result is None else HOLLOW)
    raw = encoded(result)
    paths = FIELD_SEPARATOR.join(filled[: limits.PAYLOAD_FIELDS])
    return Call(
        tool, status, len(raw), xxh3_64_intdigest(raw), paths if paths.isascii() else _sound(paths), asked
    )


def structured(text: str) -> Any:
    """The object or list that `text` spells as JSON or as a Python literal; else the text."""
    bare = text.strip()
    if not bare.startswith(("{", "[")) or not bare.endswith(("}", "]")) or len(bare) > LONGEST_PARSED:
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
