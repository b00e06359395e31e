from collections.abc import Iterator

from wakeline.code.finding import Location
from wakeline.code.graphs.clones import Region, find_clones
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few


@project_rule("code", "Keep one copy as a function, with parameters for what differs.", limit=6, default=True)
def duplicate_code(project: Project, options: Options) -> Iterator[Smell]:
    """The same logic stands in several places, so a mend to one will miss the others.

    Copies are found within a file and across files, also with other names, literals, layout and comments,
    and with a statement or two added or changed. `limit` is the most code lines that may be repeated.
    Imports, declarations, data tables and lists of look-alike calls are no copies, nor is the `async def`
    twin of a function. A part of a function must be about twice as long as a whole one. One finding names
    all the places.

    Bad:

    ```python
    def order_total(order):
        total = 0
        for item in order.items:
            ...

    def quote_total(quote):
        amount = 0
        for entry in quote.items:
            ...  # the same steps
    ```

    Good:

    ```python
    def total(items): ...
    ```
    """
    for regions in find_clones(project.audited, options.limit):
        first, *others = map(_location, regions)
        size = sorted(region.code_lines for region in regions)[-2]
        own, *names = dict.fromkeys(_name(project, place, first) for place in (first, *others))
        where = f"in {first_few(names, 3)}" if names else "within it"
        yield Smell(
            first,
            f"{size} code lines of {own} are repeated {where}.",
            size,
            others,
            metrics={"lines": size, "copies": len(regions)},
            is_shared=True,
        )


def _name(project: Project, place: Location, first: Location) -> str:
    """Without its module, unless that is another."""
    return (
        place.symbol.removeprefix(f"{project.at[first.path].name}.")
        if place.path == first.path
        else place.symbol
    )


def _location(region: Region) -> Location:
    """A copy of a whole body is placed at its function."""
    module = region.module
    function = module.enclosing(region.line)
    if function is None:
        return Location(module.path, region.line, region.end_line, module.name)
    is_whole = region.code_lines >= function.code_lines - 2
    return Location(
        module.path, function.line if is_whole else region.line, region.end_line, module.symbol(function)
    )
