import re
from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_WORDS = re.compile(r"[A-Za-z][a-z]+")
_MODELS = 5  # how many of the namesakes the others are compared with


@project_rule("architectural", "Keep one implementation, in a module that the others import.", limit=2)
def scattered_functionality(project: Project, options: Options) -> Iterator[Smell]:
    """Several modules each implement the same concern for themselves.

    It finds top-level functions in more than `limit` modules that have the same name, of two words or more,
    and call much the same. Names such as `main` or `run`, decorated handlers and modules of the same name,
    which are the variants of a plug-in, are exempt. After Garcia's Scattered Parasitic Functionality.

    Bad:

    ```python
    # orders.py, mail.py and export.py each have their own
    def format_price(amount): ...
    ```

    Good:

    ```python
    from shop.money import format_price
    ```
    """
    homes: dict[str, dict[str, tuple[Module, Function]]] = defaultdict(dict)
    for module, function in project.functions():
        words = _WORDS.findall(function.name)
        is_own = function.binding == "declared" and not function.decorators and not function.is_special
        if is_own and "." not in function.name and len(words) > 1:
            homes["_".join(words).lower()].setdefault(module.stem, (module, function))
    for found in (list(places.values()) for places in homes.values() if len(places) > options.limit):
        alike = max(
            ([one for one in found if _do_alike(one[1], model)] for _, model in found[:_MODELS]), key=len
        )
        if len(alike) > options.limit:
            first, *others = (module.at(function) for module, function in alike)
            stems = first_few((module.stem for module, _ in alike), 4)
            message = f"{alike[0][1].name} is implemented in {len(alike)} modules: {stems}."
            yield Smell(first, message, len(alike), others, is_shared=True)


def _do_alike(one: Function, other: Function) -> bool:
    """Whether at least half of what either calls, both do."""
    first, second = ({path.rpartition(".")[2] for path in side.uses.calls.split()} for side in (one, other))
    return 2 * len(first & second) >= len(first | second)
