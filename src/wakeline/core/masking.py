"""Making text from a log or a repository safe to show: no secrets, no terminal escapes."""

import re
from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

from wakeline.core.secrets import secret_fields, secret_spans

_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
# Control characters, the marks that reverse the direction of text, and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# A secret is masked before the text is cut, so one that straddles the cut must still be whole.
_LONGEST_SECRET = 400
MASK = "[masked]"
_TEXTLESS = (int, float, type(None), bool)


@cache
def _compiled(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def printable(text: str) -> str:
    """`text` without anything that a terminal would obey. Line breaks and tabs stay."""
    return text if text.isprintable() else _compiled(_ESCAPES, _UNPRINTABLE).sub("", text)


def one_line(text: str) -> str:
    r"""Printable `text` with each line break written as `\n`, so that a name cannot start a line."""
    return text if text.isprintable() else _compiled("[\n\u2028\u2029]").sub(r"\\n", printable(text))


def without_runner_commands(lines: str) -> str:
    """CI runners obey a line that starts with `::`, or that holds `##[` or `##vso[`."""
    if "::" not in lines and "##" not in lines:
        return lines
    return _compiled(r"(?m)^[ \t]*:(?=:)", r"#(?=#(?:vso)?\[)").sub(r"\g<0> ", lines)


def rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    """A copy of a result with `rewrite` applied to all its text."""
    if type(value) is str:
        return rewrite(value)
    if type(value) in _TEXTLESS:
        return value
    if isinstance(value, Struct):
        changed = copy(value)
        for name in value.__struct_fields__:
            force_setattr(changed, name, rewritten(getattr(value, name), rewrite))
        return changed
    if isinstance(value, dict):
        return {rewritten(key, rewrite): rewritten(item, rewrite) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(rewritten(item, rewrite) for item in value)
    return value


def harmless(text: str) -> str:
    """The whole of `text`, masked and printable."""
    return mask_secrets(printable(text))


def encodable(path: str) -> str:
    r"""A file's name with its bytes that are not UTF-8 written as `\xff`, so that any output can hold it."""
    try:
        return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return path.encode(errors="backslashreplace").decode()


def excerpt(text: str, limit: int = 80, *, lines: bool = False) -> str:
    """The start of `text`, masked and printable; on one line unless `lines` is set."""
    head = text[: limit + _LONGEST_SECRET]
    safe = harmless(head)
    safe = safe.strip("\n") if lines else " ".join(safe.split())
    if len(safe) <= limit and len(head) == len(text):
        return safe
    return safe[: limit - 1].rstrip() + "…"


def mask_secrets(text: str) -> str:
    """`text` with keys, tokens and passwords replaced by a mark."""
    spans = secret_spans(text)
    if not spans:
        return text
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            parts += (text[done:start], MASK)
        done = max(done, end)
    return "".join([*parts, text[done:]])


def masked_fields(value: Any, is_secret: bool = False) -> Any:
    """A copy of JSON data without the values that their field's name, or a label beside it, calls secret."""
    if isinstance(value, list | tuple):
        return [masked_fields(item, is_secret) for item in value]
    if isinstance(value, dict):
        secret = secret_fields(value)
        return {key: masked_fields(item, key in secret) for key, item in value.items()}
    return MASK if is_secret and value and isinstance(value, str) else value
