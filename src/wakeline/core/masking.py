"""Making text from a log or a repository safe to show: no secrets, no terminal escapes."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
# Control characters, the marks that reverse the direction of text, and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# A secret is masked before the text is cut, so one that straddles the cut must still be whole.
_LONGEST_SECRET = 400
MASK = "[masked]"
_TEXTLESS = (int, float, type(None), bool)
_Span = tuple[int, int]

# Each pattern runs only on text that holds one of its clues, in any letter case. Every repeat in a
# pattern is bounded or possessive. The group `secret` is masked, or else the whole match.
_SHAPES: tuple[tuple[str, str], ...] = (
    (
        "-----begin",
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)",
    ),
    ("sk- sk_ rk- rk_", r"(?<![A-Za-z0-9])[sr]k[-_](?=[\w-]{0,80}?(?:[A-Z0-9]|[a-z]{20}))[\w-]{16,}+"),
    (
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ hf_ gsk_ whsec_ dop_v1_ shpat_ "
        "shpss_ lin_api_ sbp_ ntn_ r8_",
        r"(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|dop_v1|shpat|shpss|lin_api|sbp|ntn|\br8)_"
        r"(?=(?:[A-Za-z0-9]{0,19}+_){0,3}[A-Za-z0-9]{20})\w++",
    ),
    (
        "glpat- glrt- gldt- glptt- xox xapp- pypi-age sq0 dp.st. hvs.",
        r"(?:gl(?:pat|rt|dt|ptt)-|xox[abeprs]-|xapp-\d|pypi-AgE|sq0(?:atp|csp)-|\bdp\.st\.|\bhvs\.)[\w.-]{20,}+",
    ),
    ("xai- pplx-", r"(?:xai|pplx)-[A-Za-z0-9]{20,}+"),
    ("akia asia akc", r"(?:AKIA|ASIA)[A-Z0-9]{16}|\bAKC[A-Za-z0-9]{40,}+"),
    ("aiza", r"AIza[\w-]{30,}+"),
    ("ya29. sg.", r"(?:ya29|SG)\.[\w.-]{30,}+"),
    ("eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    ("sk", r"\bSK[0-9a-f]{32}\b"),
    (".g", r"\b[MNO][\w-]{23,25}\.G[\w-]{5}\.[\w-]{27,}+"),
    # A random word that is assigned to any name. Hashes have no capitals, and names and paths few digits.
    (
        "\" '",
        r"[=:] ?[\"'](?=[A-Za-z0-9+/]{32})(?=(?:[A-Za-z+/]{0,40}+\d){3})(?=[^\"']{0,100}?[a-z][A-Z]{2})"
        r"(?P<secret>[A-Za-z0-9+/]{32,100}+={0,2})[\"']",
    ),
    ("-us", r"\b[0-9a-f]{32}-us\d{1,2}\b"),
    (":aa", r"\d{8}:(?P<secret>AA[\w-]{30,}+)"),
    (
        "hooks.slack /api/webhooks/",
        r"hooks\.slack\.com/services/[\w/]++|/api/webhooks/\d++/(?P<secret>[\w-]{30,}+)",
    ),
    # A password may hold a slash or an at sign. A port before a path is no password.
    ("://", r"://[^\s/:@]{0,100}+:(?!\d{1,5}[/?]|\$)(?P<secret>[^\s\"']{1,200})(?=@[\w\[])"),
    ("://", r"://(?=[a-z_-]{0,100}+[\dA-Z])(?P<secret>[\w-]{20,200}+)(?=@)"),
    (
        "bearer authorization",
        r"(?i)(?:\bbearer\s{1,3}|authorization\\?[\"']?\s{0,3}[:=]\s{0,3}\\?[\"']?(?:basic|token)\s{1,3})"
        r"(?!(?-i:[A-Z]?[a-z]{1,14})(?:[\s.,]|$))(?P<secret>[\w.~+/=-]{8,}+)",
    ),
    ("authorization:", r"(?i)authorization: ?(?=[\w.~+/=-]{16})(?P<secret>[^\s\"'\\]++)"),
    ("cookie", r"(?i)\bcookie\\?[\"']?: ?\\?[\"']?(?=[\w.-]{1,60}+=|[\w.~+/=-]{16})(?P<secret>[^\n\"'\\]++)"),
    (
        "curl",
        r"\bcurl\b[^\n]{0,200}?\s(?:-u|--user)[\s=]{0,3}[\"']?[^\s:]{1,100}+:(?!\$)(?P<secret>[^\s\"']++)",
    ),
    (
        "mysql mariadb sshpass login redis-cli aws_secret",
        r"\b(?:(?:mysql|mariadb)[^\n;|&]{0,200}?\s-p"
        r"|(?:sshpass|(?:docker|az) login[^\n;|&]{0,200}?)\s-p\s{0,3}"
        r"|redis-cli[^\n;|&]{0,200}?\s-a\s{1,3}|aws_secret_access_key {1,3}(?=[\w/+]{20}))"
        r"[\"']?(?![$<-])(?P<secret>[^\s\"';]{4,}+)",
    ),
    (
        "_key= _pat= key= sig= signature=",
        r"(?:[A-Z]_(?:KEY|PAT)|[?&](?:key|sig|(?:X-Amz-S|s)ignature))=[\"']?(?=[\w%+-][\w%+/-]{15})"
        r"(?P<secret>[^\s\"'\\&;]++)",
    ),
    (
        "identified",
        r"(?:IDENTIFIED|identified(?=[\w ]{1,60}'))\s(?i:(?:with\s\w{1,40}\s)?by)\s[\"']?"
        r"(?P<secret>[^\s\"';]{4,}+)",
    ),
    ("machine login", r"\b(?:machine|login)\s{1,9}\S{1,200}+\s{1,9}password\s{1,9}(?P<secret>\S{4,}+)"),
)
_PASSWORD = r"pass(?:word|wd|phrase)|pwd|pass"
_NAME = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|"
    r"(?:api|access|private|secret|auth|account|signing|encryption|master|license)[_-]?key)"
)
_NAME_CLUES = ("pass", "pwd", "secret", "token", "credential", "key")
_SUFFIX = r"(?P<suffix>(?:[_.-][A-Za-z0-9]{1,20}+|(?-i:[A-Z][a-z]{1,20}+)|\d{1,3}+){0,4}+)"
# With these endings a name is about a secret, and does not hold one.
_ABOUT = (
    r"(?i)(?:count|usage|limit|budget|file|path|dir|url|uri|endpoint|name|id|type|len|length|size|ttl|env|var|"
    r"field|label|expir\w+|at|time\w*|policy|required|enabled|rate|ref|arn|header|prefix|format|error|kind|"
    r"index|provider|helper|stdin|store|estimate|cost|py|js|ts|tsx|go|rs|md|json|yaml|txt|sh)$"
)
_QUOTE = r"\\{0,3}[\"'`]"
_QUOTED = rf"(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){{0,4000}}+)"
_AFTER_NAME = (
    # name = value, "name": value, name := value, 'name' => value, name: str = value, ["name"] = value
    rf"(?:{_QUOTE})?\]?(?::[ ]?\w{{1,20}}(?=[ ]=[ ]))?"
    r"(?P<sign>[ \t]{0,40}+(?::=|=>|=(?![=~])|:(?!:))[ \t]{0,40}+)"
    # - name: NAME, value: value; and key="NAME" value="value"
    rf"|(?:{_QUOTE})?,?(?:\s|\\n){{1,40}}+(?:{_QUOTE})?[vV]alue(?:{_QUOTE})?(?P<pair>[ ]?[:=][ ]{{0,3}})"
    r"|>(?P<element>[^<>\n]{4,4000}+)(?=</)"
    # --name value, PASSWORD 'value', ENV NAME value, set("NAME", "value")
    rf"|(?P<spaced>[ ]{{1,3}}|{_QUOTE},[ ]?(?=[\"']))"
)
_NO_SECRET = (
    r"(?i)\[masked|\$[\w{(]|[<{\[(%]|[|>]-?$|\*+$|-|\.{0,2}/|~/|[\d.,_]{1,7}k?$"
    r"|(?:str|string|int|number|bool|boolean|bytes|any|none|null|nil|true|false|undefined|required|optional|"
    r"secretstr|await|new|write|read|include|omit|same-origin|inherit)\W*$"
)
# A call, a subscript, an attribute, or a variable that is named as a secret itself.
_CODE = (
    rf"(?i)[a-z_][a-z_.?]*+\d?(?:[(\[<].*|[,;)]+)$|[a-z_]++(?:\??\.[a-z_]++)++\W*$|[a-z_]*{_NAME}[a-z_]*\W*$"
)
_RAREST_FIRST = "=/zqj-_k"
_SHORTEST = 4
_LONGEST_PREFIX = 40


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


@cache
def _clues_by_rarest() -> list[tuple[str, list[tuple[str, str]]]]:
    """Clues and their patterns, by each clue's rarest character: most texts lack it, and skip the group."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for clues, pattern in _SHAPES:
        for clue in clues.split():
            rarest = next((char for char in _RAREST_FIRST if char in clue), "")
            groups.setdefault(rarest, []).append((clue, pattern))
    return list(groups.items())


def mask_secrets(text: str) -> str:
    """`text` with keys, tokens and passwords replaced by a mark, in time that is linear in its length."""
    lower = text.lower()
    spans = list(_named(text)) if any(map(lower.__contains__, _NAME_CLUES)) else []
    groups = _clues_by_rarest()
    for pattern in {
        own for rarest, group in groups if rarest in lower for clue, own in group if clue in lower
    }:
        for found in _compiled(pattern).finditer(text):
            spans.append(found.span(found.lastgroup or 0))
    if not spans:
        return text
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            parts += (text[done:start], MASK)
        done = max(done, end)
    return "".join([*parts, text[done:]])


def names_a_secret(key: str) -> bool:
    """Whether the value of a field with this name is a secret, whatever it looks like."""
    found = _compiled(rf"(?i)(?:{_NAME}|authorization|cookie){_SUFFIX}\Z").search(key[-2 * _LONGEST_PREFIX :])
    return found is not None and _is_secret_name(found)


def _is_secret_name(name: re.Match[str]) -> bool:
    """`bypass`, `OLDPWD`, `pass_rate` and `token_count` are none."""
    word, before = name[0].lower(), name.string[max(0, name.start() - 1) : name.start()]
    if word.startswith(("pass", "pwd")) and not word.startswith(("passw", "passph")):
        is_word = not before.isalpha() or (before.islower() and name[0][0].isupper())
        return is_word and not name["suffix"]
    return _compiled(_ABOUT).search(name["suffix"]) is None


def _named(text: str) -> Iterator[_Span]:
    """The values that stand after the name of a secret."""
    done = 0
    for name in _compiled(rf"(?i){_NAME}{_SUFFIX}").finditer(text):
        joint = name.start() >= done and _compiled(_AFTER_NAME).match(text, name.end())
        if joint and _is_secret_name(name) and (span := _value(name, joint)):
            done = span[1]
            yield span


def _value(name: re.Match[str], joint: re.Match[str]) -> _Span | None:
    text = name.string
    if joint["element"]:
        return joint.span("element") if _may_be_secret(joint["element"]) else None
    before = text[max(0, name.start() - _LONGEST_PREFIX) : name.start()]
    quoted = _compiled(_QUOTED).match(text, joint.end())
    if joint["spaced"] and not _takes_a_value(before, name[0], joint["spaced"], is_quoted=quoted is not None):
        return None
    if quoted:
        return quoted.span("quoted") if _may_be_secret(quoted["quoted"]) else None
    # In an address or a connection string a value ends at the next field. Elsewhere it may hold anything.
    ends = "&" if _compiled(r"[?&][\w.-]*+$").search(before) else ""
    bare = _compiled(rf"(?:(?!;(?:\s|$|[\w ]{{1,30}}=)|\\[nr\"])[^\s\"'`{ends}]){{1,4000}}+").match(
        text, joint.end()
    )
    return bare.span() if bare and _is_bare_secret(name, joint, bare) else None


def _takes_a_value(before: str, name: str, gap: str, *, is_quoted: bool) -> bool:
    """Whether a mere space or comma joins a value to the name, as it does to a flag."""
    if "," in gap:
        return _compiled(r"(?i)(?:set|put|define|env)\w{0,12}\(\s?[\"'][\w.-]*+$").search(before) is not None
    is_flag = _compiled(r"(?:(?<![\w-])--[\w-]*+|\b(?:ENV|setenv|setx|set) [\w.:/-]*+)$").search(before)
    return is_flag is not None or (is_quoted and name.lower() == "password")


def _may_be_secret(value: str) -> bool:
    return len(value) >= _SHORTEST and _compiled(_NO_SECRET).match(value) is None


def _is_bare_secret(name: re.Match[str], joint: re.Match[str], bare: re.Match[str]) -> bool:
    value, sign = bare[0], joint["sign"] or "="
    is_password = _compiled(rf"(?i){_PASSWORD}").match(name[0]) is not None
    if not _may_be_secret(value) and not (is_password and value.isdigit() and len(value) >= _SHORTEST):
        return False
    if sign == "=" and (name[0].isupper() or name[0].istitle()):
        return True  # the environment, or a connection string
    if name[0].lower() == "pass" and (name[0].isupper() or not value[0].isalpha() or "_" in value):
        return False  # a test's verdict
    if _compiled(_CODE).match(value):
        return False
    # In "Invalid token: expected a number" the words go on.
    is_last = _compiled(r"[ \t]{0,40}+(?:[\r\n#\"']|\\n|\Z)").match(bare.string, bare.end()) is not None
    return sign == "=" or is_last or any(map(str.isdigit, value))
