"""Reading the text of a result."""

import re
from collections.abc import Set
from functools import lru_cache
from itertools import repeat

from wakeline.process.trajectory import Call

_GUTTER = " \t0123456789→:|-"
_NOTHING = (
    r"\W*(?:exit code \d+\s*)?(?:no (?:matches|files|results|output|tool output)|found 0 |none\W*$|null\W*$"
    r"|.{0,30}(?:with no output|did not produce any output)|$)"
)
# How harnesses say that they cut a result.
_TRUNCATED = (
    *("output truncated", "truncated output", "results truncated", "results are truncated"),
    *("tokens truncated", "characters truncated", "chars truncated", "lines truncated"),
)
_CUT = (
    "elided_chars",
    "characters elided",
    "Total output lines: ",
    "command was too long",
    "<response clipped>",
    "[Truncated: ",
)
_PENDING = (
    r"(?i)\b(?:in[_ ]progress|pending|queued|still \w+ing|not (?:yet|ready)|waiting|starting|provisioning"
    r"|containercreating|processing|running(?! [\w`]))|\d%"
)
_TRANSIENT = (
    r"(?i)timed? ?out|connection (?:reset|refused|closed|aborted|error)|temporar|rate.?limit|again later"
    r"|econn|eai_again|etimedout|\b(?:429|50[0234])\b|unavailable|overloaded|index\.lock|is locked|\bbusy\b"
    r"|network (?:error|is)|could not resolve host|sibling tool call"
)
_DEMAND = r"(?i)not been read|read it (?:first|again)|modified since|must read|read the file (?:first|again)"
_MISSING = ("No module named", "command not found", "directory not found", "No such file")
# A duration, an address, a time, or the number of a process, a thread or a scratch folder.
# With one start for all, the search skips to the digits.
_VOLATILE = re.compile(
    r"[0-9](?:[\d.:]*+ ?(?:m?s|seconds)\b|(?<=0)x[0-9a-f]{6,}|\d:\d\d:[\d.]+|\d{3}-\d\d-\d\dT[\d_.:-]+"
    r"|\d*+(?=\) panicked)|(?:(?<=pytest-.)|(?<=[PG]ID: .)|(?<=pid .)|(?<=_ms .)|(?<=_ms: .))[\d.]*+)"
)
_ERROR_LINE = re.compile(r"rror|ERROR|FAIL|failed|ssert|xception|fatal|panic|xpected|not found|^E ")
# An exit code, or a pointer to more, says nothing of the cause.
_BARE_STATUS = re.compile(
    r"^\W*\w*Error: (?:\d{1,3}|\(none\))$|Command failed \W?(?:with )?exit code"
    r"|^npm (?:error|ERR!)(?: *$|  | A complete log| To see)"
)
_RECENT = 256  # texts whose analysis is kept
_LONGEST_STATUS = 3000
_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))


@lru_cache(_RECENT)
def lines_of(text: str) -> frozenset[str]:
    """The distinct lines, without the numbers and indentation that a tool puts before them."""
    return frozenset(filter(None, map(str.lstrip, text.splitlines(), repeat(_GUTTER))))


def words_of(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").translate(_WORD_BYTES).split())


def share_within(part: Set[str], whole: Set[str]) -> float:
    """How much of the text of `part` is in `whole`."""
    common = part & whole
    return sum(map(len, common)) / sum(map(len, part)) if common else 0.0


@lru_cache(_RECENT)
def steady(text: str) -> str:
    """`text` without the times, addresses and scratch names that differ from one run to the next."""
    return _VOLATILE.sub("", text)


@lru_cache(_RECENT)
def error_lines(text: str) -> list[str]:
    """The lines near its end that tell of an error, or else its last lines."""
    lines = text[-3000:].strip().splitlines()
    errors = [line for line in filter(_ERROR_LINE.search, lines) if not _BARE_STATUS.search(line)]
    return [steady(line.strip()) for line in errors or lines[-3:]]


def untagged(error: str) -> str:
    """Without the markup that a harness puts around a tool's error."""
    return re.sub(r"</?\w+_error>", "", error)


def is_empty(call: Call) -> bool:
    return call.result_size < 120 and re.match(_NOTHING, call.result.lower()) is not None


def is_cut(call: Call) -> bool:
    """Whether the harness gave the model only a part, because there was too much."""
    return _says_it_is_cut(call.result)


@lru_cache(_RECENT)
def _says_it_is_cut(text: str) -> bool:
    if "truncated" in text and any(map(text.lower().__contains__, _TRUNCATED)):
        return True
    return any(map(text.__contains__, _CUT))


def is_pending(call: Call) -> bool:
    return call.result_size < _LONGEST_STATUS and re.search(_PENDING, call.result) is not None


def is_transient(call: Call) -> bool:
    return re.search(_TRANSIENT, call.result[-600:]) is not None


def never_started(call: Call) -> bool:
    """Whether a runner, a module or a test file was missing, so that nothing was checked."""
    return any(sign in call.result[-600:] for sign in _MISSING)


def demands_a_read(call: Call) -> bool:
    return re.search(_DEMAND, call.result[:400]) is not None
