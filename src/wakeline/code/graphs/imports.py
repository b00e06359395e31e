"""The import graph and its cycles."""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from msgspec import Struct

from wakeline.code.facts import ImportKind
from wakeline.code.finding import Location
from wakeline.code.graphs.cuts import smallest_cut
from wakeline.code.module import Dependency, Module

Edge = tuple[Module, Dependency]
Routes = dict[Module, Dependency | None]  # the next import on the shortest way; None at a goal
_STRENGTH = {"load": 0, "deferred": 1, "type": 2}
# Searching from every import of a huge component would take quadratic time.
_SEARCH_BUDGET = 50_000
_MOST_NAMES = 8


class Cycle(Struct, frozen=True):
    """A strongly connected component."""

    kind: ImportKind  # `load` if load-time imports alone hold it together, else `deferred`
    modules: list[Module]  # by name
    steps: list[Edge]  # a shortest way round

    @property
    def is_harmless(self) -> bool:
        return self.modules[0].language.is_harmless_cycle(self.modules)


class Cut(Struct, frozen=True):
    """Imports whose removal ends a cycle. None of them can be spared."""

    steps: list[Edge]
    is_fewest: bool  # whether it is proven that no fewer will do


class ImportGraph:
    """Which module imports which."""

    def __init__(self, modules: list[Module]) -> None:
        # For each pair of modules, the import that binds them most tightly.
        self.edges: dict[Module, dict[Module, Dependency]] = {module: {} for module in modules}
        self.importers: dict[Module, list[Module]] = {module: [] for module in modules}
        self._cuts: dict[tuple[ImportKind, Module], Cut] = {}
        for module, edges in self.edges.items():
            for dependency in sorted(module.dependencies, key=lambda found: _STRENGTH[found.kind]):
                if dependency.target is not module and dependency.target not in edges:
                    edges[dependency.target] = dependency
                    self.importers[dependency.target].append(module)

    def uses(self, module: Module) -> list[Module]:
        """The modules that `module` needs at run time."""
        return [target for target, edge in self.edges[module].items() if _is_needed(module, edge)]

    def users(self, module: Module) -> list[Module]:
        """The modules that need `module` at run time, tests aside."""
        importers = self.importers[module]
        return [user for user in importers if not user.is_test and _is_needed(user, self.edges[user][module])]

    def reached_from(self, starts: Iterable[Module]) -> set[Module]:
        reached = set(starts)
        pending = list(reached)
        while pending:
            new = self.edges[pending.pop()].keys() - reached
            reached |= new
            pending += new
        return reached

    def routes_to(self, goals: Iterable[Module], is_open: Callable[[Module, Dependency], bool]) -> Routes:
        """The goals, and each module from which open imports lead to one."""
        ways: Routes = dict.fromkeys(goals)
        queue = deque(ways)
        while queue:
            module = queue.popleft()
            for importer in self.importers[module]:
                if importer not in ways and is_open(importer, edge := self.edges[importer][module]):
                    ways[importer] = edge
                    queue.append(importer)
        return ways

    @cached_property
    def cycles(self) -> list[Cycle]:
        """The load-time components, and those that deferred imports close or enlarge."""
        tight = self._components({"load"})
        loose = [members for members in self._components({"load", "deferred"}) if members not in tight]
        return [self._cycle(members, "load") for members in tight] + [
            self._cycle(members, "deferred") for members in loose
        ]

    def cut(self, cycle: Cycle) -> Cut:
        if (key := (cycle.kind, cycle.modules[0])) not in self._cuts:
            index = {module: at for at, module in enumerate(cycle.modules)}
            steps = {
                (index[module], index[target]): (module, edge)
                for module in cycle.modules
                for target, edge in self.edges[module].items()
                if target in index and edge.kind in ("load", cycle.kind) and not edge.is_internal
            }
            # Other things being equal, the import to remove is one that is deferred or takes few names.
            arcs, is_fewest = smallest_cut(
                sorted(steps, key=lambda arc: (steps[arc][1].kind != "load", -len(steps[arc][1].names)))
            )
            self._cuts[key] = Cut([steps[arc] for arc in arcs], is_fewest)
        return self._cuts[key]

    def _components(self, kinds: Collection[str]) -> list[list[Module]]:
        import rustworkx

        graph: rustworkx.PyDiGraph[Module, None] = rustworkx.PyDiGraph()
        index = {module: graph.add_node(module) for module in self.edges}
        graph.add_edges_from_no_data(
            [
                (index[module], index[target])
                for module, edges in self.edges.items()
                for target, edge in edges.items()
                if edge.kind in kinds and not edge.is_internal
            ]
        )
        components = [
            sorted((graph[node] for node in nodes), key=lambda module: module.name)
            for nodes in rustworkx.strongly_connected_components(graph)
            if len(nodes) > 1
        ]
        return sorted(components, key=lambda members: members[0].name)

    def _cycle(self, members: list[Module], kind: ImportKind) -> Cycle:
        inside = set(members)

        def is_open(source: Module, edge: Dependency) -> bool:
            return source in inside and not edge.is_internal and _STRENGTH[edge.kind] <= _STRENGTH[kind]

        # The way round starts with an import of the cycle's own kind.
        firsts = [
            (module, edge)
            for module in members
            for edge in self.edges[module].values()
            if edge.kind == kind and edge.target in inside and not edge.is_internal
        ]
        mutual = [
            (module, edge)
            for module, edge in firsts
            if (back := self.edges[edge.target].get(module)) and is_open(edge.target, back)
        ]
        ways = (
            follow((module, edge), self.routes_to([module], is_open))
            for module, edge in mutual[:1] or firsts[: max(1, _SEARCH_BUDGET // len(firsts))]
        )
        return Cycle(kind, members, min(ways, key=len))


def _is_needed(module: Module, edge: Dependency) -> bool:
    """What a demonstration under `if __name__ == "__main__"` imports, the module's users do not need."""
    if edge.kind == "deferred" and module.facts.runs_as_script:
        return module.enclosing(edge.line) is not None
    return edge.kind != "type" and not edge.is_internal


def follow(first: Edge, ways: Routes) -> list[Edge]:
    steps = [first]
    while edge := ways[module := steps[-1][1].target]:
        steps.append((module, edge))
    return steps


def locations(steps: list[Edge]) -> list[Location]:
    return [module.at(line=edge.line) for module, edge in steps]


def spelled(steps: list[Edge]) -> str:
    """`a → b → c`, with the middle of a long way left out."""
    names = [steps[0][0].name, *(edge.target.name for _, edge in steps)]
    return " → ".join(names if len(names) <= _MOST_NAMES else [*names[: _MOST_NAMES - 2], "…", names[-1]])


def described(cycle: Cycle) -> str:
    """The start of a sentence about it."""
    how = " at load time" if cycle.kind == "load" else " through deferred imports"
    return f"{len(cycle.modules)} modules import each other" + how * (
        not cycle.modules[0].language.is_compiled
    )
