from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.measures import signature_is_dictated
from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule


@module_rule(
    "code",
    "Group the parameters that belong together, or make the options keyword-only.",
    limit=5,
    weight=0.7,
)
def long_parameter_list(module: Module, options: Options) -> Iterator[Smell]:
    """A function takes so many positional parameters that callers will mix them up.

    The receiver, `*args` and keyword-only parameters do not count. Callbacks, stubs, decorated handlers and
    the constructors of decorated classes are exempt, since something else supplies their parameters. After
    Fowler's Long Parameter List.

    Bad:

    ```python
    def ship(name, street, city, postcode, country, weight): ...
    ```

    Good:

    ```python
    def ship(address, weight, *, express=False): ...
    ```
    """
    for function in module.facts.functions:
        count = sum(parameter.kind == "positional" for parameter in function.parameters)
        if count > options.limit and not (signature_is_dictated(function) or _is_injected(module, function)):
            message = f"{function.name} takes {count} positional parameters (limit {options.limit})."
            yield Smell(module.at(function), message, count)


def _is_injected(module: Module, function: Function) -> bool:
    """A container, not a person, calls the constructor of a service."""
    owner = module.definitions.get(function.owner)
    return function.short_name == "constructor" and bool(owner and owner.decorators)
