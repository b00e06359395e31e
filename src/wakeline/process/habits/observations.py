"""What one run shows that would be a habit if other runs showed it too."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.process.analysis import results
from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.history import History
from wakeline.process.analysis.payloads import origin_of
from wakeline.process.analysis.phrases import producer, shape_of, tool_shape
from wakeline.process.analysis.polling import is_busy
from wakeline.process.analysis.step import LOOKS, TALK, Step
from wakeline.process.billing import CHARACTERS_PER_TOKEN, Bill, Bills, Waste
from wakeline.process.habits.failures import failure_of, is_plain_name
from wakeline.process.habits.model import HabitKind, Observation, Remedy
from wakeline.process.operation import Kind
from wakeline.process.operations.names import plain_name
from wakeline.process.rule import tokens_of
from wakeline.process.scoring import Assessment
from wakeline.process.trajectory import Agent, Call, Gap, Interrupt, Message, Status, Turn

_FLOOD, _LARGE_READ, _LARGE_REWRITE = 3000, 500, 10_000  # tokens
_CACHE_SECONDS = 280  # a cache lives five minutes from the start of the request that last used it
_HOUR = 3600
_LOOK_AHEAD = 6  # calls
_FLOODING = {
    Kind.TEST: "test",
    Kind.BUILD: "build",
    Kind.INSTALL: "build",
    Kind.SEARCH: "search",
    Kind.LIST: "list",
}
# What is refused there is one script, task or file, and not the program.
_ALL_PURPOSE = LOOKS | {Kind.RUN, Kind.DELEGATE, Kind.INSPECT}
_FORMATTING_CLUES = ("format", "code style", "prettier/", "diff in")  # far quicker to seek than the pattern
_ON_FORMATTING = re.compile(
    r"(?i)would (?:be )?reformat|formatter would|code style issues|not (?:properly )?formatted"
    r"|prettier/prettier"
    r"|format(?:ting)? (?:issues|errors|violations|check failed)"
    r"|^diff in \S+(?: at line |:)\d|error WHITESPACE",
    re.MULTILINE,
)
_RUNNERS = ("npx", "bunx", "pnpm exec", "uv run", "poetry run")
_FORMATTER = re.compile(r"fix|format|fmt|--write|prettier|black|spotless")
_MISMATCH = re.compile(
    r"(?i)not found in|found \d+ matches|multiple occurrences|not find|find expected|not match"
    r"|no match|not appear|not apply|failed to (?:find|apply)"
)


class _Case(Struct):
    kind: HabitKind
    key: str
    subject: str
    steps: Sequence[Step]
    pointless: bool = False
    error: str = ""
    remedy: Remedy | None = None


def observe(assessment: Assessment) -> list[Observation]:
    run, found = assessment.trajectory, []
    for viewer in assessment.viewers:
        history, agent = viewer.derived(History), viewer.agent.id
        cases = [*_reading(history, run.cwd), *_floods(history), *_polling(history), *_refusals(history)]
        cases += [] if Gap.RESULTS in run.gaps else _failures(history)
        found += [*_merged(cases, agent, assessment.bills), *_rebuilds(assessment.bills, viewer.agent)]
    return [*found, *_standing_context(assessment)]


def _standing_context(assessment: Assessment) -> Iterator[Observation]:
    for finding in assessment.card.findings:
        if finding.rule == "oversized_rules" and (tokens := finding.wasted_tokens):
            waste = assessment.bills.waste(finding.agent, {0: tokens}, ())
            yield Observation(
                "oversized_rules", "", "", finding.agent, [0], tokens, waste, remedy=Remedy("trim")
            )


def _merged(cases: list[_Case], agent: str, bills: Bills) -> Iterator[Observation]:
    alike: dict[tuple[str, str], list[_Case]] = {}
    for case in cases:
        alike.setdefault((case.kind, case.key), []).append(case)
    for first, *others in alike.values():
        tokens = {step.number: tokens_of(step.call) for case in (first, *others) for step in case.steps}
        remedy = next((case.remedy for case in (first, *others) if case.remedy), None)
        waste = bills.waste(agent, tokens, tokens if first.pointless else ())
        calls, total = list(tokens), sum(tokens.values())
        yield Observation(
            first.kind, first.key, first.subject, agent, calls, total, waste, first.error, remedy
        )


def _failures(history: History) -> Iterator[_Case]:
    for step in history.steps:
        later = history.steps[step.number : step.number + _LOOK_AHEAD]
        if step.failed and is_mismatch(step):
            old = "".join(one.replaced or "" for one in step.operations) or step.text
            yield _Case(
                "edit_mismatch", "", "", [step], True, remedy=Remedy("tabs" if "\t" in old else "copy")
            )
        elif (step.failed or step.is_suite) and _is_about_formatting(step):
            yield _Case("formatting_lint", "", _linter(step), [step], True, remedy=_formatter(later))
        elif failure := failure_of(step, later):
            error = excerpt(failure.error, 80)
            yield _Case("repeated_failure", failure.key, failure.subject, [step], True, error, failure.remedy)


def is_mismatch(step: Step) -> bool:
    is_edit = step.kinds == {Kind.WRITE} and step.call.status is not Status.DENIED
    return (
        is_edit and not results.demands_a_read(step.call) and bool(_MISMATCH.search(step.call.result[:300]))
    )


def _is_about_formatting(step: Step) -> bool:
    if step.kinds.isdisjoint({Kind.BUILD, Kind.VERSION_CONTROL}):
        return False
    has_clue = any(map(step.call.result.lower().__contains__, _FORMATTING_CLUES))
    return has_clue and _ON_FORMATTING.search(step.call.result) is not None


def _linter(step: Step) -> str:
    checks = [one for one in step.operations if one.kind in CHECKS]
    formatters = [one for one in checks if _FORMATTER.search(" ".join(one.words[:3]))]
    formatters = formatters or [one for one in checks if one.kind is Kind.BUILD]
    return shape_of((formatters or checks or step.operations)[-1].words)


def _formatter(later: Sequence[Step]) -> Remedy | None:
    for step in later:
        for one in (one for one in step.operations if one.via_shell and one.kind is Kind.WRITE and one.words):
            flags = [word for word in one.words if word in ("--write", "--fix", "-w")]
            runners = [runner for runner in _RUNNERS if f"{runner} {one.words[0]}" in step.text]
            if _FORMATTER.search(command := " ".join([*runners[:1], shape_of(one.words), *flags])):
                return Remedy("format", (command,))
    return None


def _floods(history: History) -> Iterator[_Case]:
    for step in history.steps:
        if step.call.result_size < _FLOOD * CHARACTERS_PER_TOKEN:
            continue
        origin = origin_of(step)
        source = producer(origin)
        if (
            source
            and source.kind in _FLOODING
            and Kind.READ not in origin.kinds
            and (source.path or source.via_shell)  # a service's search has no files to list first
            and (shape := tool_shape(origin, source))
        ):
            is_packages = 2 * step.call.result.count("node_modules/") > step.call.result.count("\n")
            how = "packages" if is_packages and source.kind is Kind.LIST else _FLOODING[source.kind]
            yield _Case("flooding_command", shape, shape, [step], remedy=Remedy(how))


def _reading(history: History, folder: str | None) -> Iterator[_Case]:
    for step in filter(_is_large_read, history.steps):
        *folders, name = step.viewed[0].removeprefix(f"{folder}/").split("/")
        is_prose = name.endswith(".md")
        # Guides that are named in capitals, as skills are, count together wherever they lie.
        is_standing = is_prose and name.removesuffix(".md").isupper()
        subject = name if is_standing else "/".join([*folders[-1:], name])
        if is_plain_name(subject):
            remedy = Remedy("shorten" if is_standing else "guide" if is_prose else "source")
            yield _Case("repeated_reading", subject, subject, [step], remedy=remedy)


def _is_large_read(step: Step) -> bool:
    """Of one guide, or of one whole source file: to read a range of that is the mend."""
    if step.kinds != {Kind.READ} or len(set(step.viewed)) != 1:
        return False
    is_whole = step.viewed[0].endswith(".md") or not any(one.lines for one in step.operations)
    return is_whole and step.call.result_size > _LARGE_READ * CHARACTERS_PER_TOKEN


def _polling(history: History) -> Iterator[_Case]:
    for spell in filter(is_busy, history.waits):
        shapes = Counter(tool_shape(origin, producer(origin)) for origin in map(origin_of, spell))
        yield _Case("busy_polling", "", shapes.most_common(1)[0][0], spell, True)


def _refusals(history: History) -> Iterator[_Case]:
    """To turn down an edit or a plan is to steer the work, and no habit."""
    stopped = set(_interrupted(history))
    for step in history.steps:
        is_refused = step.call.status is Status.DENIED or step.number in stopped
        source = (
            producer(step) if is_refused and step.kinds.isdisjoint(TALK | {Kind.WRITE, Kind.POLL}) else None
        )
        if source and (shape := tool_shape(step, source)):
            how = "allow" if "sandbox" in step.call.result[:300] else "ask"
            if how == "allow" or source.kind not in _ALL_PURPOSE:
                yield _Case("refused_call", shape, shape, [step], True, remedy=Remedy(how))


def _interrupted(history: History) -> Iterator[int]:
    last = 0
    for event in history.agent.events:
        if type(event) is Interrupt:
            yield last
        elif type(event) in (Call, Turn):
            last = event.number if type(event) is Call and event.status is not Status.OK else 0


def _rebuilds(bills: Bills, whose: Agent) -> Iterator[Observation]:
    agent, waste, calls, causes = whose.id, Waste(), [], Counter[str]()
    changes = _changes_of_the_prompt(whose)
    for at in bills.conversation[agent][1:]:
        before, bill = bills.all[at - 1], bills.all[at]
        pause = bill.time - before.time if bill.time and before.time else 0
        is_late = pause >= _CACHE_SECONDS
        if (tokens := _rewritten(before, bill, is_late)) and not bills.compacted_before(agent, at):
            waste.rewritten.append((at, tokens))
            calls.append(bills.call_before(agent, at))
            causes[_why_lost(bill, pause, changes.get(calls[-1], "unexplained"))] += tokens
    if calls:
        total, remedy = sum(tokens for _, tokens in waste.rewritten), Remedy(causes.most_common(1)[0][0])
        yield Observation("cache_rebuild", "", "", agent, calls, total, waste, remedy=remedy)


def _changes_of_the_prompt(agent: Agent) -> dict[int, str]:
    """By call, the remedy for what may have changed the start of the prompt after it."""
    pairs = pairwise(event for event in agent.events if isinstance(event, Call | Message))
    spoken = (one.number for one, after in pairs if isinstance(one, Call) and isinstance(after, Message))
    loading = (call.number for call in agent.calls if plain_name(call.tool) == "tool_search")
    return dict.fromkeys((0, *spoken), "prefix_changed") | dict.fromkeys(loading, "tools_loaded")


def _why_lost(bill: Bill, pause: float, change: str) -> str:
    if pause < _CACHE_SECONDS:
        return change
    return "pause" if pause < _HOUR and bill.usage.cache_write > bill.usage.cache_write_1h else "break"


def _rewritten(before: Bill, bill: Bill, is_late: bool) -> int:
    """The tokens that this request paid for anew. Caches that bill no writes also miss by chance."""
    usage, held = bill.usage, before.usage.context
    was_cached = before.usage.cache_read + before.usage.cache_write > held / 2 and before.model == bill.model
    lost = min(held - usage.cache_read, usage.cache_write or usage.input * is_late)
    return lost if was_cached and usage.context >= held and lost >= max(_LARGE_REWRITE, held / 2) else 0
