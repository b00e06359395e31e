from collections import Counter
from collections.abc import Iterator

from wakeline.code.facts import Function
from wakeline.code.module import Module
from wakeline.code.rule import Options, Smell, module_rule


@module_rule("code", "Let callers use the inner object, and delete the wrapper.", limit=2, severity="info")
def middle_man(module: Module, options: Options) -> Iterator[Smell]:
    """A class passes nearly every call on to one of its fields.

    More than `limit` methods, and over two thirds of all, only forward their arguments to the same field. A
    class with a base or an interface is exempt, as an adapter or a decorator. After Fowler's Middle Man.

    Bad:

    ```python
    class UserService:
        def get(self, id): return self.store.get(id)
        def add(self, user): return self.store.add(user)
        def drop(self, id): return self.store.drop(id)
    ```

    Good:

    ```python
    store.get(id)
    ```
    """
    for owner in module.facts.classes:
        methods = (
            [] if owner.bases or owner.interfaces or owner.decorators else module.ordinary_methods(owner)
        )
        for field, count in _forwarded_to(methods).most_common(1):
            if count > options.limit and 3 * count > 2 * len(methods):
                message = (
                    f"{count} of the {len(methods)} methods of {owner.name} only pass the call on to {field}."
                )
                yield Smell(module.at(owner), message, count)


def _forwarded_to(methods: list[Function]) -> Counter[str]:
    calls = (method.uses.calls.split(".") for method in methods if method.form == "delegate")
    return Counter(call[1] for call in calls if call[0] == "self" and call[2:])
