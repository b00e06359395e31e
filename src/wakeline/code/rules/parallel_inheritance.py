import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from wakeline.code.measures import neighbours
from wakeline.code.module import Symbol
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")


@project_rule(
    "code", "Let one hierarchy hold the behaviour of both, or refer to the other.", limit=1, severity="info"
)
def parallel_inheritance(project: Project, options: Options) -> Iterator[Smell]:
    """Each subclass in one hierarchy needs a twin in another.

    Two unrelated bases are parallel if most heirs of both are told apart by the same words. The value is the
    number of twins. After Fowler's Parallel Inheritance Hierarchies.

    Bad:

    ```python
    class Car(Vehicle): ...
    class Truck(Vehicle): ...
    class CarPrinter(Printer): ...
    class TruckPrinter(Printer): ...
    ```

    Good:

    ```python
    class Car(Vehicle):
        def describe(self): ...
    ```
    """
    kinds = {base: _kinds(heirs) for base, heirs in project.symbols.heirs.items() if not base.module.is_test}
    bases_of = defaultdict(list)
    for base, words in kinds.items():
        for word in words:
            bases_of[word].append(base)
    twins = Counter(pair for word in sorted(bases_of) for pair in neighbours(bases_of[word]))
    for (one, other), count in twins.items():
        is_most = 2 * count > max(len(kinds[one]), len(kinds[other]))
        shares_heirs = not set(project.symbols.heirs[one]).isdisjoint(project.symbols.heirs[other])
        if count > options.limit and is_most and not shares_heirs:
            shared = first_few(sorted(kinds[one] & kinds[other]), 4)
            message = (
                f"{one.name} and {other.name} have {count} subclasses each for the same kinds: {shared}."
            )
            yield Smell(one.location, message, count, [other.location], detail=other.name, is_shared=True)


def _kinds(heirs: list[Symbol]) -> set[str]:
    """Each heir's name without the words that all of them have."""
    names = [_WORD.findall(heir.definition.short_name) for heir in heirs if not heir.module.is_test]
    common = set(names[0]).intersection(*names) if names else set()
    return {"".join(word for word in name if word not in common) for name in names} - {""}
