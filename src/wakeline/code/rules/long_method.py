from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.measures import HARD_TO_FOLLOW, is_dense, is_long
from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule


@module_rule("code", "Move each step into a function named for what it does.", limit=45, default=True)
def long_method(module: Module, options: Options) -> Iterator[Smell]:
    """A function has too many lines of code to take in at once.

    Blank lines, comments, the docstring and nested named functions do not count, and the signature counts as
    one line. A callback's lines count for the function that it is written in. To be over the limit, a
    function must be so when each line that starts a statement counts in full, a guard clause once, and any
    other line a quarter. So markup, text, tables and wrapped arguments make no long function by themselves.
    Unless nearly every line starts a statement, a function has a quarter more room, and unless you set
    `limit`, one that is easy to follow may have twice as many lines. After Fowler's Long Function.

    Bad:

    ```python
    def checkout(cart):
        ...  # 20 lines that validate, 20 that price and 20 that send mail
    ```

    Good:

    ```python
    def checkout(cart):
        validate(cart)
        send_receipt(cart, price(cart))
    ```
    """
    for function in module.facts.functions:
        if (
            function.code_lines > options.limit
            and not function.is_callback
            and is_long(function, options.limit)
            and (options.settings.limit is not None or _is_clear_case(function, options.limit))
        ):
            message = f"{function.name} has {function.code_lines} code lines (limit {options.limit})."
            yield Smell(module.at(function), message, function.code_lines)


def _is_clear_case(function: Function, limit: int) -> bool:
    return function.code_lines > 2 * limit or function.effort > HARD_TO_FOLLOW or is_dense(function)
