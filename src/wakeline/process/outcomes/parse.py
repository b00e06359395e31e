"""Pass or fail, in the words and numbers that benchmarks and spreadsheets use."""

import re
from typing import Any
from unicodedata import normalize

from wakeline.process.trajectory import Outcome

_PASS = (
    "pass passed passing passed_flaky true t yes y resolved success successful succeeded solved "
    "ok correct wahr vrai verdadero ✓ ✔ ✅"
)
_FAIL = (
    "fail failed failing failure false f no n unresolved not_resolved unsuccessful unsolved not_solved "
    "not_passed incorrect wrong timeout timed_out empty_patch falsch faux falso ✗ ✘ ❌"
)
# A fault of the grader says nothing about the agent.
_UNKNOWN = "- – — ? na n/a #n/a nan none null unknown error errored skipped pending incomplete"
_WORDS: dict[str, Outcome | None] = {
    **dict.fromkeys(("", *_UNKNOWN.split())),
    **dict.fromkeys(_PASS.split(), "pass"),
    **dict.fromkeys(_FAIL.split(), "fail"),
}
_NUMBER = re.compile(r"([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?)_?(%?)")
_FULL_REWARD = 1 - 1e-6


def verdict(value: Any) -> Outcome | None:
    """What `value` says, or None where it says that nothing is known. ValueError where it is no verdict."""
    if value is None:
        return None
    word = re.sub(r"\s+", "_", normalize("NFKC", str(value)).strip().strip("'\ufe0f").casefold())
    if word in _WORDS:
        return _WORDS[word]
    if word.startswith(("agent_", "infra_failure")):  # AndroidBench
        return "fail" if word.startswith(("agent_", "infra_failure_agent_")) else None
    if number := _NUMBER.fullmatch(word):
        reward = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if reward <= 1:
            return of_reward(reward)
    raise ValueError(value)


def of_reward(reward: Any) -> Outcome | None:
    """A pass is a full reward. Of several named rewards `reward` decides, or else all must be full."""
    if isinstance(reward, dict) and reward:
        named = [reward["reward"]] if "reward" in reward else reward.values()
        numbers = [value for value in named if isinstance(value, int | float)]
        reward = min(numbers, default=None)
    if not isinstance(reward, int | float) or reward != reward:
        return None
    return "pass" if reward >= _FULL_REWARD else "fail"


def of_record(record: dict[str, Any]) -> Outcome | None:
    """The outcome that a harness stored in the same record as the run."""
    for name in ("resolved", "is_resolved", "reward", "rewards"):
        if outcome := of_reward(record.get(name)):
            return outcome
    for name in ("verifier_result", "report", "test_result", "extra"):
        if isinstance(inner := record.get(name), dict) and (outcome := of_record(inner)):
            return outcome
    stated = record.get("outcome")
    return stated if stated in ("pass", "fail") else None
