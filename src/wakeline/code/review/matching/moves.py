"""Following modules, classes and functions from one version to the other, through moves and renames."""

from collections.abc import Hashable, Iterable
from functools import partial

from wakeline.code.graphs.components import connected
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.review.matching.pairing import Pairing, likeness
from wakeline.code.review.matching.units import Statement, Unit, units_of

# From this many statements on, two equal bodies are no coincidence.
_DISTINCTIVE = 4
_MOST_ROUNDS = 30
_NEARLY_SAME, _ALIKE, _ALIKE_IF_NAMESAKES = 0.8, 0.6, 0.25


class Moves:
    """The pairs of modules, and of functions and classes, that are the same in both versions."""

    def __init__(self, old: Project, new: Project) -> None:
        self.modules = Pairing(_sources(old), _sources(new), lambda module: module.path)
        self.modules.by_key(lambda module: module.path)
        same = {one for pair in self.modules.pairs if pair[0].facts is pair[1].facts for one in pair}
        # The modules whose text is not in the same place in the other version, old ones first.
        self.edited = [[one for one in _sources(side) if one not in same] for side in (old, new)]
        self.units_in = {module: units_of(module) for side in self.edited for module in side}
        self._pair_modules()
        before, after = (
            [unit for module in side for unit in self.units_in[module].values() if unit.name]
            for side in self.edited
        )
        self.units = Pairing(before, after, lambda unit: f"{unit.module.path} {unit.name}")
        self._pair_units()

    def _pair_modules(self) -> None:
        self.modules.by_key(lambda module: (module.stem, module.folder.rpartition("/")[2], _content(module)))
        self.modules.by_key(lambda module: (module.stem, _content(module)))
        self.modules.by_key(lambda module: (self._features(module) and _content(module)) or None)
        self.modules.by_likeness(self._features, lambda one, other: 0.3 if one.stem == other.stem else 0.5)

    def _features(self, module: Module) -> set[object]:
        names = (name or found.module for found in module.facts.imports for name, _ in found.names)
        return {*self.units_in[module][""].features, *names}

    def _pair_units(self) -> None:
        units = self.units
        units.by_key(lambda unit: (self._place(unit), unit.body))
        # Before names, since a function may leave its name behind to a wrapper.
        units.by_key(lambda unit: _is_distinctive(unit) and (unit.name, unit.body))
        units.by_key(lambda unit: _is_distinctive(unit) and (unit.short_name, unit.body))
        units.by_key(lambda unit: _is_distinctive(unit) and unit.body)
        units.by_key(self._place, _is_recognisable)
        units.by_likeness(
            lambda unit: unit.features if _is_distinctive(unit) and not unit.is_class else set(),
            lambda one, other: _NEARLY_SAME,
        )
        units.by_key(self._place)
        units.by_key(lambda unit: (unit.name, unit.body))
        units.by_likeness(lambda unit: unit.features if unit.is_class else set(), _least_likeness)
        units.by_key(self._membership)
        self._pair_renamed_together()
        units.by_key(lambda unit: len(unit.body) > 1 and unit.body)
        units.by_key(lambda unit: _is_distinctive(unit) and unit.outline)
        units.by_likeness(lambda unit: set() if unit.is_class else unit.features, _least_likeness)
        units.by_key(self._membership)

    def _pair_renamed_together(self) -> None:
        """A function that calls a renamed one looks the same once that one is paired."""
        for _ in range(_MOST_ROUNDS):
            known, names = len(self.units.pairs), self.renames()
            self.units.by_key(partial(self._respelt, names))
            if len(self.units.pairs) == known:
                break

    def _respelt(self, names: dict[bytes, bytes], unit: Unit) -> Hashable:
        words = tuple(names.get(word, word) for one in unit.body for word in one)
        return self.modules.label(unit.module), words

    def renames(self) -> dict[bytes, bytes]:
        """One name for all those that a function or class goes by."""
        names = ([old.short_name, new.short_name] for old, new in self.units.pairs)
        groups = connected(pair for pair in names if pair[0] != pair[1])
        return {name.encode(): group[0].encode() for group in groups for name in group}

    def _place(self, unit: Unit) -> Hashable:
        return self.modules.label(unit.module), unit.name

    def _membership(self, unit: Unit) -> Hashable:
        return unit.outer and (self.units.label(unit.outer), unit.short_name)


def _sources(project: Project) -> list[Module]:
    return [module for module in project.modules if project.settings.include_tests or not module.is_test]


def _content(module: Module) -> str:
    return module.facts.fingerprint


def _is_distinctive(unit: Unit) -> bool:
    return len(unit.body) >= _DISTINCTIVE


def _is_recognisable(one: Unit, other: Unit) -> bool:
    return one.is_class or other.is_class or likeness(one.features, other.features) >= _ALIKE_IF_NAMESAKES


def _least_likeness(one: Unit, other: Unit) -> float:
    if one.name == other.name:
        return _ALIKE_IF_NAMESAKES
    return _ALIKE if _is_distinctive(one) and _is_distinctive(other) else 1


class Normaliser:
    """One spelling for both versions, in which a use of moved or renamed code looks the same."""

    def __init__(self, moves: Moves) -> None:
        relocated = [pair for pair in moves.modules.pairs if pair[0].name != pair[1].name]
        self._names = moves.renames()
        moved = [
            pair
            for pair in moves.units.pairs
            if moves.modules.partner.get(pair[0].module) is not pair[1].module
        ]
        # The modules that code moved between, and the names of what moved.
        self.routes = {frozenset((old.module, new.module)) for old, new in moved}
        self.moved_names = {self.name(unit.name.partition(".")[0]) for pair in moved for unit in pair}
        ends = (module for pair in (*relocated, *self.routes) for module in pair)
        self._qualifiers = {part.encode() for module in ends for part in _parts(module)}

    def name(self, name: str) -> str:
        return self._names.get(name.encode(errors="replace"), name.encode(errors="replace")).decode()

    def statements(self, statements: Iterable[Statement]) -> list[Statement]:
        return list(map(self._statement, statements) if self._names or self._qualifiers else statements)

    def _statement(self, statement: Statement) -> Statement:
        tokens: list[bytes] = []
        for token in statement:
            if token == b"." and tokens and tokens[-1] in self._qualifiers:
                tokens.pop()
            else:
                tokens.append(token)
        return tuple(self._names.get(token, token) for token in tokens)


def _parts(module: Module) -> list[str]:
    return [part for part in module.name.replace("/", ".").split(".") if part.isidentifier()]
