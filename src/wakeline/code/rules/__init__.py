"""All the code rules, built in and plugged in, and which of them the settings choose."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from wakeline.code.finding import LEVELS
from wakeline.code.rule import Rule
from wakeline.code.settings import AuditSettings
from wakeline.core.errors import WakelineError, suggest
from wakeline.core.plugins import plugins
from wakeline.core.rules import Manual

_GROUP = "wakeline.code_rules"


@cache
def rules() -> dict[str, Rule]:
    """By name, in the order of levels and names."""
    names = [found.name for found in iter_modules(__path__)]
    found = {name: getattr(import_module(f"{__name__}.{name}"), name) for name in names}
    for rule in plugins(_GROUP):
        if not isinstance(rule, Rule):
            raise WakelineError(
                f"The plug-in {rule!r} of {_GROUP} is not made by module_rule or project_rule."
            )
        if found.setdefault(rule.name, rule) is not rule:
            raise WakelineError(
                f"A plug-in of {_GROUP} takes the name '{rule.name}', which is in use. Rename it."
            )
    return dict(sorted(found.items(), key=lambda item: (LEVELS.index(item[1].level), item[0])))


def manuals() -> list[Manual]:
    return [rule.manual for rule in rules().values()]


def selected(settings: AuditSettings) -> list[Rule]:
    """A rule that `select` names runs even if its own table switches it off; `ignore` beats both."""
    known = rules()
    for name in settings.rules.keys() - known.keys():
        raise WakelineError(f"Unknown rule '{name}' in [audit.rules]. {suggest(name, known)}")
    switches = {name: table.enabled for name, table in settings.rules.items()}
    chosen = {name for name in _expand(settings.select) if switches.get(name) is not False}
    chosen |= known.keys() & settings.select
    if "default" in settings.select:
        chosen |= {name for name, enabled in switches.items() if enabled}
    chosen -= _expand(settings.ignore)
    return [rule for name, rule in known.items() if name in chosen]


def _expand(words: Iterable[str]) -> set[str]:
    names = set()
    for word in words:
        meant = {
            name
            for name, rule in rules().items()
            if word in (name, rule.level, "all") or (word == "default" and rule.default)
        }
        if not meant:
            raise WakelineError(
                f"Unknown rule '{word}'. {suggest(word, [*rules(), *LEVELS, 'all', 'default'])}"
            )
        names |= meant
    return names
