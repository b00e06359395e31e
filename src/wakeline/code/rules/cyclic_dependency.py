from collections.abc import Iterator

from wakeline.code.graphs.imports import Cut, Cycle, described, locations, spelled
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few


@project_rule(
    "architectural",
    "Move what both sides need into a module of its own, or pass it in.",
    limit=1,
    default=True,
    severity="error",
    weight=1.1,
)
def cyclic_dependency(project: Project, options: Options) -> Iterator[Smell]:
    """Modules import each other, so none can be understood, tested or reused without the rest.

    There is one finding per strongly connected component, with a shortest way round and the fewest imports
    that end it; its value is the number of modules. A cycle of load-time imports is an error. One that closes
    only through an import inside a function is milder, and only `info`, and so is one among Vue, Svelte or
    Astro components, which is how they render a tree. Type-only imports make no cycle. In Go, Rust, Java and
    C# a cycle is a warning, and the files of one package make none. In Rust, two modules alone are a finding
    only if both are at the top of their crate. After Martin's Acyclic Dependencies Principle.

    Bad:

    ```python
    # orders.py
    from billing import charge
    # billing.py
    from orders import Order
    ```

    Good:

    ```python
    # billing.py
    if TYPE_CHECKING:
        from orders import Order
    ```
    """
    audited = set(project.audited)
    tight = {module for cycle in project.imports.cycles if cycle.kind == "load" for module in cycle.modules}
    for cycle in project.imports.cycles:
        if len(cycle.modules) <= options.limit or audited.isdisjoint(cycle.modules) or cycle.is_harmless:
            continue
        cut = project.imports.cut(cycle)
        if cycle.kind == "load" or not _ends_with_load_cycle(cut, tight):
            yield _smell(cycle, cut)


def _ends_with_load_cycle(cut: Cut, tight: set[Module]) -> bool:
    return all(edge.kind == "load" and {one, edge.target} <= tight for one, edge in cut.steps)


def _smell(cycle: Cycle, cut: Cut) -> Smell:
    first, *others = dict.fromkeys(locations([*cut.steps, *cycle.steps]))
    shortest = "" if len(cycle.steps) == len(cycle.modules) else ", most directly"
    is_deferred = cycle.kind == "deferred"
    return Smell(
        first,
        f"{described(cycle)}{shortest}: {spelled(cycle.steps)}. {_remedy(cut)}",
        len(cycle.modules),
        others,
        severity="info" if is_deferred else cycle.modules[0].language.cycle_severity(cycle.modules),
        identity=cycle.modules[0].name,
        detail="deferred" if is_deferred else "",
        is_shared=True,
    )


def _remedy(cut: Cut) -> str:
    imports = first_few((spelled([step]) for step in cut.steps), 4)
    if len(cut.steps) == 1:
        return f"It ends without the import {imports}."
    return f"It ends without these {len(cut.steps)} imports{', and no fewer' * cut.is_fewest}: {imports}."
