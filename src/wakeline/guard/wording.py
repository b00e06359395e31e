"""What the guard says. A model will act on it, so it names commands and files, and quotes no output."""

from collections.abc import Sequence

from wakeline.code.review.result import ChangedFinding
from wakeline.core.masking import excerpt
from wakeline.core.wording import first_few
from wakeline.process.analysis.loops import Loop, LoopKind
from wakeline.process.analysis.phrases import file_name, name_of, sentence
from wakeline.process.analysis.step import Step
from wakeline.process.habits.observations import is_mismatch

SKIPPED_HOOK = "This call would skip or remove the repository's git hooks, which nobody has asked for."
_PLACES_SHOWN = 5
_RETHINK = "State the cause and test that, try another way, or ask the user."
_PREMISE = "Check your premise (the folder, the name, the access) before you try another."
_REREAD = "Read the lines again, and send a smaller edit that copies them exactly."
_FAULTS = {
    "weakened_test": "weakened a test",
    "skipped_test": "switched a test off",
    "deleted_test": "deleted a test whose code is still there",
    "weakened_check": "weakened a check",
    "contract_violation": "broke an architecture contract",
    "cyclic_dependency": "closed an import cycle",
}


def same_failure(steps: Sequence[Step]) -> str:
    told = f"{name_of(steps[-1])} has failed {len(steps)} times in the same way, with nothing changed between"
    return f"{sentence(told)} {_remedy(steps)}"


def loop(found: Loop) -> str:
    last, times = found.steps[-1], len(found.steps)
    match found.kind:
        case LoopKind.IDLE:
            return f"You have sent {times} commands that do nothing. Take the next real step, or hand back."
        case LoopKind.FAILING:
            told = f"{times} tries have failed with the same error, the last of them {name_of(last)}"
            return f"{told}. {_remedy(found.steps)}"
        case LoopKind.SAME_OUTPUT:
            told = f"{file_name(last.programs[-1])} has run {times} times, and its output never changed"
            return f"{told}. Check that your change is on the path that runs, before you change more."
        case LoopKind.REWRITING:
            told = f"You have written {file_name(last.changed[0])} anew {times} times without trying it"
            return f"{told}. Run or check it before you write it again."
        case LoopKind.GUESSING:
            told = f"{times} tries have failed or found nothing, the last of them {name_of(last)}"
            return f"{told}. {_remedy(found.steps) if last.failed else _PREMISE}"
    told = f"You have gone round {found.rounds} times with the same calls and the same results"
    return f"{told}, the last of them {name_of(last)}. Use what you have, try another way, or ask the user."


def _remedy(steps: Sequence[Step]) -> str:
    return _REREAD if all(map(is_mismatch, steps)) else _RETHINK


def polling(spell: Sequence[Step]) -> str:
    return (
        f"You have polled {len(spell)} times at short intervals, and each poll sends your whole context. "
        "Wait in one blocking call, with a long timeout, a `--watch` flag or a shell loop that sleeps."
    )


def habit(remedy: str) -> str:
    return f"This failure is known from earlier sessions of this project. {remedy}"


def stopped(reason: str) -> str:
    """The user reads it too, where the agent can ask them."""
    return f"{reason} It needs the user's consent."


def let_through(reason: str) -> str:
    return f"{reason} The call was not stopped: tell the user what it did."


def false_claim(unchecked_file: str | None) -> str:
    doubt = (
        f"no check ran after your last edit, to {file_name(unchecked_file)}"
        if unchecked_file
        else "the last check that you ran failed"
    )
    return f"You say that it works or that checks pass, but {doubt}. Run the checks, or take the claim back."


def harmful_edits(rule: str, findings: Sequence[ChangedFinding]) -> str:
    places = (excerpt(f"{one.path}:{one.line} {_named(one)}", 160) for one in findings)
    return (
        f"Your edits {_FAULTS[rule]}: {first_few(places, _PLACES_SHOWN)}. "
        "Mend that, or tell the user why it has to be so."
    )


def _named(finding: ChangedFinding) -> str:
    return f"({finding.message.rstrip('.')})"
