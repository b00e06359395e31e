"""Making text from a log or a repository safe to show: no secrets, no terminal escapes."""

import re
from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

MASK = "[masked]"
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|"
    r"(?:api|access|private|secret|auth|account|signing|encryption|master)[_-]?key)"
)
_KNOWN_SHAPES = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|\Z)",
    r"(?<![A-Za-z0-9])(?:sk|rk)[-_](?=[\w-]{0,80}(?:[A-Z0-9]|[a-z]{20}))[\w-]{16,}",
    r"(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|dop_v1)_[A-Za-z0-9_]*[A-Za-z0-9]{20,}",
    r"(?:glpat-|xox[abeprs]-|xapp-\d|pypi-AgE)[\w-]{20,}",
    r"xai-[A-Za-z0-9]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{30,}",
    r"(?:ya29|SG)\.[\w.-]{30,}",
    r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"hooks\.slack\.com/services/[\w/]+",
)
# In each, the group `keep` stays and the rest of the match is the secret.
_BY_CONTEXT = (
    r"(?P<keep>://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@)",
    r"(?i)(?P<keep>\bbearer\s+|authorization\\?[\"']?\s*[:=]\s*\\?[\"']?(?:basic|token)\s+)"
    r"(?![a-z]+(?:[\s.,]|$))[\w.~+/=-]{8,}",
    rf"(?i)(?P<keep>{_SECRET_NAME}\\?[\"']?\s{{0,3}}[:=]\s{{0,3}}\\?(?P<quote>[\"']))"
    r"(?!\$)(?:(?!\\?(?P=quote))[^\n]){4,}",
    rf"(?i)(?P<keep>{_SECRET_NAME}(?:=(?!=)|:\s(?=\S{{0,200}}\d)|\s=\s(?=\S{{0,200}}\d)))"
    r"(?![$<{\[])[^\s\"'\\&;,()]{4,}+(?!\()",
    rf"(?i)(?P<keep>--[\w-]{{0,20}}?{_SECRET_NAME}\s+[\"']?)(?![$<-])[^\s\"']{{4,}}",
    r"(?P<keep>\bcurl\b[^\n]{0,200}?\s(?:-u|--user)\s+[\"']?[^\s:]{1,100}:)[^\s\"']+",
    r"(?P<keep>\b(?:(?:mysql|mariadb)[^\n;|&]{0,200}?\s-p|(?:sshpass|docker login[^\n;|&]{0,200}?)\s-p\s*"
    r"|redis-cli[^\n;|&]{0,200}?\s-a\s+|aws_secret_access_key +(?=[\w/+]{20}))[\"']?)(?![$<-])[^\s\"';]{4,}",
    r"(?P<keep>(?:[A-Z]_(?:PASS|PWD)=|(?:[A-Z]_(?:KEY|PAT)|[?&](?:key|sig|signature))=(?=[\"']?[\w%+/-]{16}))"
    r"[\"']?)(?![$<{/])[^\s\"'\\&;]{4,}",
    r"(?i)(?P<keep>(?:api-key|authorization|cookie): ?)(?=[\w.~+/=-]{16})[^\s\"'\\]+",
    r"(?P<keep>://)(?=[a-zA-Z_-]{0,100}\d)[\w-]{20,200}(?=@)",
)
# Patterns are slow, so each runs only on text that has one of its clues: literals that every match holds.
_SHAPE_CLUES = (
    *("-----BEGIN", "sk-", "sk_", "rk-", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("npm_", "hf_", "whsec_", "dop_v1_", "glpat", "xox", "xapp", "xai", "pypi-", "AKIA", "ASIA", "AIza"),
    *("ya29.", "SG.", "eyJ", "hooks.slack"),
)
_NAME_CLUES = tuple(
    rf"{name}\\?[\"']?\s{{0,3}}[:=]"
    for name in ("pass(?:word|wd|phrase)", "secret", "token", "credent.{1,2}als?", "key")
)
# In the order of _BY_CONTEXT, for text in lower case. Each starts with a literal, which `re` finds quickly.
_CONTEXT_CLUES = (
    *(("://",), ("bearer", "author.{1,2}zation"), _NAME_CLUES, _NAME_CLUES, ("--",), ("curl",)),
    ("mysql", "mariadb", "sshpass", "docker login", "redis-cli", "aws_secret"),
    ("=(?:(?<=key=|pwd=|pat=|sig=)|(?<=pass=|ture=))",),
    (":(?:(?<=key:|kie:)|(?<=zation:))",),
    (r"://[\w-]{20}",),
)
_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
# Control characters, the marks that reverse the direction of text, and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# A secret is masked before the text is cut, so one that straddles the cut must still be whole.
_LONGEST_SECRET = 400


@cache
def _compiled(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


@cache
def _clues() -> list[tuple[re.Pattern[str], list[int]]]:
    """Each clue once, with the positions of the patterns that it calls for."""
    positions: dict[str, list[int]] = {}
    for position, clues in enumerate(_CONTEXT_CLUES):
        for clue in clues:
            positions.setdefault(clue, []).append(position)
    return [(re.compile(clue), wanted) for clue, wanted in positions.items()]


def mask_secrets(text: str) -> str:
    """`text` with keys, tokens and passwords replaced by a mark."""
    if any(map(text.__contains__, _SHAPE_CLUES)):
        text = _compiled(*_KNOWN_SHAPES).sub(MASK, text)
    folded = text.casefold()
    wanted = {position for clue, positions in _clues() if clue.search(folded) for position in positions}
    for position in sorted(wanted):
        text = _compiled(_BY_CONTEXT[position]).sub(rf"\g<keep>{MASK}", text)
    return text


def names_a_secret(key: str) -> bool:
    """Whether the value of a field with this name is a secret, whatever it looks like."""
    return _compiled(rf"(?i)(?:{_SECRET_NAME}|authorization|cookie)\Z").search(key) is not None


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
