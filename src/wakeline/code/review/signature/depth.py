"""The longest call chain that a change starts or deepens."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from wakeline.code.facts import CONSTRUCTORS, Class, Function
from wakeline.code.module import Module, Symbol
from wakeline.code.project import Project
from wakeline.code.review.matching.change import Change

Chain = tuple[Symbol, ...]


def deepest_chain(change: Change, limit: int) -> Chain:
    """It holds the new functions and those that they deepen, and nothing of the old code that they call."""
    altered = [
        Symbol(unit.module, unit.name)
        for module in change.moves.edited[1]
        for unit in change.moves.units_in[module].values()
        if unit in change.altered and not (unit.is_class or module.is_test)
    ]
    counted = {one for one in altered if _earlier(change, one) is None} | _deepened(change, altered, limit)
    chains = _Chains(lambda caller: [one for one in change.new.symbols.callees(caller) if one in counted])
    chains.explore(sorted(counted, key=lambda symbol: symbol.qualified_name))
    return min(chains.of.values(), key=_longest_first, default=())


def _deepened(change: Change, pending: list[Symbol], limit: int) -> set[Symbol]:
    """The functions whose chains grew. None counts if one of those was beyond the limit already."""
    before, after = _Chains(change.old.symbols.callees), _Chains(change.new.symbols.callees)
    callers, seen, found = _Callers(change.new), set(pending), set()
    after.explore(pending)
    # Depth first, since in layered code that soon meets a deep caller and spares finding the others.
    stack = [iter(pending)]
    while stack:
        if (symbol := next(stack[-1], None)) is None:
            stack.pop()
            continue
        earlier = _earlier(change, symbol)
        before.explore([earlier] if earlier else [])
        after.explore([symbol])
        if len(after.of[symbol]) > (was := len(before.of.get(earlier, ()))):
            if was > limit:
                return set()
            found.add(symbol)
            stack.append(_unseen(callers.of(symbol), seen))
    return found


def _unseen(symbols: Iterable[Symbol], seen: set[Symbol]) -> Iterator[Symbol]:
    for symbol in symbols:
        if symbol not in seen:
            seen.add(symbol)
            yield symbol


def _earlier(change: Change, symbol: Symbol) -> Symbol | None:
    found = change.counterpart(symbol.module, symbol.name)
    return Symbol(*found) if found and found[1] in found[0].definitions else None


def _longest_first(chain: Chain) -> tuple[int, list[str]]:
    return -len(chain), [symbol.qualified_name for symbol in chain]


class _Chains:
    """The longest chain from each function. No function is in a chain twice.

    Among functions that call each other in a circle the shortest ways count: the longest is NP-hard.
    """

    def __init__(self, callees: Callable[[Symbol], list[Symbol]]) -> None:
        self._callees = callees
        self.of: dict[Symbol | None, Chain] = {}

    def explore(self, starts: list[Symbol]) -> None:
        import rustworkx

        order = [symbol for symbol in dict.fromkeys(starts) if symbol not in self.of]
        if not order:
            return
        index, edges = {symbol: at for at, symbol in enumerate(order)}, []
        for caller in order:  # it grows as we go
            for callee in self._callees(caller):
                if callee not in self.of:
                    if index.setdefault(callee, len(order)) == len(order):
                        order.append(callee)
                    edges.append((index[caller], index[callee]))
        graph: rustworkx.PyDiGraph[Symbol, None] = rustworkx.PyDiGraph()
        graph.add_nodes_from(order)
        graph.add_edges_from_no_data(edges)
        # Components come after all those that they call.
        for nodes in rustworkx.strongly_connected_components(graph):
            self._settle({order[node] for node in nodes})

    def _settle(self, circle: set[Symbol]) -> None:
        exits = {
            member: max(
                (self.of[one] for one in self._callees(member) if one not in circle), key=len, default=()
            )
            for member in circle
        }
        for start in circle:
            ways: dict[Symbol, Chain] = {start: (start,)}
            for member in (order := [start]):  # it grows as we go
                new = [one for one in self._callees(member) if one in circle and one not in ways]
                ways |= {callee: (*ways[member], callee) for callee in new}
                order += new
            last = max(ways, key=lambda member: len(ways[member]) + len(exits[member]))
            self.of[start] = ways[last] + exits[last]


class _Callers:
    """Going by names spares resolving every call in the project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._resolved: dict[str, dict[Symbol | None, list[Symbol]]] = {}

    def of(self, callee: Symbol) -> Iterator[Symbol]:
        """Its callers, and perhaps a few more."""
        names = self._names(callee)
        for name in names.union(*(self._aliases.get(name, ()) for name in names)):
            by_target = self._calls_of(name)
            yield from (*by_target.get(callee, ()), *by_target.get(None, ()))

    def _calls_of(self, name: str) -> dict[Symbol | None, list[Symbol]]:
        """The callers by what they call. None stands for any class."""
        if name not in self._resolved:
            found = self._resolved[name] = defaultdict(list)
            for module, function, path in self._by_name.get(name, ()):
                if isinstance(target := self._project.symbols.resolve(module, path, function), Symbol):
                    is_class = isinstance(target.definition, Class)
                    found[None if is_class else target].append(Symbol(module, function.name))
        return self._resolved[name]

    def _names(self, callee: Symbol) -> set[str]:
        definition = callee.definition
        names = {definition.short_name}
        if definition.owner and definition.short_name in CONSTRUCTORS:
            family = self._family(Symbol(callee.module, definition.owner))
            names |= {"cls", "super", *(member.definition.short_name for member in family)}
        return names | {public for public, own in (callee.module.facts.exports or {}).items() if own in names}

    def _family(self, founder: Symbol) -> list[Symbol]:
        family = [founder]
        for member in family:  # it grows as we go
            family += [heir for heir in self._project.symbols.heirs.get(member, ()) if heir not in family]
        return family

    @cached_property
    def _aliases(self) -> dict[str, set[str]]:
        aliases = defaultdict(set)
        for module in self._project.audited:
            for name, alias in (pair for found in module.dependencies for pair in found.names):
                aliases[name].add(alias)
        return aliases

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Module, Function, str]]]:
        calls = defaultdict(list)
        for module, function in self._project.functions():
            for path in () if module.is_test else function.uses.calls.split():
                calls[path.rpartition(".")[2]].append((module, function, path))
        return calls
