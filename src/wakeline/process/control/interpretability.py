import re
from collections import deque
from collections.abc import Iterator

from wakeline.process.analysis.requests import Reply, Request
from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import Call
from wakeline.process.vocabulary import vocabulary

_RECENT_REPLIES = 3
_LONGEST_REASON = 4000
_LONGEST_ENDING = 4
_REASON_ARGUMENTS = ("description", "explanation", "justification", "reason", "thought", "instruction")
_ENQUIRIES = frozenset({Kind.READ, Kind.SEARCH, Kind.NETWORK, Kind.TEST})
_EMPTY_WORDS = vocabulary("""
    the and for with this that from file files new src lib app tmp usr com www http https self import print
    return def class true false none null get set run all not use let now
""")


def interpretability(requests: list[Request]) -> float | None:
    """The share of actions for which the agent gave a reason or a plan that names what it acts on.

    An action is a call that changes something. Looking around needs no reason and earns no credit;
    only in a run that changes nothing do its distinct reads, searches and tests count instead.

    The reason may stand in the reply that made the call, in the three replies before it, in visible
    reasoning, in the call's own description or in the latest to-do list. It must name the file, a
    symbol in the edit, or a word of the command.

    - Counts: "`parse_date` drops the zone, so I'll fix dates.py", then an edit of `dates.py`.
    - Does not: "Let me fix that", then the same edit.

    The share is multiplied by 1 − 0.5 × the risk of `ghost_context`. The term is null with no action,
    where the agent's only reasoning is encrypted, and where an abridged log keeps none of its words.
    """
    replies = [reply for request in requests for reply in request.replies]
    acts = _changes_anything(replies)
    judged: dict[object, bool] = {}
    is_silent = True
    for request in requests:
        for key, reason, actions in _with_reasons(request, acts=acts):
            if key not in judged:
                judged[key] = _names_any(reason, actions)
                is_silent &= reason.isspace()
    if not judged or (is_silent and _withholds_reasons(replies)):
        return None
    return sum(judged.values()) / len(judged)


def _changes_anything(replies: list[Reply]) -> bool:
    return any(
        operation.mutates for reply in replies for call in reply.calls for operation in call.operations
    )


def _withholds_reasons(replies: list[Reply]) -> bool:
    is_abridged = not replies[-1].turn.text and any(
        call.cut_by_log for reply in replies for call in reply.calls
    )
    return is_abridged or any(reply.turn.hidden_reasoning for reply in replies)


def _with_reasons(request: Request, *, acts: bool) -> Iterator[tuple[object, str, list[Operation]]]:
    """Each action of `request` under a key, with all that was said in the run-up to it."""
    recent: deque[str] = deque(maxlen=_RECENT_REPLIES + 1)
    plan = ""
    for reply in request.replies:
        recent.append(f"{reply.turn.reasoning[-_LONGEST_REASON:]} {reply.turn.text[-_LONGEST_REASON:]}")
        for call in reply.calls:
            if call.operations and call.operations[0].kind in (Kind.PLAN, Kind.ASK):
                plan = _plan(call) or plan
            elif actions := _actions(call, acts=acts):
                key = call.number if acts else (actions[0].path, actions[0].subject)
                yield key, " ".join([*recent, plan, *_own_reasons(call)]), actions[:10]


def _actions(call: Call, *, acts: bool) -> list[Operation]:
    if acts:
        return [operation for operation in call.operations if operation.mutates]
    return [operation for operation in call.operations if operation.kind in _ENQUIRIES]


def _plan(call: Call) -> str:
    text = " ".join(map(str, call.arguments.values()))
    return text[:_LONGEST_REASON] if len(text) > 30 else ""


def _own_reasons(call: Call) -> list[str]:
    return [text for key in _REASON_ARGUMENTS if isinstance(text := call.arguments.get(key), str)]


def _names_any(reason: str, actions: list[Operation]) -> bool:
    if reason.isspace():
        return False
    lowered = reason.lower()
    if any(_has_word(lowered, name) for action in actions for name in _names(action)):
        return True
    code = " ".join(f"{action.replaced or ''} {action.written or ''}" for action in actions)
    return not code.isspace() and any(symbol in code for symbol in _symbols(reason))


def _names(action: Operation) -> list[str]:
    file = (action.path or "").rpartition("/")[2]
    text = f"{file.rpartition('.')[0]} {action.subject[:200]}".lower()
    words = [word for word in re.findall(r"[^\W\d_]{3,}", text) if word not in _EMPTY_WORDS]
    return [file.lower(), *words] if file else words


def _has_word(text: str, word: str) -> bool:
    """Whether `text` has `word`, perhaps with an ending: `commit` is in "committing"."""
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        ending = text[end : end + _LONGEST_ENDING + 1]
        if not text[start - 1 : start].isalpha() and not (len(ending) > _LONGEST_ENDING and ending.isalpha()):
            return True
        start = text.find(word, end)
    return False


def _symbols(reason: str) -> set[str]:
    """Words that are spelled like code: `snake_case`, `camelCase` or in backticks."""
    words = {
        word.strip("`'\"*.,:;()") for word in reason.split() if "_" in word or "`" in word or _humped(word)
    }
    return {word for word in words if len(word) > 3}


def _humped(word: str) -> bool:
    return not (word.islower() or word.istitle() or word.isupper()) and word[0].isalpha()
