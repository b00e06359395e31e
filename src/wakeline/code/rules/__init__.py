"""All the code rules, built in and plugged in, and which of them the settings choose."""

from collections.abc import Iterable
from functools import partial

from wakeline.code.finding import LEVELS
from wakeline.code.rule import Rule
from wakeline.code.settings import AuditSettings
from wakeline.core.errors import WakelineError, suggest
from wakeline.core.rules import Manual, Registry, rules_in

RULES: Registry[Rule] = Registry(
    partial(rules_in, __name__),
    plugin_group="wakeline.code_rules",
    plugin_type=Rule,
    order=lambda rule: (LEVELS.index(rule.level), rule.name),
)


def manuals() -> list[Manual]:
    return [rule.manual for rule in RULES.values()]


def selected(settings: AuditSettings, *, of_change: bool = False) -> list[Rule]:
    """A rule that `select` names runs even if its own table switches it off; `ignore` beats both.

    Change rules are among them only for a review, `of_change`.
    """
    for name in settings.rules.keys() - RULES.keys():
        raise WakelineError(f"Unknown rule '{name}' in [audit.rules]. {suggest(name, RULES)}")
    switches = {name: table.enabled for name, table in settings.rules.items()}
    chosen = {name for name in _expand(settings.select) if switches.get(name) is not False}
    chosen |= RULES.keys() & settings.select
    if "default" in settings.select:
        chosen |= {name for name, enabled in switches.items() if enabled}
    chosen -= _expand(settings.ignore)
    return [rule for name, rule in RULES.items() if name in chosen and (of_change or not rule.check_change)]


def _expand(words: Iterable[str]) -> set[str]:
    names = set()
    for word in words:
        meant = {
            name
            for name, rule in RULES.items()
            if word in (name, rule.level, "all") or (word == "default" and rule.default)
        }
        if not meant:
            raise WakelineError(
                f"Unknown rule '{word}'. {suggest(word, [*RULES, *LEVELS, 'all', 'default'])}"
            )
        names |= meant
    return names
