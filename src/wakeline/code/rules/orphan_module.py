from collections.abc import Iterator
from itertools import product

from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule

_FEWEST_MODULES = 3


@project_rule(
    "architectural", "Delete it, or list it in entry_points if something outside loads it.", severity="info"
)
def orphan_module(project: Project, options: Options) -> Iterator[Smell]:
    """A module stands apart: nothing imports it, and nothing runs it.

    Programs, package indexes, modules named in a string and those that tools find by convention, such as
    settings and migrations, are exempt. In a library, where any module may be imported from outside, it
    must import nothing of the project either.

    Bad:

    ```python
    # old_export.py, whose last importer is gone
    ```

    Good:

    ```python
    # export.py, which cli.py imports
    ```
    """
    if len(project.audited) < _FEWEST_MODULES:
        return
    named = set(_names_in_strings(project))
    for module in project.audited:
        is_named = (module.folder.rpartition("/")[2], module.stem) in named
        if module.definitions and not is_named and _stands_apart(project, module):
            yield Smell(module.at(), f"Nothing imports or runs {module.name}.")


def _names_in_strings(project: Project) -> Iterator[tuple[str, str]]:
    """A folder's name and a module's, where a string may name it by its package or from beside it."""
    stems = {module.stem for module in project.modules}
    folders = {module.folder.rpartition("/")[2] for module in project.modules}
    for module in project.modules:
        for words in (uses.words.split() for uses in module.facts.bodies if uses.words):
            yield from product(
                {module.folder.rpartition("/")[2], *folders.intersection(words)}, stems.intersection(words)
            )


def _stands_apart(project: Project, module: Module) -> bool:
    surface = project.surface(module)
    if project.imports.importers[module] or surface.is_entry(module) or surface.is_named(module):
        return False
    return not (surface.is_library(module) and project.imports.edges[module])
