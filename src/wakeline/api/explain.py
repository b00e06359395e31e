"""The manuals of all three lenses' rules."""

from msgspec import Struct

from wakeline.code import rules as code
from wakeline.core.errors import WakelineError, suggest
from wakeline.core.rules import Manual
from wakeline.process import control
from wakeline.process.detectors import RULES
from wakeline.process.habits import manuals as habits
from wakeline.process.rule import manual_of
from wakeline.production import monitors as production


class Explanation(Struct, tag_field="schema", tag="wakeline.explain/1"):
    """The result of `explain`: one rule's manual."""

    rules: list[Manual]


def explain(rule: str | None = None) -> Explanation:
    """The manual of `rule`, or of every rule."""
    manuals = [*map(manual_of, RULES.values()), *control.manuals(), *habits.manuals()]
    manuals += [*code.manuals(), *production.manuals()]
    if rule is None:
        return Explanation(manuals)
    name = rule.strip().lower().replace("-", "_").replace(" ", "_")
    if found := [manual for manual in manuals if manual.rule == name]:
        return Explanation(found)
    raise WakelineError(f"There is no rule '{rule}'. {suggest(name, {manual.rule for manual in manuals})}")
