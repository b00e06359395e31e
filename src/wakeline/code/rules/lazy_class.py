from collections.abc import Iterator

from wakeline.code.facts import CONSTRUCTORS
from wakeline.code.measures import is_standalone
from wakeline.code.module import Symbol
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import counted

_MOST_LINES = 8


@project_rule("code", "Use a function, or fold the class into its user.", severity="info", weight=0.6)
def lazy_class(project: Project, options: Options) -> Iterator[Smell]:
    """A class does too little to be worth knowing.

    It is no enum or record, has at most one small method and one field, and no base, subclass, decorator or
    operator. After Fowler's Lazy Element.

    Bad:

    ```python
    class Greeter:
        def greet(self, name):
            return f"Hello {name}"
    ```

    Good:

    ```python
    def greet(name):
        return f"Hello {name}"
    ```
    """
    for module, owner in project.classes():
        methods = [method for method in module.methods(owner) if method.short_name not in CONSTRUCTORS]
        is_data = not methods and (owner.fields or module.language.is_compiled)
        is_tiny = len(methods) <= 1 and len(owner.fields) <= 1 and owner.code_lines <= _MOST_LINES
        has_role = owner.owner or any(method.is_special for method in methods) or not is_standalone(owner)
        if is_tiny and not (has_role or is_data) and Symbol(module, owner.name) not in project.symbols.heirs:
            held = f"{counted(len(methods), 'method')} and {counted(len(owner.fields), 'field')}"
            yield Smell(module.at(owner), f"{owner.name} has only {held}.")
