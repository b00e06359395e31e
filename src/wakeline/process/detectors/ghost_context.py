import math
import re
from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.core.wording import compact, counted, first_few
from wakeline.process.analysis import results
from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.payloads import Payload, is_machine_made, judge_payload, origin_of, size_of
from wakeline.process.analysis.phrases import (
    calls_in_words,
    name_of,
    producer,
    producers,
    sentence,
    tool_shape,
)
from wakeline.process.analysis.step import Step
from wakeline.process.billing import CHARACTERS_PER_TOKEN
from wakeline.process.evictions import EvictionWatcher
from wakeline.process.operation import Kind
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector
from wakeline.process.trajectory import MAIN, Agent, Call, Gap

_ABOUT = 0.88  # of the token limit: the count is an estimate
_DOUBTFUL, _SURE, _REPLACED = 0.35, 0.66, 0.85
_LONG_STAY = 40
_NOISE_WORTH_SHOWING, _WORTH_SHOWING = 3000, 9500  # tokens
_COMMAND_SHOWN = 50  # characters
_WORTH_SHOWING_OF = {
    **dict.fromkeys((Kind.TEST, Kind.BUILD, Kind.INSTALL), _NOISE_WORTH_SHOWING),
    Kind.LIST: 4000,
    Kind.SEARCH: 7500,
}
_SHORT_STAY = 15  # calls; what stays less long counts half
_TEST_LOG = ("test output", "Run the tests with a quiet reporter, or show only the failures and the summary.")
_CUT_SEARCH = (
    "search matches, more than the tool would show",
    "Have the agent list the matching files first, or narrow the pattern and the folder.",
)
_SEVERAL = ("output", "Have the agent cut each command's output to the part that it needs.")
_DIAGNOSTICS = (
    "error messages",
    "Have the agent look at the first errors only, or check just the files that it changed.",
)
_PROGRESS = ("a build's progress lines", "Build with the tool's quiet flag, such as `cargo -q`.")
_PROGRESS_WORDS = ("Compiling", "Checking", "Downloading", "Downloaded", "Building", "Collecting")
_PROGRESS_LINE = re.compile(rf"\b(?:{'|'.join(_PROGRESS_WORDS)}) \S")
_CARRIED = 100_000  # tokens times the calls that they stay for
_AUDIT = re.compile(r"(?i)\baudit")
_FAILURE = re.compile(r"\bFAIL\b|\berror\b")
_PASSED = re.compile(r"✓|\bPASS|\(pass\)|\.\.\. ok\b")
_OPENING = 600  # characters
_PACKAGES = (
    "file names, mostly of installed packages",
    "Have the agent leave out `node_modules` and other installed packages when it lists or searches.",
)
_WORDING = {
    Payload.NOISE: (
        "install or build output",
        "Run it quietly, or send it to a file and show the last lines.",
    ),
    Payload.JOB: ("a running job's output", "Send the job's output to a file, and show its last lines."),
    Payload.OUTPUT: (
        "raw output",
        "Have the agent ask for a summary, or filter the output with `tail` or `grep`.",
    ),
    Payload.LISTING: ("file names", "Have the agent list one folder at a time, or search by name."),
    Payload.MATCHES: (
        "search matches",
        "Have the agent narrow the search, or list the matching files first.",
    ),
    Payload.CUT: ("overlong, truncated output", "Have the agent ask for the part that it needs."),
    Payload.MACHINE_MADE: (
        "log, lock-file or minified text",
        "Have the agent search such files, not read them.",
    ),
    Payload.GENERATED: (
        "generated or vendored code",
        "Have the agent search such code for the one definition that it needs.",
    ),
    Payload.PAGE: ("fetched text", "Have the agent save a page to a file, and extract what it needs."),
    Payload.UNUSED: (
        "text that hardly comes up again",
        "Have the agent search first, and read only those lines.",
    ),
    Payload.REFUSED: (
        "arguments that were refused",
        "Have the agent check a path or a command before it sends much text.",
    ),
    Payload.SUPERSEDED: (
        "file again",
        "Have the agent re-read only the lines that changed.",
    ),
}


class _StalePayload(Struct):
    step: Step
    payload: Payload
    certainty: float
    stay: int  # further calls
    replaced_at: int = 0
    is_duplicate: bool = False  # the copy that replaced it was a needless one, and takes the blame


@detector(
    dimension="context",
    prior=Weights(-3.7, {"evidence": 4.5, "amount": 1.0}),
    paper_threshold=0.45,
    limits={"tokens": 2000, "calls": 10},
    needs=(
        Gap.RESULTS,
        Gap.READS,
    ),
)
def ghost_context(view: View) -> Evidence:
    """A large result that is of no use stays in the context for many further calls.

    Large is about 2,000 `tokens`, and many is ten `calls` before a compaction. Of no use are install
    and build noise, raw dumps, long listings and floods of matches, logs, minified or binary files, a file
    that never comes up again, and a copy of a file that a later full copy replaced. The waste is the
    payload, counted once, though the model is sent it again with every further turn.

    ```text
     3  find . -type f           9,000 tokens of paths
        ... 47 more calls, each with those paths in the context
    ```

    Files that are still being worked on are exempt, as are the prompt, plans, summaries and the
    reports of subagents.

    Payloads of one command are one finding. It is minor under 3,000 tokens of logs or the output of a
    check, 4,000 of file names, 7,500 of search matches, and about 10,000 of anything that the agent may have
    needed in part, such as error messages, or in a subagent, whose context is soon dropped. Smaller ones
    count where they add up to twice that. Minor too is what the user asked it to read, and what
    leaves the context soon.
    """
    ghosts, in_use = _sort_out(view)
    carried = sum(ghost.certainty * _tokens(ghost.step) * min(ghost.stay, _LONG_STAY) for ghost in ghosts)
    surest = max((ghost.certainty for ghost in ghosts), default=0.0)
    # A doubtful payload is named only where the case rests on it.
    bar = max(_DOUBTFUL, min(_SURE, surest))
    return Evidence(
        score=surest,
        features={"amount": math.log1p(min(carried / view.limits["tokens"] / view.limits["calls"], 20))},
        sightings=[
            _sighting(group, view) for group in _by_cause(ghost for ghost in ghosts if ghost.certainty >= bar)
        ],
        exemptions=exemptions(("material that is being worked with", number) for number in in_use),
    )


def _sort_out(view: View) -> tuple[list[_StalePayload], list[int]]:
    """Of the large payloads that stay: those that may be useless, and the calls of the others."""
    history = view.derived(History)
    smallest = view.limits["tokens"] * _ABOUT
    large = [step for step in history.steps if _tokens(step) >= smallest and step.number not in view.exempt]
    ends, replaced = _last_calls_before_compactions(view.agent), _replaced_at(large)
    repeated = {repeat.step.number for repeat in history.repeats if repeat.is_plain}
    ghosts, in_use = [], []
    for step in large:
        end = ends[bisect_left(ends, step.number)]
        if step.call.pruned or end - step.number < view.limits["calls"]:
            continue
        if end - (since := replaced.get(step.number, end)) >= view.limits["calls"]:
            ghosts.append(
                _StalePayload(step, Payload.SUPERSEDED, _REPLACED, end - since, since, since in repeated)
            )
        elif judged := judge_payload(step, history):
            ghosts.append(
                _StalePayload(step, judged[0], _with_size(judged[1], step, view), end - step.number)
            )
        else:
            in_use.append(step.number)
    return ghosts, in_use


def _tokens(step: Step) -> int:
    return size_of(step) // CHARACTERS_PER_TOKEN


def _with_size(certainty: float, step: Step, view: View) -> float:
    """The larger a dump, the less of it can have been wanted."""
    return float(1 - (1 - certainty) ** min(2.0, math.sqrt(_tokens(step) / view.limits["tokens"])))


def _last_calls_before_compactions(agent: Agent) -> list[int]:
    """The last call before each compaction or silent pruning, and the last call of all."""
    ends, last, evictions = [], 0, EvictionWatcher()
    for event in agent.events:
        if type(event) is Call:
            last = event.number
        elif evictions.update(event):
            ends.append(last)
    return [*ends, last]


def _replaced_at(large: list[Step]) -> dict[int, int]:
    """For a read, the later call that showed nearly all of that file's text again."""
    latest: dict[str | None, Step] = {}
    replaced = {}
    for step in large:
        if len(step.operations) == 1 and step.kinds == {Kind.READ}:
            earlier = latest.get(step.operations[0].path)
            if earlier and _is_full_copy(earlier, step):
                replaced[earlier.number] = step.number
            latest[step.operations[0].path] = step
    return replaced


def _is_full_copy(earlier: Step, later: Step) -> bool:
    whole = later.operations[0].path and later.operations[0].lines is None and not later.operations[0].filters
    return (
        bool(whole and not results.is_cut(later.call))
        or results.share_within(earlier.lines, later.lines) >= 0.8
    )


def _by_cause(ghosts: Iterable[_StalePayload]) -> Iterable[list[_StalePayload]]:
    groups: dict[object, list[_StalePayload]] = {}
    for ghost in ghosts:
        origin = origin_of(ghost.step)
        file = origin.viewed[:1] if origin.kinds == {Kind.READ} else None
        groups.setdefault((_wording(ghost), tool_shape(origin, producer(origin)), file), []).append(ghost)
    return groups.values()


def _wording(ghost: _StalePayload) -> tuple[str, str]:
    source = producer(origin_of(ghost.step))
    kind, result = source and source.kind, ghost.step.call.result
    if _is_of_several_commands(ghost.step):
        return _SEVERAL
    if kind in CHECKS and _is_progress(result):
        return _PROGRESS
    if kind is Kind.BUILD and _is_diagnostics(ghost.step):
        return _DIAGNOSTICS
    if kind is Kind.LIST and source and not (source.path or source.via_shell):
        return _WORDING[Payload.OUTPUT]  # of a tool that lists other things than files
    if kind is Kind.TEST and ghost.payload is not Payload.REFUSED:
        return _TEST_LOG
    if kind is Kind.LIST and 2 * (
        result.count("/node_modules/") + result.count("/site-packages/")
    ) > result.count("\n"):
        return _PACKAGES
    if ghost.payload is Payload.CUT and kind in (Kind.SEARCH, Kind.LIST):
        return _CUT_SEARCH if kind is Kind.SEARCH else _WORDING[Payload.LISTING]
    return _WORDING[ghost.payload]


def _is_worth_showing(group: list[_StalePayload], view: View) -> bool:
    first = group[0]
    sizes = [_tokens(one.step) / (1 + (one.stay < _SHORT_STAY)) for one in group if not one.is_duplicate]
    carried = sum(_tokens(one.step) * one.stay for one in group)
    if not sizes or carried < _CARRIED or _was_asked_for(first, view):
        return False
    if first.payload in (Payload.UNUSED, Payload.SUPERSEDED):  # a file that the work was about, most likely
        return sum(sizes) >= _WORTH_SHOWING and len(group) > 1
    bar = _WORTH_SHOWING if view.agent.id != MAIN else _size_worth_showing(first)
    return max(sizes) >= bar or (sum(sizes) >= 2 * bar and not _is_diagnostics(first.step))


def _size_worth_showing(ghost: _StalePayload) -> int:
    """The more of a payload the agent may have needed, the larger it must be."""
    origin = origin_of(ghost.step)
    source = producer(origin)
    is_bounded = any(one.lines or one.filters for one in origin.operations)
    if Kind.READ in origin.kinds and (is_bounded or not is_machine_made(origin)):
        return 2 * _WORTH_SHOWING
    is_cut_down = any("head" in one.filters or "tail" in one.filters for one in origin.operations)
    if is_cut_down or _wording(ghost) in (_SEVERAL, _WORDING[Payload.OUTPUT]) or _is_diagnostics(ghost.step):
        return _WORTH_SHOWING
    if _wording(ghost) is _PACKAGES or is_machine_made(origin):
        return _NOISE_WORTH_SHOWING
    return _WORTH_SHOWING_OF.get(source.kind, _WORTH_SHOWING) if source else _WORTH_SHOWING


def _is_of_several_commands(step: Step) -> bool:
    """Then the log does not say which of them printed it."""
    return len(producers(origin_of(step))) > 1


def _is_progress(text: str) -> bool:
    """A compiler or a package manager names each unit, also where a test run only began with a build."""
    half = (text.count("\n") + text.count("\\n")) / 2
    # Counting the words is far quicker than the pattern, and rules most output out.
    return sum(map(text.count, _PROGRESS_WORDS)) > half and len(_PROGRESS_LINE.findall(text)) > half


def _is_diagnostics(step: Step) -> bool:
    """A failed check's errors are what the agent needs, unless lines of passed tests drown them."""
    text = step.call.result
    has_errors = step.failed or _FAILURE.search(text, 0, _OPENING) is not None
    is_check = not origin_of(step).kinds.isdisjoint(CHECKS)
    return is_check and has_errors and len(_PASSED.findall(text)) < text.count("\n") / 4


def _is_research(step: Step) -> bool:
    """A tool's search of a service or fetch of a page, whose size the agent does not choose."""
    is_elsewhere = step.kinds <= {Kind.SEARCH, Kind.NETWORK} and not any(
        one.path or one.via_shell for one in step.operations
    )
    return is_elsewhere and not {"query", "url"}.isdisjoint(step.call.arguments)


def _was_asked_for(ghost: _StalePayload, view: View) -> bool:
    """Research, a sweep for an audit, or a file, a page or a linter that the user named."""
    origin, requests = origin_of(ghost.step), view.derived(History).requests
    request = requests[origin.request - 1] if 0 < origin.request <= len(requests) else ""
    if _is_research(origin) or (ghost.payload is Payload.MATCHES and _AUDIT.search(request)):
        return True
    if origin.kinds == {Kind.READ} and ghost.payload is not Payload.SUPERSEDED:
        return any(path.rpartition("/")[2] in request for path in origin.viewed)
    if origin.kinds == {Kind.NETWORK}:
        return any(one.subject in request for one in origin.operations if one.subject)
    return "lint" in tool_shape(origin, producer(origin)) and re.search(r"(?i)\blint", request) is not None


def _sighting(group: list[_StalePayload], view: View) -> Sighting:
    first, numbers = group[0], [ghost.step.number for ghost in group]
    what, advice = _wording(first)
    size, stay = (
        compact(sum(_tokens(ghost.step) for ghost in group)),
        counted(max(ghost.stay for ghost in group), "more call"),
    )
    stay = f"up to {stay}" if group[1:] else stay
    if first.replaced_at:
        told = f"{size} tokens, which stayed for {stay} after call {first.replaced_at} had read the {what}"
    else:
        told = f"{size} tokens of {what}, which stayed in the context for {stay}"
    return Sighting(
        calls=numbers,
        message=sentence(
            f"{calls_in_words(numbers)}, {'such as ' * bool(group[1:])}{_source_name(first.step)}, "
            f"brought {told}"
        ),
        advice=advice,
        waste={ghost.step.number: _tokens(ghost.step) for ghost in group if not ghost.is_duplicate},
        minor=not _is_worth_showing(group, view),
    )


def _source_name(step: Step) -> str:
    origin = origin_of(step)
    source = producer(origin)
    if _is_of_several_commands(step):
        shapes = dict.fromkeys(tool_shape(origin, one) for one in producers(origin))
        name = f"a line with {first_few([f'`{shape}`' if shape else 'a script' for shape in shapes], 3)}"
    elif source and source.words and len(origin.operations) > 1:
        name = f"`{excerpt(' '.join(source.words), _COMMAND_SHOWN)}`"
    else:
        name = name_of(origin)
    return name if origin is step else f"{name} from call {origin.number}"
