import random
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations

import pytest

from wakeline.code.graphs.cuts import smallest_cut


def has_cycle(arcs):
    sorter = TopologicalSorter()
    for source, target in arcs:
        sorter.add(source, target)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


@pytest.mark.parametrize(("nodes", "edges"), [(4, 7), (6, 12), (40, 200)])
def test_a_cut_ends_every_cycle_and_has_nothing_to_spare(nodes, edges):
    chance = random.Random(nodes)
    for _ in range(15):
        arcs = chance.sample(list(permutations(range(nodes), 2)), edges)
        cut, is_fewest = smallest_cut(arcs)
        rest = set(arcs) - set(cut)
        assert not has_cycle(rest)
        assert all(has_cycle(rest | {arc}) for arc in cut)
        assert is_fewest == (nodes < 10)
        if is_fewest and cut:
            assert all(has_cycle(set(arcs) - set(fewer)) for fewer in combinations(arcs, len(cut) - 1))


def test_removing_the_imports_that_an_audit_names_ends_the_cycle(audited):
    uses = {"a": "bc", "b": "ac", "c": "d", "d": "ce", "e": "a"}
    files = {f"{name}.py": "".join(f"import {one}\n" for one in used) for name, used in uses.items()}
    result = audited(files)
    (cycle,) = result.cycles
    assert (cycle.modules, len(cycle.cut), cycle.is_fewest) == (list("abcde"), 2, True)
    assert "without these 2 imports, and no fewer" in result.findings[0].message
    for step in cycle.cut:
        files[step.path] = files[step.path].replace(f"import {step.target}\n", "")
    assert audited(files).cycles == []
