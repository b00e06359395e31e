import re
from itertools import pairwise

from wakeline.process.analysis.failures import has_failed, is_retry
from wakeline.process.analysis.requests import Reply, Request
from wakeline.process.analysis.speech import corrects
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Call, Status

_STEPS = 3
_MISSPELT = 0.85  # `confg.yml` is this like `config.yml`, and `a1.py` is not this like `a2.py`


def correctability(requests: list[Request]) -> float | None:
    """The share of failures and of the user's corrections that were mended within 3 replies.

    A failure is mended when the same thing succeeds: the same file is edited, the same test or its suite
    passes, the same command runs through, a misspelt file is read.
    An unrelated success is no recovery. A probe that answers no,
    such as `grep` with no match, is no failure, and a denial belongs to `authority_handoff`.

    A correction is a message of the user such as "no, that's wrong" or "it still fails"; a tool result
    never is. It is mended by a successful change to something that it names, or that the agent had
    just changed. One that needs only an answer in words is left out.

    The share is multiplied by 1 − 0.3 × the higher risk of `context_coupling` and `tool_call_chain`.
    The term is null where nothing failed and nothing was corrected.
    """
    mended = _failures_mended([reply for request in requests for reply in request.replies])
    for before, request in pairwise(requests):
        if before.calls and _changes(request.calls) and corrects(request.text, before.closing):
            mended.append(_correction_mended(before, request))
    return sum(mended) / len(mended) if mended else None


def _failures_mended(replies: list[Reply]) -> list[bool]:
    mended = []
    for index, reply in enumerate(replies):
        for call in filter(has_failed, reply.calls):
            later = [other for near in replies[index + 1 : index + 1 + _STEPS] for other in near.calls[:20]]
            mended.append(any(_succeeded(other) and _tries_again(call, other) for other in later))
    return mended


def _tries_again(failed: Call, later: Call) -> bool:
    if is_retry(failed, later):
        return True
    missed, found = _name_read(failed), _name_read(later)
    if not (missed and found):
        return False
    from difflib import SequenceMatcher

    return SequenceMatcher(None, missed, found).ratio() > _MISSPELT


def _name_read(call: Call) -> str:
    paths = (
        operation.path for operation in call.operations if operation.kind is Kind.READ and operation.path
    )
    return next(paths, "").rpartition("/")[2][:100]


def _succeeded(call: Call) -> bool:
    return call.status is Status.OK and not has_failed(call)


def _changes(calls: list[Call]) -> list[str]:
    return [
        operation.path or operation.subject[:200]
        for call in calls
        for operation in call.operations
        if operation.mutates
    ]


def _correction_mended(before: Request, request: Request) -> bool:
    calls = [call for reply in request.replies[:_STEPS] for call in reply.calls if _succeeded(call)]
    if not set(_changes(before.calls)).isdisjoint(_changes(calls)):
        return True
    written = [operation.written or "" for call in calls for operation in call.operations]
    done = " ".join([*(change.rpartition("/")[2] for change in _changes(calls)), *written]).lower()
    asked = request.text[:600].lower()
    named = [*re.findall(r"\w{5,}", asked), *re.findall(r"\w+\.[a-z]{2,4}\b", asked)]
    return any(word in done for word in named)
