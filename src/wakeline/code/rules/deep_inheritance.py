from collections.abc import Iterator

from wakeline.code.module import Symbol
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few


@project_rule("structural", "Flatten the hierarchy, or use composition.", limit=3, weight=0.7)
def deep_inheritance(project: Project, options: Options) -> Iterator[Smell]:
    """A class has so many ancestors that its behaviour is spread over too many files.

    This is Chidamber and Kemerer's DIT, counting the project's own classes. Exceptions are exempt: their
    hierarchy is a taxonomy.

    Bad:

    ```python
    class CachedAdminUserView(AdminUserView): ...  # < UserView < ModelView < View
    ```

    Good:

    ```python
    class UserView(View):
        def __init__(self, cache, permissions): ...
    ```
    """
    for module, owner in project.classes():
        me = Symbol(module, owner.name)
        depth = _depth(project, me)
        if depth > options.limit and not _is_taxonomy(project, me):
            ancestors = project.symbols.ancestors(me)
            names = first_few((ancestor.name for ancestor in ancestors), 4)
            message = f"{owner.name} is {depth} levels of inheritance deep (limit {options.limit}): {names}."
            yield Smell(module.at(owner), message, depth, [ancestor.location for ancestor in ancestors[:10]])


def _depth(project: Project, heir: Symbol) -> int:
    depth, level, most = 0, {heir}, len(project.symbols.ancestors(heir))
    while depth < most and (
        level := {base for member in level for base in project.symbols.bases(member) if base}
    ):
        depth += 1
    return depth


def _is_taxonomy(project: Project, heir: Symbol) -> bool:
    return any(
        member.name.endswith(("Error", "Exception", "Warning")) for member in project.symbols.ancestors(heir)
    )
