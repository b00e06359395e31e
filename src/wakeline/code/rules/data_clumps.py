from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from wakeline.code.finding import Location
from wakeline.code.measures import signature_is_dictated
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_SMALLEST_CLUMP = 3
_MOST_PARAMETERS = 12
_NO_DATA = ("{}", "ctx", "cancellationToken")


@project_rule("code", "Make the values one object, and pass that.", limit=2, severity="info")
def data_clumps(project: Project, options: Options) -> Iterator[Smell]:
    """The same three or more parameters travel together through several functions.

    The value is the number of differently named functions that take them, so overrides count once. Optional
    parameters do not count. After Fowler's Data Clumps.

    Bad:

    ```python
    def label(street, city, postcode): ...
    def distance(street, city, postcode, depot): ...
    def verify(street, city, postcode): ...
    ```

    Good:

    ```python
    def label(address): ...
    ```
    """
    clumps: dict[tuple[Location, ...], set[str]] = defaultdict(set)
    for names, takers in _takers(project).items():
        if len(takers) > options.limit:
            clumps[tuple(takers.values())].update(names)
    reported: set[Location] = set()
    for places in sorted(clumps, key=len, reverse=True):
        if reported.isdisjoint(places):
            reported.update(places)
            message = f"{len(places)} functions take {first_few(sorted(clumps[places]), 6)} together."
            yield Smell(places[0], message, len(places), list(places[1:]), is_shared=True)


def _takers(project: Project) -> dict[tuple[str, ...], dict[str, Location]]:
    takers: dict[tuple[str, ...], dict[str, Location]] = defaultdict(dict)
    for module, function in project.functions():
        required = (one.name for one in function.parameters if not one.optional and one.kind != "variadic")
        names = {name for name in required if name not in _NO_DATA and not name.startswith("_")}
        if not signature_is_dictated(function):
            for clump in combinations(sorted(names)[:_MOST_PARAMETERS], _SMALLEST_CLUMP):
                takers[clump].setdefault(function.short_name, module.at(function))
    return takers
