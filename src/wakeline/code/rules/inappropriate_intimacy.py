from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.facts import Class
from wakeline.code.measures import are_related
from wakeline.code.module import Module, Symbol
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few


@project_rule(
    "code", "Give the other class a method for this, or move the code there.", limit=1, severity="info"
)
def inappropriate_intimacy(project: Project, options: Options) -> Iterator[Smell]:
    """A class reaches into the private members of another.

    The value is the number of underscored members that it uses of one unrelated class. A member is put down
    to a class only if no other class nearby has one of that name. After Fowler's Insider Trading.

    Bad:

    ```python
    class Report:
        def total(self, account):
            return account._balance - account._reserved
    ```

    Good:

    ```python
    class Report:
        def total(self, account):
            return account.available()
    ```
    """
    holders = _holders(project)
    for module, owner in project.classes():
        me, taken = Symbol(module, owner.name), defaultdict(list)
        for name in sorted(_foreign_members(module, owner)):
            holder = _holder(module, holders.get(name, []))
            if holder and not are_related(project, me, holder):
                taken[holder].append(name)
        for other, names in taken.items():
            if len(names) > options.limit:
                message = (
                    f"{owner.name} uses {len(names)} private members of {other.name}: {first_few(names, 4)}."
                )
                yield Smell(module.at(owner), message, len(names), [other.location], detail=other.name)


def _holder(module: Module, holders: list[Symbol]) -> Symbol | None:
    near = {module, *(found.target for found in module.dependencies)}
    likely = [holder for holder in holders if holder.module in near] or holders
    return likely[0] if len(likely) == 1 else None


def _holders(project: Project) -> dict[str, list[Symbol]]:
    holders = defaultdict(list)
    for module, owner in project.classes():
        for name in {*owner.fields, *(method.short_name for method in module.methods(owner))}:
            if name.startswith("_") and not name.endswith("__"):
                holders[name].append(Symbol(module, owner.name))
    return holders


def _foreign_members(module: Module, owner: Class) -> set[str]:
    paths = (path.split(".") for method in module.methods(owner) for path in method.uses.paths)
    return {name for head, *members in paths for name in members[head in ("self", "cls", "super") :]}
