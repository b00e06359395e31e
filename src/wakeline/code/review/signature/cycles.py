"""The import cycles that a change creates or enlarges."""

from collections.abc import Hashable

from wakeline.code.graphs.imports import Cycle, Edge, follow, locations
from wakeline.code.module import Dependency, Module
from wakeline.code.review.matching.change import Change
from wakeline.code.review.result import NewCycle


def members(change: Change, cycle: Cycle) -> set[Hashable]:
    return set(map(change.lineage, cycle.modules))


def has_spread(change: Change, cycle: Cycle) -> bool:
    """Whether the modules of this cycle of the new version were not yet tied together as tightly."""
    own = members(change, cycle)
    return not any(own <= earlier for earlier in _earlier_cycles(change, cycle))


def new_cycles(change: Change) -> list[NewCycle]:
    audited = set(change.new.audited)
    cycles = (cycle for cycle in change.new.imports.cycles if not audited.isdisjoint(cycle.modules))
    grown = [cycle for cycle in cycles if not cycle.is_harmless and has_spread(change, cycle)]
    tight = {module for cycle in grown if cycle.kind == "load" for module in cycle.modules}
    return [
        NewCycle(
            cycle.kind,
            "enlarged" if _earlier_cycles(change, cycle) else "created",
            [module.name for module in cycle.modules],
            locations(way),
        )
        for cycle in grown
        # An import that closes a load-time cycle is not counted again for the deferred one around it.
        if not {(way := loop_through_change(change, cycle))[0][0], way[0][1].target} <= tight
        or cycle.kind == "load"
    ]


def _earlier_cycles(change: Change, cycle: Cycle) -> list[set[Hashable]]:
    own = members(change, cycle)
    earlier = (members(change, one) for one in change.old.imports.cycles if one.kind in ("load", cycle.kind))
    return [others for others in earlier if len(own & others) > 1]


def loop_through_change(change: Change, cycle: Cycle) -> list[Edge]:
    """A short way round that starts with an import that the change added, through a module that joined."""
    graph, inside = change.new.imports, set(cycle.modules)
    settled = max(_earlier_cycles(change, cycle), key=len, default=set())

    def is_open(source: Module, edge: Dependency) -> bool:
        return (
            source in inside
            and edge.target in inside
            and not edge.is_internal
            and edge.kind in ("load", cycle.kind)
        )

    def rank(step: Edge) -> tuple[bool, bool]:
        module, edge = step
        is_within = change.lineage(module) in settled and change.lineage(edge.target) in settled
        return is_within, change.partner(module) is None

    added = [
        (module, edge)
        for module in cycle.modules
        for edge in graph.edges[module].values()
        if is_open(module, edge) and not _existed(change, module, edge)
    ]
    first = min(added, key=rank, default=None)
    return follow(first, graph.routes_to([first[0]], is_open)) if first else cycle.steps


def _existed(change: Change, module: Module, edge: Dependency) -> bool:
    source, target = change.partner(module), change.partner(edge.target)
    before = change.old.imports.edges[source].get(target) if source and target else None
    return before is not None and before.kind in ("load", edge.kind)
