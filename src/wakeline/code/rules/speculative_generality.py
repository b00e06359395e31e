from collections.abc import Iterator

from wakeline.code.facts import Class
from wakeline.code.module import Module, Symbol
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule


@project_rule("code", "Use the one concrete class until a second is needed.", severity="info")
def speculative_generality(project: Project, options: Options) -> Iterator[Smell]:
    """An abstraction waits for a variety that never came.

    It finds an abstract class, or one with nothing but stubs, that has at most one subclass, test doubles
    included. Protocols are exempt, since their implementations need not name them, and so is what a package
    exports for its users to extend. So are interfaces in Java and C#, which frameworks implement or inject.
    After Fowler's Speculative Generality.

    Bad:

    ```python
    class AbstractStore(ABC): ...
    class Store(AbstractStore): ...  # the only one
    ```

    Good:

    ```python
    class Store: ...
    ```
    """
    exported = {
        name
        for module in project.modules
        if module.is_index
        for found in module.dependencies
        for name, _ in found.names
    }
    for module, owner in project.classes():
        heirs = project.symbols.heirs.get(Symbol(module, owner.name), [])
        if _is_abstract(module, owner) and len(heirs) <= 1 and owner.name not in exported:
            which = f"only one subclass, {heirs[0].name}" if heirs else "no subclass"
            related = [heir.location for heir in heirs]
            yield Smell(module.at(owner), f"The abstract class {owner.name} has {which}.", None, related)


def _is_abstract(module: Module, owner: Class) -> bool:
    forms = [method.form for method in module.methods(owner)]
    is_interface = module.language.is_compiled and not forms
    if is_interface or owner.decorators or any(base.endswith("Protocol") for base in owner.bases):
        return False
    return owner.abstract or (not owner.bases and len(forms) > 1 and set(forms) == {"stub"})
