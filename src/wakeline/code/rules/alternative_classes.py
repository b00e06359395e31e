from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.finding import Location
from wakeline.code.measures import is_standalone, public_methods
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few


@project_rule(
    "code", "Give them one declared interface, with the same method names.", limit=1, severity="info"
)
def alternative_classes(project: Project, options: Options) -> Iterator[Smell]:
    """Unrelated classes do the same job, but nothing says that one can stand in for the other.

    Two classes without a base are alike if their public methods, more than `limit` of them, have the same
    names, or have other names but the same parameters and call the same functions. After Fowler's
    Alternative Classes with Different Interfaces.

    Bad:

    ```python
    class Mailer:
        def send(self, to, text): ...
    class Texter:
        def deliver(self, to, text): ...
    ```

    Good:

    ```python
    class Mailer(Channel): ...
    class Texter(Channel): ...
    ```
    """
    groups = {
        tuple(places): len(traits)
        for traits, places in _by_traits(project, options.limit).items()
        if places[1:]
    }
    for (first, *others), count in groups.items():
        names = first_few((place.symbol for place in others), 4)
        message = (
            f"{first.symbol} has {count} methods that match those of {names}, but no interface in common."
        )
        yield Smell(first, message, count, others, is_shared=True)


def _by_traits(project: Project, limit: int) -> dict[frozenset[str], list[Location]]:
    alike = defaultdict(list)
    for module, owner in project.classes():
        methods = public_methods(module, owner) if is_standalone(owner) else []
        for traits in (frozenset(method.short_name for method in methods), frozenset(map(_job, methods))):
            if len(traits) == len(methods) > limit:
                alike[traits].append(module.at(owner))
    return alike


def _job(method: Function) -> str:
    return (
        f"({' '.join(parameter.name for parameter in method.parameters)}) {sorted(method.uses.calls.split())}"
    )
