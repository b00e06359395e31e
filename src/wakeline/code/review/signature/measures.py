"""The coupling signature: four values that say how far a change reaches, each with its evidence."""

from wakeline.code.facts import Function
from wakeline.code.finding import SERIOUS, has_outgrown
from wakeline.code.measures import is_long
from wakeline.code.module import Module
from wakeline.code.review.matching.change import Change
from wakeline.code.review.matching.units import Unit
from wakeline.code.review.result import (
    CallDepth,
    LongestNewFunction,
    ModulesTouched,
    NewCycles,
    Signature,
    TouchedModule,
)
from wakeline.code.review.settings import Limits
from wakeline.code.review.signature.cycles import new_cycles
from wakeline.code.review.signature.depth import deepest_chain


def signature_of(change: Change, limits: Limits) -> Signature:
    modules, chain, cycles = (
        _touched_modules(change),
        deepest_chain(change, limits.call_depth),
        new_cycles(change),
    )
    return Signature(
        ModulesTouched(value=len(modules), limit=limits.modules_touched, modules=modules),
        CallDepth(value=len(chain), limit=limits.call_depth, chain=[symbol.location for symbol in chain]),
        NewCycles(value=len(cycles), limit=limits.new_cycles, cycles=cycles),
        _longest_new_function(change, limits.longest_new_function),
    )


def _touched_modules(change: Change) -> list[TouchedModule]:
    old, new = (
        [one for one in side if one in change.touched and not one.is_test] for side in change.moves.edited
    )
    found = [
        TouchedModule(
            one.path, one.name, "modified" if change.partner(one) else "added", _classes(change, one)
        )
        for one in new
    ]
    found += [
        TouchedModule(one.path, one.name, "deleted", _classes(change, one))
        for one in old
        if not change.partner(one)
    ]
    return sorted(found, key=lambda module: module.path)


def _classes(change: Change, module: Module) -> list[str]:
    units = list(change.moves.units_in[module].values())
    if earlier := change.partner(module):
        units += [
            one for one in change.moves.units_in[earlier].values() if one not in change.moves.units.partner
        ]
    return sorted(
        {one.name for one in units if one.is_class and not change.is_untouched(one.module, one.name)}
    )


def _longest_new_function(change: Change, limit: int) -> LongestNewFunction:
    functions = (
        unit
        for module in change.moves.edited[1]
        for unit in change.moves.units_in[module].values()
        if unit in change.altered and not (unit.is_class or module.is_test)
    )
    partners = change.moves.units.partner
    grown = (unit for unit in functions if _is_new_length(unit, partners.get(unit), limit))
    longest = max(grown, key=lambda unit: unit.longest.code_lines, default=None)
    if longest is None:
        return LongestNewFunction(value=0, limit=limit, function=None, before=None)
    return LongestNewFunction(
        value=longest.longest.code_lines,
        limit=limit,
        function=longest.module.at(longest.longest),
        before=partners[longest].longest.code_lines if longest in partners else None,
    )


def _is_new_length(unit: Unit, earlier: Unit | None, limit: int) -> bool:
    """A table or markup breaches no limit, and nor does a small edit to a function that was long."""
    function = unit.longest
    if not has_grown(unit, earlier) or not isinstance(function, Function):
        return False
    if function.code_lines <= limit:
        return True
    was = earlier.longest.code_lines if earlier else 0
    return is_long(function, limit) and (
        was <= limit or has_outgrown("long_method", was, function.code_lines, SERIOUS)
    )


def has_grown(unit: Unit, earlier: Unit | None) -> bool:
    """More lines alone may be a formatter's doing."""
    return earlier is None or (
        unit.longest.code_lines > earlier.longest.code_lines and unit.size > earlier.size
    )
