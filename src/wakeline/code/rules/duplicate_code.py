from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.finding import Location
from wakeline.code.graphs.clones import Region, find_clones
from wakeline.code.measures import weighted_lines
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_FRAGMENT_FACTOR = 1.5
_ERROR_CHECK = b"if err ! = nil"
_NEARLY_ALL = 0.75
_FEWEST_HELPER_STEPS = 3


@project_rule("code", "Keep one copy as a function, with parameters for what differs.", limit=6, default=True)
def duplicate_code(project: Project, options: Options) -> Iterator[Smell]:
    """The same logic stands in several places, so a mend to one will miss the others.

    Copies are found within a file and across files, also with other names, literals, layout and comments,
    and with a statement or two added or changed. `limit` is the most code lines that may be repeated.
    Imports, declarations, data tables and lists of look-alike calls are no copies, nor is the `async def`
    twin of a function. A part of a function must be about twice as long as a whole one, and lines that only
    continue a statement count for little. Code that differs in so many values and calls that a shared
    function would be all parameters is no copy. One finding names all the places, and in an audit a copied
    file or folder is one finding.

    Unless `limit` is set, a shorter function of at least three statements is a copy if it has the same name
    and body. And just two places that differ in more than their names must share, besides guard clauses, two
    branches or nine statements.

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
        is_slight = options.settings.limit is None and len(regions) == 2 and regions[0].is_slight
        if not is_slight and _is_worth_sharing(regions, options.limit):
            yield _smell(project, regions)
    if options.settings.limit is None:
        yield from _helpers_written_again(project, options.limit)


def _is_worth_sharing(regions: list[Region], limit: int) -> bool:
    """Lines that only continue a statement, such as the arguments of a call, count for little."""
    first, second = sorted(regions, key=lambda region: -region.code_lines)[:2]
    if all(_stands_alone(region.module) for region in regions) and first.module is not second.module:
        limit *= 2
    # Go spells out what other languages leave to exceptions, in two statements and three lines each time.
    checks = sum(text.startswith(_ERROR_CHECK) for text, _ in second.statements)
    steps = len(second.statements) - 2 * checks
    weight = weighted_lines(steps, second.code_lines - 3 * checks)
    if _whole_function(first) and _whole_function(second):
        size = weight if regions[2:] else steps
        return size > limit or (
            second.code_lines > limit and _same_lines(second, first) >= second.code_lines - 1
        )
    return weight > limit if regions[2:] else weight >= _FRAGMENT_FACTOR * limit


def _same_lines(region: Region, other: Region) -> int:
    known = {text.rstrip(b" })") for text, _ in other.statements}
    return region.code_lines - sum(
        size for text, size in region.statements if text.rstrip(b" })") not in known
    )


def _smell(project: Project, regions: list[Region]) -> Smell:
    """It is filed at the first of the longest copies, so that its size is true of the place."""
    size = sorted(region.code_lines for region in regions)[-2]
    full = [region for region in regions if region.code_lines >= _NEARLY_ALL * size]
    partial = [region for region in regions if region.code_lines < _NEARLY_ALL * size]
    size = min(size, full[0].code_lines)
    first, *others = map(_location, [*full, *partial])
    own = _name(project, first, first)
    names = [_name(project, place, first) for place in others]
    elsewhere = [name for name in dict.fromkeys(names[: len(full) - 1]) if name != own]
    message = f"{size} code lines of {own} are repeated "
    message += f"in {first_few(elsewhere, 3)}" if elsewhere else "within it"
    if (same := _same_lines(full[0], full[1])) < size:
        message += f" ({same} word for word, the rest with other names or values)"
    if partial:
        least = min(region.code_lines for region in partial)
        shorter = first_few(
            dict.fromkeys("another part of it" if name == own else name for name in names[len(full) - 1 :]), 3
        )
        message += f", and {least}{' or more' * bool(partial[1:])} of them in {shorter}"
    metrics = {"lines": size, "copies": len(regions)}
    identity = _location(regions[0]).symbol
    return Smell(first, f"{message}.", size, others, metrics=metrics, identity=identity, is_shared=True)


def _helpers_written_again(project: Project, limit: int) -> Iterator[Smell]:
    """Functions that are too short to be copies by their length, but have one name and one body."""
    places = defaultdict(list)
    for module in (one for one in project.audited if not _stands_alone(one)):
        for one in module.facts.functions:
            is_free = one.binding == "declared" and "." not in one.name and not one.decorators
            if is_free and one.code_lines <= limit and one.steps >= _FEWEST_HELPER_STEPS:
                places[one.name, one.fingerprint].append((module, one))
    for (name, _), ((module, function), *others) in places.items():
        if others and not module.language.hooks.fullmatch(name):
            size, where = function.code_lines, first_few((other.name for other, _ in others), 3)
            yield Smell(
                module.at(function),
                f"{name}, of {size} code lines, is written again in {where}.",
                size,
                [other.at(copy) for other, copy in others],
                limit=min(size - 1, _FEWEST_HELPER_STEPS),
                metrics={"lines": size, "copies": len(others) + 1},
                is_shared=True,
            )


def _stands_alone(module: Module) -> bool:
    """A script that runs by itself may well carry its own small helpers."""
    return module.facts.runs_as_script and not module.dependencies


def _name(project: Project, place: Location, first: Location) -> str:
    """Without its module, unless that is another."""
    return (
        place.symbol.removeprefix(f"{project.at[first.path].name}.")
        if place.path == first.path
        else place.symbol
    )


def _whole_function(region: Region) -> Function | None:
    function = region.module.enclosing(region.line)
    return function if function and region.code_lines >= function.code_lines - 2 else None


def _location(region: Region) -> Location:
    """A copy of a whole body is placed at its function."""
    module, whole = region.module, _whole_function(region)
    function = module.enclosing(region.line)
    symbol = module.symbol(function) if function else module.name
    return Location(module.path, whole.line if whole else region.line, region.end_line, symbol)
