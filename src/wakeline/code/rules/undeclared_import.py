from collections.abc import Iterator

from wakeline.code.facts import Import
from wakeline.code.module import Module
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version


@change_rule("Add the package to the manifest, or do without it.", default=True, weight=2)
def undeclared_import(before: Version, after: Version) -> Iterator[Smell]:
    """The change imports a package that no manifest names, so a fresh install may lack it.

    It reads Python's project and requirements files, `package.json`, `go.mod` and `Cargo.toml`. These are
    quiet: an optional import in a `try`, a type-only import, and a package that the project imported before.
    Without a manifest, and in Java and C#, it is unobservable.

    Bad:

    ```python
    import tabulate  # pyproject.toml does not have it
    ```

    Good:

    ```python
    try:
        import tabulate
    except ImportError:
        tabulate = None
    ```
    """
    known = {name for file in before.files for name in _packages(file, before)}
    for file in after.files:
        new = {name: found for name, found in _packages(file, after).items() if name not in known}
        for name, found in new.items():
            if file.module and _is_missing(name, found, file.module, before, after):
                known.add(name)
                message = f"{file.module.name} imports {name}, which no manifest names."
                yield Smell(
                    file.at(found.line), message, detail=name, diff=[f"+{file.lines[found.line - 1]}"]
                )


def _packages(file: ChangedFile, version: Version) -> dict[str, Import]:
    return version.project.surface(file.module).packages_imported(file.module) if file.module else {}


def _is_missing(name: str, found: Import, module: Module, before: Version, after: Version) -> bool:
    if found.kind == "type" or found.is_optional or after.project.surface(module).declares(module, name):
        return False
    surface = before.project.surfaces.get(module.language)
    return surface is None or not any(name in surface.packages_imported(other) for other in surface.modules)
