import re
from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.finding import Location
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few

_WORDS = re.compile(r"[A-Za-z][a-z]+")


@project_rule("architectural", "Keep one implementation, in a module that the others import.", limit=2)
def scattered_functionality(project: Project, options: Options) -> Iterator[Smell]:
    """Several modules each implement the same concern for themselves.

    It finds top-level functions with the same name, of two words or more, in more than `limit` modules.
    Names such as `main` or `run`, decorated handlers and modules of the same name, which are the variants
    of a plug-in, are exempt. After Garcia's Scattered Parasitic Functionality.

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
    homes: dict[str, dict[str, Location]] = defaultdict(dict)
    for module, function in project.functions():
        words = _WORDS.findall(function.name)
        is_own = function.binding == "declared" and not function.decorators and not function.is_special
        if is_own and "." not in function.name and len(words) > 1:
            homes["_".join(words).lower()].setdefault(module.stem, module.at(function))
    for places in homes.values():
        first, *others = places.values()
        if len(places) > options.limit:
            name = first.symbol.rpartition(".")[2]
            message = f"{name} is implemented in {len(places)} modules: {first_few(places, 4)}."
            yield Smell(first, message, len(places), others, is_shared=True)
