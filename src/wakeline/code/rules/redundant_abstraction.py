from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from wakeline.code.facts import Class, Definition
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_LEAST_OVERLAP = 0.75
_COMMONEST_NAME = 20


@project_rule("architectural", "Merge the modules, and delete the one that is left empty.", limit=2)
def redundant_abstraction(project: Project, options: Options) -> Iterator[Smell]:
    """Two modules offer the same things, as when one was written without knowing of the other.

    They share more than `limit` public names, which are three quarters of all that either has. Modules of
    the same name in sibling packages are the variants of a plug-in, and exempt. So are two of which one
    imports the other, such as a controller and its service. After Suryanarayana's Duplicate Abstraction.

    Bad:

    ```python
    # dates.py and date_helpers.py both have parse_date, format_date and days_between
    ```

    Good:

    ```python
    from shop.dates import parse_date
    ```
    """
    offers = {module: _public_names(module) for module in project.audited}
    homes = defaultdict(list)
    for module, names in offers.items():
        for name in names:
            homes[name].append(module)
    shared = Counter(
        pair for found in homes.values() if len(found) <= _COMMONEST_NAME for pair in combinations(found, 2)
    )
    for (one, other), count in shared.items():
        is_most = count >= _LEAST_OVERLAP * max(len(offers[one]), len(offers[other]))
        are_layers = other in project.imports.edges[one] or one in project.imports.edges[other]
        if count > options.limit and is_most and one.stem != other.stem and not are_layers:
            both = first_few(sorted(offers[one] & offers[other]), 4)
            message = f"{one.name} and {other.name} both define {both}."
            yield Smell(one.at(), message, count, [other.at()], detail=other.name, is_shared=True)


def _public_names(module: Module) -> set[str]:
    """A method stands without its class, which the second author will have named otherwise."""
    return {
        function.short_name
        for function in module.facts.functions
        if function.binding == "declared" and not (function.private or function.parent or function.is_special)
        if not (_has_base(module.definitions.get(function.owner)) or "override" in function.decorators)
    }


def _has_base(owner: Definition | None) -> bool:
    return isinstance(owner, Class) and bool(owner.bases or owner.interfaces or owner.abstract)
