from collections.abc import Iterator

from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule
from wakeline.code.settings import COGNITIVE_LIMIT


@module_rule(
    "structural", "Use guard clauses, or move the inner blocks into a function.", limit=4, default=True
)
def deep_nesting(module: Module, options: Options) -> Iterator[Smell]:
    """Blocks are nested so deep that the reader must hold too many conditions in mind.

    Conditions, loops, `try`, `with`, `match` and `switch` each add a level; `elif` and `else if` do not.
    A nested function starts again at zero, and a file's top level is measured like a function.
    Unless `limit` is set, one level too many is let pass if it is a `try`, a `with` or a `switch` in a
    function that is otherwise easy to follow.

    Bad:

    ```python
    for order in orders:
        if order.paid:
            for item in order.items:
                if item.in_stock:
                    if not item.shipped:
                        ship(item)
    ```

    Good:

    ```python
    for order in paid(orders):
        for item in ready_to_ship(order):
            ship(item)
    ```
    """
    for function in module.facts.measured:
        is_tangled = function.tangle > options.limit or function.effort > COGNITIVE_LIMIT
        if function.nesting > options.limit + (not is_tangled and options.settings.limit is None):
            message = f"{function.name} nests blocks {function.nesting} deep (limit {options.limit})."
            yield Smell(module.at(function), message, function.nesting)
