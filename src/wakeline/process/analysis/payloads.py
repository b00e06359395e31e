"""Judging how useless a large result is to keep in the context."""

import re
from enum import Enum

from wakeline.process.analysis import results
from wakeline.process.analysis.history import History
from wakeline.process.analysis.step import CHANGES, TALK, Step, spelled
from wakeline.process.operation import Kind

_MACHINE_MADE = re.compile(r"(?:\.(?:log|lock|map|min\.\w+|sum|bin|so|o|pyc|svg|snap)|[-.]lock\.\w+)$")
_GENERATED = re.compile(r"/(?:node_modules|dist|gen|generated|__generated__)/|\.pb\.go$")
_LONG_LINE = 1500
_MANY_TAGS = 10
_HEADER = 200  # characters that a harness may put before the output
_NOISY = frozenset({Kind.INSTALL, Kind.BUILD, Kind.POLL})
_SOURCES = frozenset({Kind.READ, Kind.VERSION_CONTROL})
_ASIDES = frozenset({Kind.INSPECT, Kind.PRINT})  # a count or a heading before the text
_MARKUP = ("<div", "<script", "<meta", "<span", "\\u003c")


class Payload(Enum):
    """The kinds of large result that are of little use."""

    NOISE = "noise"  # of an install or a build
    JOB = "job"  # of something that ran in the background
    OUTPUT = "output"  # of a test or a program
    LISTING = "listing"
    MATCHES = "matches"
    CUT = "cut"
    MACHINE_MADE = "machine_made"
    GENERATED = "generated"
    PAGE = "page"
    UNUSED = "unused"
    REFUSED = "refused"
    SUPERSEDED = "superseded"


def judge_payload(step: Step, history: History) -> tuple[Payload, float] | None:
    """What the result is, and how surely it is useless. None for material that the work needs."""
    kinds = origin_of(step).kinds
    if size_of(step) > 2 * step.call.result_size:
        return Payload.REFUSED, 0.55
    if not kinds.isdisjoint(TALK | {Kind.DELEGATE}) or kinds <= CHANGES or _is_report(step, history):
        return None
    is_diff = "diff --git " in step.call.result[:_HEADER]
    if is_diff and step.request in history.studies:  # it is the very thing under review
        return None
    if is_diff or (kinds - _ASIDES <= _SOURCES and kinds & _SOURCES):
        return _judge_source(step, history)
    return _judge_output(step)


def origin_of(step: Step) -> Step:
    """The call whose output this is: a poll only fetches it."""
    return step.started_by or step


def size_of(step: Step) -> int:
    """In characters. What a call that failed was given is as useless as what it gave."""
    return step.call.result_size + (
        len(spelled(step.call)) if step.failed and not step.has_effect and not step.scripts else 0
    )


def _is_report(step: Step, history: History) -> bool:
    """Whether it fetched what a subagent had to say."""
    return Kind.POLL in step.kinds and not history.delegates.isdisjoint(results.words_of(step.text))


def _judge_output(step: Step) -> tuple[Payload, float]:
    kinds = origin_of(step).kinds
    if kinds == {Kind.POLL} or (step.started_by and Kind.TEST in kinds):
        return Payload.JOB, 0.75
    if not kinds.isdisjoint(_NOISY):
        return Payload.NOISE, 0.75 if step.failed else 0.9
    if kinds == {Kind.LIST}:
        return Payload.LISTING, 0.8
    if results.is_cut(step.call):
        return Payload.CUT, 0.7
    if not kinds.isdisjoint((Kind.SEARCH, Kind.LIST)):
        return Payload.MATCHES, 0.2 if Kind.READ in kinds else 0.45
    if Kind.NETWORK in kinds:
        return _judge_page(step.call.result)
    return Payload.OUTPUT, 0.35 if _may_be_the_point(step) else 0.6


def _may_be_the_point(step: Step) -> bool:
    """The output of a program that we do not know, or of code that the agent wrote to print it."""
    return Kind.UNKNOWN in origin_of(step).kinds or (bool(step.scripts) and not step.failed)


def _judge_page(text: str) -> tuple[Payload, float]:
    return Payload.PAGE, 0.8 if sum(map(text.count, _MARKUP)) >= _MANY_TAGS else 0.35


def _judge_source(step: Step, history: History) -> tuple[Payload, float] | None:
    if not step.viewed:
        return (Payload.CUT, 0.55) if results.is_cut(step.call) else None
    if is_machine_made(step) or _is_unreadable(step.call.result):
        return Payload.MACHINE_MADE, 0.85
    wanted = history.uses.comes_up_again(step)
    if results.is_cut(step.call):
        return Payload.CUT, 0.3 if wanted else 0.55
    if wanted:  # generated source too, which an agent reads for its interface
        return None
    if all(map(_GENERATED.search, step.viewed)):
        return Payload.GENERATED, 0.75
    return Payload.UNUSED, 0.15 + 0.7 / (1 + history.uses.taken_from(step))


def _is_unreadable(text: str) -> bool:
    """Minified or binary. A tool may wrap plain text in JSON."""
    return (
        len(text) > _LONG_LINE * (text.count("\n") + text.count("\\n") + 1)
        or text.count("\ufffd") + text.count("\0") > len(text) / 20
    )


def is_machine_made(step: Step) -> bool:
    """Whether it read only logs, lock files and the like."""
    return bool(step.viewed) and all(map(_MACHINE_MADE.search, step.viewed))
