"""What really differs between two versions, once moves, renames, layout and comments are set aside.

Every question can be asked about either version, and has the mirrored answer for the reversed change.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from copy import copy
from functools import cached_property

from wakeline.code.facts import EVERY_NAME, WHOLE_MODULE, Function
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.review.matching.moves import Moves, Normaliser
from wakeline.code.review.matching.units import Statement, Unit


class Change:
    """Two versions of a project, with their code matched up."""

    def __init__(self, old: Project, new: Project) -> None:
        self.old = old
        self.new = new
        self.moves = Moves(old, new)
        self.normaliser = Normaliser(self.moves)
        self._lineages: dict[Module, Hashable] = {}

    def reversed(self) -> "Change":
        mirror = copy(self)
        mirror.old, mirror.new = self.new, self.old
        return mirror

    def partner(self, module: Module) -> Module | None:
        return self.moves.modules.partner.get(module)

    def unit(self, module: Module, name: str) -> Unit | None:
        """The innermost unit around the definition `name`. None in a module that was not edited."""
        units = self.moves.units_in.get(module)
        while units and name not in units:
            name = name.rpartition(".")[0]
        return units[name] if units else None

    def counterpart(self, module: Module, name: str) -> tuple[Module, str] | None:
        """Where the other version has this definition."""
        if (unit := self.unit(module, name)) and unit.name:
            other = self.moves.units.partner.get(unit)
            return (other.module, other.name + name[len(unit.name) :]) if other else None
        partner = self.partner(module)
        return (partner, name) if partner else None

    def lineage(self, module: Module) -> Hashable:
        """The same for a module in both versions, and for one that was only split off from it."""
        if module not in self._lineages:
            is_split_off = self.partner(module) is None and module not in self.touched
            origins = self.exchanged_code_with(module) if is_split_off else set()
            origin = min(origins, key=lambda other: other.path, default=module)
            self._lineages[module] = self.moves.modules.label(origin)
        return self._lineages[module]

    def exchanged_code_with(self, module: Module) -> set[Module]:
        """The modules of the other version that code of `module` moved to or from."""
        return {other for route in self.normaliser.routes if module in route for other in route} - {module}

    @cached_property
    def altered(self) -> set[Unit]:
        """The functions and classes of both versions whose own statements are new, gone or different."""
        units = (unit for units in self.moves.units_in.values() for unit in units.values() if unit.name)
        return {unit for unit in units if not self._is_intact(unit)}

    def _is_intact(self, unit: Unit) -> bool:
        other = self.moves.units.partner.get(unit)
        if other is None or _is_reindented(unit, other):
            return False
        spelt = self.normaliser.statements
        return unit.module in self._reformatted or spelt(unit.own) == spelt(other.own)

    @cached_property
    def _reformatted(self) -> set[Module]:
        """The modules whose statements all stand as they did, whichever function shares a line with them."""
        whole = {module: units[""].whole for module, units in self.moves.units_in.items()}
        return {one for one in whole if (other := self.partner(one)) and whole[one] == whole[other]}

    def is_untouched(self, module: Module, name: str) -> bool:
        """Whether the definition, with all that is nested in it, at most moved or was reformatted."""
        unit = self.unit(module, name)
        if unit is None or not unit.name:
            return module not in self.touched
        both = (unit, self.moves.units.partner.get(unit, unit))
        return not any(
            inner in self.altered
            for outer in both
            for inner in self.moves.units_in[outer.module].values()
            if inner is outer or inner.name.startswith(f"{outer.name}.")
        )

    @cached_property
    def touched(self) -> set[Module]:
        """The modules of both versions that the change adds, deletes or alters."""
        found = {unit.module for unit in self.altered}
        found |= {module for module in self.moves.units_in if self._differs_at_top(module)}
        return found | set(filter(None, map(self.partner, found)))

    def _differs_at_top(self, module: Module) -> bool:
        partner = self.partner(module)
        if partner and partner.facts.fingerprint == module.facts.fingerprint:
            return False
        return (partner is not None and self._is_rearranged(module, partner)) or self._has_more(
            module, partner
        )

    def _is_rearranged(self, one: Module, other: Module) -> bool:
        """The same top-level statements, in another order or at another depth."""
        first, second = (self.moves.units_in[module][""].own for module in (one, other))
        if first != second:
            return sorted(first) == sorted(second)
        # Nothing else is left to explain why the fingerprints differ.
        imported = [
            sorted((found.module, sorted(found.names)) for found in side.facts.imports)
            for side in (one, other)
        ]
        return one.facts.statements.text == other.facts.statements.text and imported[0] == imported[1]

    def _has_more(self, module: Module, partner: Module | None) -> bool:
        if any(statement not in self._moved_statements for statement in self._only_here[module]):
            return True
        # Imports follow the code that needs them.
        sides = [module, partner] if partner else [module]
        if any(self.exchanged_code_with(side) or self._only_here[side] for side in sides):
            return False
        return bool(set(self._imports(module)) - set(self._imports(partner) if partner else ()))

    @cached_property
    def _only_here(self) -> dict[Module, Counter[Statement]]:
        """The top-level statements that a module has and its partner lacks."""
        tops = {
            module: Counter(() if module in self._reformatted else self.normaliser.statements(units[""].own))
            for module, units in self.moves.units_in.items()
        }
        return {
            module: top - tops[partner] if (partner := self.partner(module)) else top
            for module, top in tops.items()
        }

    @cached_property
    def _moved_statements(self) -> set[Statement]:
        gone, come = (
            {one for module in side for one in self._only_here[module]} for side in self.moves.edited
        )
        return gone & come

    @cached_property
    def _moved_names(self) -> set[str]:
        constants = (statement[0].decode() for statement in self._moved_statements if statement)
        return {*self.normaliser.moved_names, *constants}

    def _imports(self, module: Module) -> Iterator[Hashable]:
        """Those that a move elsewhere does not account for."""
        for found in module.dependencies:
            target = self.moves.modules.label(found.target)
            names = [self.normaliser.name(name) for name, _ in found.names] or [WHOLE_MODULE]
            yield from ((target, name, found.kind) for name in names if not self._has_moved(target, name))
        yield from _foreign_imports(module)

    def _has_moved(self, target: frozenset[Module], name: str) -> bool:
        is_whole = name in (WHOLE_MODULE, EVERY_NAME)
        return any(map(self.exchanged_code_with, target)) if is_whole else name in self._moved_names


def _foreign_imports(module: Module) -> Iterator[Hashable]:
    own = {found.line for found in module.dependencies}
    for found in module.facts.imports:
        if found.line not in own:
            yield from ((found.module, name, found.kind) for name in found.names or [("", "")])


def _is_reindented(one: Unit, other: Unit) -> bool:
    """Statements do not show their depth, but the fingerprint of a function does."""
    first, second = one.longest, other.longest
    if not (isinstance(first, Function) and isinstance(second, Function)):
        return False
    return first.fingerprint != second.fingerprint and one.text == other.text and one.name == other.name
