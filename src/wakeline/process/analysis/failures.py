"""Whether a call failed, and whether a later one is another try at the same thing."""

import re
from functools import lru_cache

from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import Call, Status

_FAILURE_MARKS = ("FAIL", "fail", "Fail", "rror")
# A pipe to `tail` hides the exit code, and some logs have none.
_FAILED_CHECK = (
    r"(?m)^(?:FAILED[ (]|FAIL\b|--- FAIL|BUILD FAILED|test result: FAILED|error: could not compile)"
    r"|^(?:[#ℹ] fail [1-9]| *[1-9]\d{0,6} fail$|FAILURES!|Failed! |(?:\[INFO\] )?BUILD FAILURE)"
    r"|Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])"
    r"|(?:examples?|tests?),? (?:with )?[1-9]\d{0,6} failure|Some tests failed\."
    r"|(?<![\w.])[1-9]\d{0,6} (?:failed|failing|errors? in \d)\b|: error TS\d"
)
_PROBES = frozenset({Kind.SEARCH, Kind.INSPECT, Kind.LIST, Kind.POLL, Kind.PRINT})
_SCRIPTS = (Kind.RUN, Kind.TEST)
# The share of their words that two tries have in common. An inline script is largely rewritten.
_LEAST_OVERLAP = {
    Kind.RUN: 0.25,
    **dict.fromkeys((Kind.READ, Kind.WRITE, Kind.DELETE, Kind.LIST, Kind.SEARCH), 1.0),
}
CHECKS = frozenset({Kind.TEST, Kind.BUILD})


def has_failed(call: Call) -> bool:
    """A probe that answers no, such as `grep` with no match, has not failed. Nor has a refused call."""
    if call.status is Status.MALFORMED:
        return True
    if call.status is Status.ERROR or (call.exit_code and call.status is Status.OK):
        return not call.operations or call.operations[-1].kind not in _PROBES or reports_failure(call)
    return call.status is Status.OK and _failed_unflagged(call)


def _failed_unflagged(call: Call) -> bool:
    for one in call.operations:
        if one.failed or (one.kind in CHECKS and _tells_of_failure(call.result[-1500:])):
            return True
    return False


def reports_failure(call: Call) -> bool:
    """Whether the call ran a check whose output ends in a report of failure."""
    return any(one.kind in CHECKS for one in call.operations) and _tells_of_failure(call.result[-1500:])


@lru_cache(maxsize=256)
def _tells_of_failure(end: str) -> bool:
    return any(mark in end for mark in _FAILURE_MARKS) and re.search(_FAILED_CHECK, end) is not None


def is_retry(earlier: Call, later: Call) -> bool:
    """Whether `later` goes for what `earlier` was after."""
    aims = _aims(earlier)
    if earlier.status is Status.MALFORMED and not any(aim.path for aim in aims):
        return later.tool == earlier.tool and any(one.kind not in _PROBES for one in later.operations)
    return any(_same_aim(aim, one) for aim in aims[-5:] for one in later.operations)


def _aims(call: Call) -> list[Operation]:
    """What a call was for: its checks and scripts, or else whatever is more than a probe."""
    if len(call.operations) == 1:
        return call.operations
    operations = [one for one in call.operations if one.kind not in _PROBES] or call.operations
    return [one for one in operations if one.kind in CHECKS or one.kind is Kind.RUN] or operations


def _same_aim(earlier: Operation, later: Operation) -> bool:
    if earlier.path and later.path:
        name, other = earlier.path.rpartition("/")[2], later.path.rpartition("/")[2]
        if earlier.kind in _SCRIPTS and later.kind in _SCRIPTS:
            # `repro2.py` is another try at `repro.py`.
            return other.startswith(name.rpartition(".")[0] or name)
        return earlier.kind is later.kind and name == other
    if earlier.kind is not later.kind:
        return False
    if earlier.kind is Kind.VERSION_CONTROL:
        return earlier.words[:2] == later.words[:2]
    return _same_words(earlier.kind, _terms(earlier), _terms(later))


def _same_words(kind: Kind, first: set[str], second: set[str]) -> bool:
    if kind in CHECKS:
        # The whole suite covers one of its tests, but another test does not.
        return bool(first & second) and (second <= first or first <= second or _overlap(first, second) > 0.5)
    return _overlap(first, second) >= _LEAST_OVERLAP.get(kind, 0.4)


def _terms(operation: Operation) -> set[str]:
    words = operation.subject[:600].replace("::", " ").replace("=", " ").split()
    return {word for word in words if not word.startswith("-")}


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 1.0
