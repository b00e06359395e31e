"""How plainly one call repeats another, from 0 (not at all) to 1. What lay between them plays no part."""

import re

from wakeline.process.analysis import results
from wakeline.process.analysis.step import CHANGES, LOOKS, Step
from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.paths import is_within

LONG_ANSWER = 60  # characters; shorter ones are often equal by chance
_PLAIN, _CLEAR, _LIKELY, _ARGUABLE, _FAINT = 1.0, 0.75, 0.55, 0.2, 0.1
COVERED = 0.9
_MOSTLY, _PARTLY = 0.6, 0.4
_OPENING = 600  # characters
_TELLING_LINES = 3
_DEFAULT_PAGE = 2000  # lines that a read tool shows unless it is told otherwise
_CHECKING = frozenset({Kind.TEST, Kind.BUILD, Kind.RUN})
_LINE_NUMBER = re.compile(r"(?m)^\s*(\d{1,9})[\t:→|]")
_NUMBERED = re.compile(r"(?m)^\s*\d+[\t:→-].*\n\s*\d+[\t:→-]")


def same_question(earlier: Step, step: Step) -> float:
    """Both calls ask the same."""
    if Kind.DELEGATE in step.kinds and step.empty:
        return 0.0
    strength = _PLAIN if _filters(earlier) == _filters(step) else _LIKELY
    if step.answered_as(earlier):
        return strength
    if is_sent_twice(earlier, step):
        return _CLEAR
    if step.has_effect or not step.lines or not step.lines <= earlier.lines:
        return 0.0
    return _FAINT if _may_tell_more(earlier, step) else strength


def is_sent_twice(earlier: Step, step: Step) -> bool:
    """The very same search or edit twice in a row can tell nothing new, however the tool words its answer."""
    same_call = (step.call.tool, step.call.arguments) == (earlier.call.tool, earlier.call.arguments)
    is_same = step.number == earlier.number + 1 and same_call
    by_a_tool = not any(one.via_shell for one in step.operations)
    return is_same and by_a_tool and step.kinds <= CHANGES | {Kind.SEARCH} and step.failed >= earlier.failed


def same_content(earlier: Step, step: Step) -> float:
    """Nearly all that `step` brought is in the context already, most of it from `earlier`."""
    if step.failed or earlier.failed or step.changed or Kind.DELEGATE in step.kinds | earlier.kinds:
        return 0.0
    if (
        step.call.result_size < LONG_ANSWER
        or results.is_cut(earlier.call)
        or _adds_line_numbers(earlier, step)
    ):
        return 0.0
    if step.kinds <= LOOKS and earlier.kinds <= LOOKS:
        # Two files can be alike, and a search for more things rules those out.
        return _LIKELY * (
            step.kinds == earlier.kinds == {Kind.SEARCH}
            and bool(step.viewed)
            and _words(step) <= _words(earlier)
        )
    is_check = not step.kinds.isdisjoint(earlier.kinds & _CHECKING) and _targets(step) & _targets(earlier)
    is_whole = step.call.result_size >= _MOSTLY * earlier.call.result_size
    return (
        _LIKELY
        if is_check or (is_whole and step.kinds == earlier.kinds == {Kind.VERSION_CONTROL})
        else _ARGUABLE
    )


def ruled_out(earlier: Step, step: Step) -> float:
    """A search that found nothing, for what an earlier one had not found in a place that holds this one."""
    before, now = earlier.operations[0], step.operations[0]
    is_inside = bool(before.path and now.path) and is_within(now.path or "", before.path or "")
    limits = {word for word in before.words[1:] if not (before.path or "").endswith(word.strip("./"))}
    is_narrower = limits - {before.subject} <= set(now.words) and not before.filters
    return _LIKELY * (is_inside and is_narrower and _alternatives(step) <= _alternatives(earlier))


def _targets(step: Step) -> set[str]:
    return {one.path or one.subject for one in step.operations if one.kind in _CHECKING}


def _words(step: Step) -> set[bytes]:
    return results.words_of(" ".join(one.subject for one in step.operations).lower().replace("\\b", " "))


def _may_tell_more(earlier: Step, step: Step) -> bool:
    """Though its lines are not new: in a short answer, the leading number may be the point."""
    is_short = Kind.READ not in step.kinds and step.call.result_size < LONG_ANSWER
    is_part = _filters(earlier) != _filters(step) and results.is_cut(earlier.call)
    return is_short or is_part or _adds_line_numbers(earlier, step)


def same_answer(earlier: Step, step: Step) -> float:
    """Two questions can have one answer, such as one refusal, so they must be about the same thing."""
    kinds = earlier.kinds | step.kinds
    if not kinds.isdisjoint(CHANGES | {Kind.DELEGATE}) or step.scripts != earlier.scripts:
        return 0.0
    if set(step.viewed) != set(earlier.viewed) and Kind.READ in step.kinds & earlier.kinds:
        return 0.0
    if _operands(step) and _operands(step) == _operands(earlier):
        return _CLEAR
    if step.failed or len(step.lines) <= _TELLING_LINES or not kinds <= LOOKS | {Kind.VERSION_CONTROL}:
        return 0.0
    return _ARGUABLE if _widens(earlier, step) else _LIKELY


def same_values(earlier: Step, step: Step) -> float:
    """The same arguments in another layout, to the same end."""
    if step.call.tool != earlier.call.tool or Kind.DELEGATE in step.kinds:
        return 0.0
    # To mend the indentation is a real edit, if it works.
    if step.changed and any(one.written is not None or one.via_shell for one in step.operations):
        return 0.0
    alike = step.call.result_digest == earlier.call.result_digest or (step.failed and earlier.failed)
    return _CLEAR * (alike and _values(earlier.call.arguments) == _values(step.call.arguments))


def same_lines(earlier: Step, step: Step) -> float:
    """`step` only shows again what `earlier` showed of the same file or folder."""
    if earlier.failed or step.failed or step.empty != earlier.empty or _edits_unnamed_files(earlier):
        return 0.0
    if step.empty:
        return _empty_again(earlier, step)
    return _weight_of_overlap(earlier, step) if _ranges_meet(earlier, step) and _shows(earlier, step) else 0.0


def _edits_unnamed_files(step: Step) -> bool:
    """Such as `grep -l old | xargs sed -i`. The same search afterwards checks the edit."""
    return step.may_change_files and not step.kinds.isdisjoint(CHANGES)


def _has_more_to_show(earlier: Step, step: Step) -> bool:
    """The same question brought a line that is new, so something did change."""
    return earlier.key == step.key and _filters(earlier) == _filters(step) and not step.lines <= earlier.lines


def _weight_of_overlap(earlier: Step, step: Step) -> float:
    whole = step.call.result_size >= _MOSTLY * earlier.call.result_size
    # A harness that cuts a result tells the agent to ask for a part.
    is_part = not whole and results.is_cut(earlier.call)
    if is_part or _adds_line_numbers(earlier, step) or _has_more_to_show(earlier, step):
        return _FAINT
    if Kind.READ in step.kinds:
        return _PLAIN if whole and Kind.READ in earlier.kinds else _LIKELY
    return _LIKELY if whole and step.kinds <= earlier.kinds and not _widens(earlier, step) else _FAINT


def _adds_line_numbers(earlier: Step, step: Step) -> bool:
    """`cat -n` and `nl` are asked for the numbers. A read tool adds them unasked."""
    return (
        any(one.via_shell for one in step.operations)
        and _NUMBERED.search(step.call.result[:_OPENING]) is not None
        and _NUMBERED.search(earlier.call.result[:_OPENING]) is None
    )


def _empty_again(earlier: Step, step: Step) -> float:
    if not _alternatives(step) & _alternatives(earlier):
        return 0.0
    return (
        _ARGUABLE
        if len(_alternatives(step) - _alternatives(earlier)) > len(_alternatives(step)) / 2
        else _PARTLY
    )


def _widens(earlier: Step, step: Step) -> bool:
    """A search for more things rules those out, even if it finds the same."""
    return len(_alternatives(step)) > 1 and not _alternatives(step) <= _alternatives(earlier)


def _alternatives(step: Step) -> set[str]:
    return {term for one in step.operations for term in one.subject.lower().split("|") if term}


def _shows(earlier: Step, step: Step) -> bool:
    if results.share_within(step.lines, earlier.lines) >= COVERED:
        return True
    # The middle of a long result is not kept, so there the line numbers must tell.
    clipped = len(earlier.call.result) < earlier.call.result_size
    if not clipped or len(earlier.operations) + len(step.operations) > 2:
        return False
    asked = step.operations[0]
    # A read tool may stop early, at a size of its own.
    numbers = _LINE_NUMBER.findall(earlier.call.result)
    is_reached = not numbers or _span(asked)[1] <= int(numbers[-1])
    return is_reached and _holds(earlier.operations[0], asked) and not results.is_cut(earlier.call)


def _holds(whole: Operation, part: Operation) -> bool:
    if whole.kind is not Kind.READ or whole.filters or part.lines is None or part.lines[1] is None:
        return False
    first, last = whole.lines or (1, None)
    return first <= part.lines[0] and part.lines[1] <= (last or _DEFAULT_PAGE)


def _ranges_meet(earlier: Step, step: Step) -> bool:
    asked = step.operations[0]
    first, last = _span(asked)
    spans = (_span(one) for one in earlier.operations if one.path == asked.path)
    return any(start <= last and first <= end for start, end in spans)


def _span(operation: Operation) -> tuple[int, float]:
    first, last = operation.lines or (1, None)
    return first, last or float("inf")


def _filters(step: Step) -> list[str]:
    return [one.filters for one in step.operations]


def _operands(step: Step) -> list[str]:
    return [word for one in step.operations if one.via_shell for word in one.words if word[:1] != "-"]


def _values(argument: object, name: str = "") -> set[tuple[str, str]]:
    if isinstance(argument, dict):
        return {value for key, part in argument.items() for value in _values(part, key)}
    if isinstance(argument, list):
        return {value for part in argument for value in _values(part, name)}
    value = "".join(str(argument).replace("\\", "").split())
    return {(name, value)} if value else set()
