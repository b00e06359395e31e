"""The fewest edges whose removal leaves a graph without a cycle."""

from collections import deque
from collections.abc import Iterable

Arc = tuple[int, int]
Graph = dict[int, set[int]]
# The problem is NP-hard, so the search for a smaller cut gives up after looking at this many edges.
_SEARCH_BUDGET = 20_000
_LARGEST_SEARCHED_CUT = 6


def smallest_cut(arcs: list[Arc]) -> tuple[list[Arc], bool]:
    """A cut none of whose edges can be spared, and whether no smaller one exists. Early `arcs` are kept."""
    best = _greedy_cut(arcs)
    if len(best) > _LARGEST_SEARCHED_CUT:
        return best, False
    search = _Search(arcs)
    for size in range(1, len(best)):
        if (found := search.cut(size)) is not None:
            return sorted(found), True
        if search.budget < 0:
            return best, False
    return best, True


def _graph(arcs: Iterable[Arc], nodes: Iterable[int]) -> Graph:
    graph: Graph = {node: set() for node in nodes}
    for source, target in arcs:
        graph[source].add(target)
    return graph


def _way(graph: Graph, start: int, goal: int) -> list[Arc]:
    """A shortest one of at least one edge, or nothing."""
    came_from: dict[int, int] = {}
    queue = deque([start])
    while queue and goal not in came_from:
        node = queue.popleft()
        new = sorted(graph[node] - came_from.keys())
        came_from.update(dict.fromkeys(new, node))
        queue += new
    way = [(came_from[goal], goal)] if goal in came_from else []
    while way and (node := way[-1][0]) != start:
        way.append((came_from[node], node))
    return way


def _greedy_cut(arcs: list[Arc]) -> list[Arc]:
    """Edges are put back one by one, first those from nodes that mostly import to those mostly imported."""
    surplus = dict.fromkeys((node for arc in arcs for node in arc), 0)
    for source, target in arcs:
        surplus[source] += 1
        surplus[target] -= 1
    # For each node, a bit for every node that it reaches, and for every node that reaches it.
    below, above = ({node: 1 << node for node in surplus} for _ in range(2))
    cut = []
    for source, target in sorted(arcs, key=lambda arc: surplus[arc[1]] - surplus[arc[0]]):
        if below[target] >> source & 1:
            cut.append((source, target))
        elif not below[source] >> target & 1:
            starts, ends = above[source] & ~above[target], below[target] & ~below[source]
            _extend(below, starts, ends)
            _extend(above, ends, starts)
    return sorted(cut)


def _extend(reach: dict[int, int], nodes: int, gained: int) -> None:
    while nodes:
        node = nodes.bit_length() - 1
        reach[node] |= gained
        nodes ^= 1 << node


class _Search:
    """Any cut holds an edge of each cycle, so it tries the edges of a short one in turn."""

    def __init__(self, arcs: list[Arc]) -> None:
        self.budget = _SEARCH_BUDGET
        self._edges = len(arcs)
        self._graph = _graph(arcs, {node for arc in arcs for node in arc})

    def cut(self, size: int) -> list[Arc] | None:
        cycle = self._cycle()
        if cycle is None or (cycle and not size):
            return None
        for source, target in cycle:
            self._graph[source].remove(target)
            rest = self.cut(size - 1)
            self._graph[source].add(target)
            if rest is not None:
                return [(source, target), *rest]
        return None if cycle else []

    def _cycle(self) -> list[Arc] | None:
        """Empty if there is none, and None once the budget is spent."""
        for node in sorted(self._graph):
            self.budget -= self._edges
            if self.budget < 0:
                return None
            if way := _way(self._graph, node, node):
                return way
        return []
