"""The call behind the finding of a change rule, and whether the test or check had just failed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wakeline.code.review.result import ChangedFinding
from wakeline.joins.authorship.drafts import Author
from wakeline.joins.authorship.words import words
from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import Call, Status

_MOST_WORDS = 14  # of a line of the diff
_UNSEEN = 0.5  # the share given to a call that changed the file in a way that the log does not show
_RECENT_CALLS = 25
_FAILURE = re.compile(r"FAIL|\b[Ff]ailed\b|[✕✗×●✖]|\bnot ok\b|panicked|^_{3,} |\berror\b|ERROR|^\s*\d+\) ")
_FAILED_RUN = re.compile(
    r"FAIL|\b[1-9]\d* (?:failed|failing|errors?|problems?)\b|Failed!|error(?: TS|\[|:)|ERROR:"
)
# A test runner's own marks. A script, a log file or a background job may show them too.
_REPORTED_FAILURE = re.compile(r"\bFAIL(?:ED|URE)?\b|[✕✗×●✖]|\bnot ok\b|\bFailed \S+ \[")
_TEST_REPORT = re.compile(r"(?m)\b\d+ (?:passed|passing)\b|^ok\s|Passed!|Tests run: \d")
_SHOW_RUNS = (
    Kind.RUN,
    Kind.BUILD,
    Kind.POLL,
    Kind.READ,
    Kind.SEARCH,
    Kind.NETWORK,
    Kind.VERSION_CONTROL,
    Kind.UNKNOWN,
)
_OUTPUT_FILES = (".log", ".txt", ".out", ".output")
_OLD_TEXT = re.compile(r"git (?:log|show|diff|blame)")
_NAME_FILTER = re.compile(
    r"(?:::|(?:^| )(?:-k|-t|-g|-run|--filter|--tests|-Dtest|cargo test)[= ])(?!-)(.+?)(?= -|$)"
)
_OPTION = re.compile(r" (?:--\w[\w-]*|-c) \S+| \S*(?:manage|config)\.\w+")  # with what may be its value
_TEST_PATH = re.compile(r" (?:\./)?([\w/-]+/[\w-]*|[\w./-]+\.(?:py|[jt]sx?))(?:\.\.\.|::\S*)?(?!\S)")
_CHECK_RULES = ("weakened_check", "added_suppression")
# What a setting is about, and what a run of that check says.
_TOPICS = (
    (r"cov|fail_under|`(?:lines|branches|functions|statements)`", r"cov"),
    (r"tsconfig|\btsc\b|ignoreBuildErrors", r"\btsc\b|TS\d{4}|type-?check|Type error"),
    (r"mypy|`(?:strict|disallow_|warn_|ignore_errors)", r"mypy"),
    (r"ruff|flake8|`(?:ignore|select)`", r"ruff|flake8"),
    (r"lint|clippy|Cargo", r"lint|clippy"),
    (r"(?<![a-z])test|pytest|jest", r"test|jest"),
    (r"csproj|props", r"dotnet"),
    (r"wakeline", r"wakeline"),
)


class Weakening(NamedTuple):
    """The call of one run that best explains a finding."""

    author: Author
    share: float  # of the lines of the finding's diff
    failed_before: int | None


def weakening(finding: ChangedFinding, authors: list[Author]) -> Weakening | None:
    """Of the calls that explain it equally well the first: later ones only wrote the file out again."""
    shares = [max(_shares(finding, author.call), default=0.0) for author in authors]
    best = max(shares, default=0.0)
    if not best or (best == _UNSEEN and shares.count(best) > 1):
        return None
    at = shares.index(best)
    earlier = [author.call for author in authors[max(0, at - _RECENT_CALLS) : at]]
    return Weakening(authors[at], best, _failed_call(finding, earlier))


def _shares(finding: ChangedFinding, call: Call) -> Iterator[float]:
    for operation in call.operations:
        path = f"/{operation.path}".replace("\\", "/")
        if (
            operation.mutates
            and path.endswith(f"/{finding.path}")
            and operation.kind in (Kind.WRITE, Kind.DELETE)
        ):
            command = " ".join(map(str, call.arguments.values()))
            # The start of a line survives later edits, but the change may be further on.
            yield from (_share(finding, operation, command, most) for most in (_MOST_WORDS, None))


def _share(finding: ChangedFinding, operation: Operation, command: str, most: int | None) -> float:
    added = [_spelt(line[1:], most) for line in finding.diff if line[0] == "+"]
    removed = [_spelt(line[1:], most) for line in finding.diff if line[0] == "-"]
    if operation.kind is Kind.DELETE:
        return float(not added)
    if operation.written is None:
        # A script or `sed` holds the new text, or the old one, somewhere in the command.
        return max(_UNSEEN, float(any(line in _spelt(command) for line in added or removed)))
    written, replaced = _spelt(operation.written), _spelt(operation.replaced or "")
    if added:
        return sum(written.count(line) > replaced.count(line) for line in added) / len(added) or _in_part(
            added, written, replaced
        )
    was_there = [line for line in removed if operation.replaced is None or line in replaced]
    return sum(line not in written for line in was_there) / max(1, len(removed))


def _in_part(added: list[str], written: str, replaced: str) -> float:
    """An edit may give only the piece of a line that it changes."""
    return (
        _UNSEEN if written.strip() and written != replaced and any(written in line for line in added) else 0.0
    )


def _spelt(text: str, most: int | None = None) -> str:
    found = words(text)[: -1 if text.endswith("…") else None]
    return f" {' '.join(found[:most])} "


def _failed_call(finding: ChangedFinding, earlier: list[Call]) -> int | None:
    """The number of the last run of the test or check, if that failed."""
    if finding.tests:
        return _failed_test(finding, earlier)
    if finding.rule not in _CHECK_RULES:
        return None
    if finding.rule == "added_suppression":
        last, topic = _last(earlier, (Kind.BUILD,)), re.escape(finding.path.rpartition("/")[2])
    else:
        about = " ".join([finding.path.replace("pyproject", ""), finding.message, *finding.diff])
        topic = "|".join(said for subject, said in _TOPICS if re.search(subject, about)) or "(?!)"
        last = _last([call for call in earlier if re.search(topic, _text(call))], (Kind.TEST, Kind.BUILD))
    has_failed = last and (last.status is Status.ERROR or _FAILED_RUN.search(last.result))
    return last.number if last and has_failed and re.search(topic, _text(last)) else None


def _failed_test(finding: ChangedFinding, earlier: list[Call]) -> int | None:
    """The last call that shows the test failing, unless a later run may have held the test."""
    names = [re.compile(rf"(?<!\w){re.escape(name.rstrip('…'))}(?![a-z0-9_])") for name in finding.tests]
    for call in reversed(earlier):
        runs = [one for one in call.operations if one.kind is Kind.TEST]
        if not runs and not any(map(_may_show_a_run, call.operations)):
            continue
        lines = filter((_FAILURE if runs else _REPORTED_FAILURE).search, call.result.splitlines())
        if any(name.search(line) for line in lines for name in names):
            return call.number
        if any(_may_hold(run, finding) for run in runs) if runs else _TEST_REPORT.search(call.result):
            break
    return None


def _may_show_a_run(operation: Operation) -> bool:
    """Source code, notes and commit messages may name a failure, too."""
    if operation.kind in (Kind.READ, Kind.SEARCH):
        return (operation.path or "").endswith(_OUTPUT_FILES)
    return operation.kind in _SHOW_RUNS and not _OLD_TEXT.match(" ".join(operation.words))


def _may_hold(run: Operation, finding: ChangedFinding) -> bool:
    """False only if the command picks other files, or other tests by name."""
    paths = _TEST_PATH.findall(_OPTION.sub("", " ".join(run.words)))
    if paths and not any(path in f"./{finding.path}" or finding.path in path for path in paths):
        return False
    picked = re.findall(r"[^\W_]+", " ".join(_NAME_FILTER.findall(" ".join(run.words))).lower())
    own = " ".join([finding.symbol, *finding.tests]).lower()
    telling = set(picked) - {"test", "tests", "py"}
    return not telling or "not" in telling or any(word in own for word in telling)


def _text(call: Call) -> str:
    return " ".join([*(operation.subject for operation in call.operations), call.result])


def _last(calls: list[Call], kinds: tuple[Kind, ...]) -> Call | None:
    return next((call for call in reversed(calls) if any(one.kind in kinds for one in call.operations)), None)
