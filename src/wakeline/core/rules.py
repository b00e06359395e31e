"""What the rules of all three lenses have in common: a name, a manual, a registry and gates."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from inspect import cleandoc
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.plugins import plugins


class Manual(Struct, frozen=True):
    """A rule's documentation, in Markdown. `explain` prints it and the rule reference is made of it."""

    rule: str
    group: str
    text: str

    @classmethod
    def from_docstring(cls, rule: str, group: str, docstring: str | None) -> "Manual":
        return cls(rule, group, cleandoc(docstring or ""))

    @property
    def summary(self) -> str:
        return " ".join(self.text.split("\n\n", 1)[0].split())


class Named(Protocol):
    """A rule of any lens."""

    @property
    def name(self) -> str: ...


Rule = TypeVar("Rule", bound=Named)


class Registry(Mapping[str, Rule]):
    """A lens's rules by name, loaded on first use: its own, and those that plug-ins add."""

    def __init__(
        self,
        built_in: Callable[[], Iterable[Rule]],
        *,
        plugin_group: str | None = None,
        plugin_type: type = object,
        order: Callable[[Rule], Any] = lambda rule: 0,
    ) -> None:
        self._built_in = built_in
        self._plugin_group = plugin_group
        self._plugin_type = plugin_type
        self._order = order

    def __getitem__(self, name: str) -> Rule:
        return self._rules[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def named(self, name: str) -> Rule:
        """The rule, or an error that offers the nearest name."""
        if name not in self:
            raise WakelineError(f"Unknown rule '{name}'. {suggest(name, self)}")
        return self[name]

    def check_gates(self, fail_on: Iterable[str], other_words: Collection[str] = ()) -> None:
        """Refuse a `--fail-on` that is neither a rule nor one of `other_words`, such as a severity."""
        for word in fail_on:
            if word not in other_words and word not in self:
                raise WakelineError(f"Cannot fail on '{word}'. {suggest(word, [*other_words, *self])}")

    @cached_property
    def _rules(self) -> dict[str, Rule]:
        found = {rule.name: rule for rule in self._built_in()}
        for added in plugins(self._plugin_group) if self._plugin_group else ():
            if not isinstance(added, self._plugin_type):
                raise WakelineError(
                    f"The plug-in {added!r} of {self._plugin_group} is no rule. "
                    f"Declare it with a decorator of {self._plugin_type.__module__}."
                )
            rule: Any = added
            if found.setdefault(rule.name, rule) is not rule:
                raise WakelineError(
                    f"A plug-in adds the rule '{rule.name}', which exists already. Rename it."
                )
        return {rule.name: rule for rule in sorted(found.values(), key=self._order)}


def rules_in(package: str) -> list[Any]:
    """The rules of a package in which each module defines one, named as the module is."""
    files = sorted(os.listdir(import_module(package).__path__[0]))
    names = [file.removesuffix(".py") for file in files if file.endswith(".py") and file[0].isalpha()]
    return [getattr(import_module(f"{package}.{name}"), name) for name in names]
