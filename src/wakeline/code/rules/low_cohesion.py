from collections.abc import Iterator

from wakeline.code.facts import Class
from wakeline.code.graphs.components import connected
from wakeline.code.measures import own_members
from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule
from wakeline.core.wording import first_few


@module_rule("structural", "Make each group of methods a class of its own.", limit=1, severity="info")
def low_cohesion(module: Module, options: Options) -> Iterator[Smell]:
    """A class falls into groups of methods that share no field and never call each other.

    This is Hitz and Montazeri's LCOM4, without constructors, and counting only groups that have state of
    their own. Two groups need two methods each; from three on, one method is enough. A class with a base is
    exempt, since the base may tie the groups together.

    Bad:

    ```python
    class Account:
        ...  # deposit and withdraw use balance; connect and send use socket
    ```

    Good:

    ```python
    class Account: ...
    class Notifier: ...
    ```
    """
    for owner in module.facts.classes:
        groups = [] if owner.bases else _groups(module, owner)
        if len(groups) > options.limit and (len(groups) > 2 or min(map(len, groups)) > 1):
            names = "; ".join(first_few(group, 2) for group in groups[:3])
            message = f"{owner.name} falls into {len(groups)} unconnected groups of methods: {names}."
            yield Smell(module.at(owner), message, len(groups))


def _groups(module: Module, owner: Class) -> list[list[str]]:
    methods = {method.short_name: method for method in module.ordinary_methods(owner)}
    groups = connected([name, *own_members(method)] for name, method in methods.items())
    return [[name for name in group if name in methods] for group in groups if set(group) & set(owner.fields)]
