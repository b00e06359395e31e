from collections.abc import Iterator

from wakeline.code.measures import signature_is_dictated
from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule
from wakeline.core.wording import first_few

_PRIMITIVES = frozenset(["str", "int", "float", "bool", "bytes", "string", "number", "boolean", "bigint"])


@module_rule("code", "Give the values that belong together a type of their own.", limit=3, severity="info")
def primitive_obsession(module: Module, options: Options) -> Iterator[Smell]:
    """A function takes a row of bare strings and numbers where a type would say what they are.

    It counts positional parameters annotated as primitives, in functions where they are the great majority.
    A constructor is exempt: that is where primitives become a type. After Fowler's Primitive Obsession.

    Bad:

    ```python
    def transfer(source: str, target: str, amount: float, currency: str): ...
    ```

    Good:

    ```python
    def transfer(source: Account, target: Account, amount: Money): ...
    ```
    """
    for function in module.facts.functions:
        positional = [parameter for parameter in function.parameters if parameter.kind == "positional"]
        bare = [parameter.name for parameter in positional if parameter.annotation in _PRIMITIVES]
        is_exempt = function.is_special or signature_is_dictated(function)
        if len(bare) > options.limit and 3 * len(bare) > 2 * len(positional) and not is_exempt:
            names = first_few(bare, 4)
            message = f"{function.name} takes {len(bare)} bare values (limit {options.limit}): {names}."
            yield Smell(module.at(function), message, len(bare))
