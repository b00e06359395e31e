from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.measures import HARD_TO_FOLLOW
from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule
from wakeline.code.settings import COGNITIVE_LIMIT

_DEEP_TANGLE = 5
_SHORT_LINES = 45
_HARD_THOUGH_SHORT = 27
_EFFORT_PER_PATH = 1.5  # with less, a function whose paths are mostly within expressions reads easily


@module_rule(
    "structural",
    "Return early, and move independent decisions into functions or a table.",
    limit=10,
    default=True,
    weight=1.1,
)
def high_complexity(module: Module, options: Options) -> Iterator[Smell]:
    """A function has too many paths to test, or is too tangled to follow.

    `limit` is for McCabe's cyclomatic complexity: one, plus one per condition, loop, handler, case, `and` and
    `or`. `cognitive_limit` (15) is for Campbell's cognitive complexity, which charges more for what is
    nested. A nested function is scored by itself. Paths alone are no finding where the function reads easily:
    a flat `match`, a run of `or`s, or a few branches that comprehensions and defaults lift just over the
    limit. Guard clauses, cases, default values, choices between pieces of markup and a condition that chooses
    between plain values again are not held against a function.

    Most functions that are just over a limit read well enough. So unless you set one of the limits, a
    function is a finding only with a cognitive complexity above 22 (27 if it has at most 45 lines), with
    decisions nested five deep, or with ten independent conditions in a row.

    Bad:

    ```python
    def rate(order):
        if order.country == "DE":
            if order.express and order.weight > 5:
                ...  # and ten more such cases
    ```

    Good:

    ```python
    def rate(order):
        return RATES[order.country].for_parcel(order.weight, order.express)
    ```
    """
    cognitive_limit = options.settings.cognitive_limit or COGNITIVE_LIMIT
    is_strict = options.settings.limit is not None or options.settings.cognitive_limit is not None
    for function in module.facts.measured:
        paths, effort = function.cyclomatic, function.cognitive
        has_many_paths = _has_many_paths(function, options.limit)
        is_over = has_many_paths or function.effort > cognitive_limit
        if is_over and (is_strict or _is_clear_case(function, options.limit)):
            yield Smell(
                module.at(function),
                f"{function.name} has cyclomatic complexity {paths} (limit {options.limit}) "
                f"and cognitive complexity {effort} (limit {cognitive_limit}).",
                value=paths if has_many_paths else effort,
                limit=options.limit if has_many_paths else cognitive_limit,
                metrics={"cyclomatic": paths, "cognitive": effort},
            )


def _has_many_paths(function: Function, limit: int) -> bool:
    paths, effort = function.cyclomatic - function.easy_paths, function.effort
    return paths > limit and effort >= (limit if function.branches >= limit else _EFFORT_PER_PATH * limit)


def _is_clear_case(function: Function, limit: int) -> bool:
    is_run_of_conditions = function.nesting == 1 and function.effort == function.branches >= limit
    bar = HARD_TO_FOLLOW if function.code_lines > _SHORT_LINES else _HARD_THOUGH_SHORT
    return function.effort > bar or function.tangle >= _DEEP_TANGLE or is_run_of_conditions
