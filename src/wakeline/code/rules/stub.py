import re
from collections.abc import Iterator

from wakeline.code.facts import Class
from wakeline.code.finding import Location
from wakeline.code.module import Symbol
from wakeline.code.outline import Stub
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version
from wakeline.core.masking import excerpt

_CLUE = r"(?i)todo|fixme|xxx|placeholder|stub|implement"
_DOUBLE = re.compile(r"(?i)mock|fake|stub|dummy|no.?op|example|template")


@change_rule("Write the function, or take out the calls until it is written.", default=True, weight=2)
def stub(before: Version, after: Version) -> Iterator[Smell]:
    """Product code calls a function that is only a placeholder.

    The function raises "not implemented", or does next to nothing under a comment such as TODO. Abstract
    methods, those of a class with subclasses, and test doubles are exempt.

    Bad:

    ```python
    def discount(code):
        # TODO: look the code up
        return 0
    ```

    Good:

    ```python
    @abstractmethod
    def discount(self, code):
        raise NotImplementedError
    ```
    """
    known = {one.name for file in before.sources(_CLUE) for one in file.outline.stubs}
    for file in after.sources(_CLUE):
        for one in () if file.is_test else file.outline.stubs:
            if (
                one.name
                and one.name not in known
                and not _is_deliberate(one, file, after)
                and (callers := _callers(one, after))
            ):
                message = (
                    f"{one.name} is a placeholder (`{excerpt(one.text)}`), and {callers[0].symbol} calls it."
                )
                yield Smell(file.at(one.line), message, related=callers[:1], diff=[f"+{one.text}"])


def _is_deliberate(found: Stub, file: ChangedFile, after: Version) -> bool:
    function = file.module.enclosing(found.line) if file.module else None
    if not (file.module and function) or _DOUBLE.search(f"{file.module.stem} {function.name}"):
        return True
    owner = file.module.definitions.get(function.owner)
    is_base = isinstance(owner, Class) and (
        owner.abstract or Symbol(file.module, owner.name) in after.project.symbols.heirs
    )
    return is_base or any(name.endswith(("abstractmethod", "overload")) for name in function.decorators)


def _callers(found: Stub, after: Version) -> list[Location]:
    call = re.compile(rf"(?:^|[ .]){re.escape(found.name)}(?!\S)")
    return [
        module.at(holder)
        for module in after.project.audited
        for holder, uses in [(None, module.facts.uses), *((one, one.uses) for one in module.facts.functions)]
        if found.name in uses.calls and call.search(uses.calls)
    ]
