from collections.abc import Iterator

from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule


@project_rule("architectural", "Use the public interface, or have the owner make the name public.")
def improper_api_usage(project: Project, options: Options) -> Iterator[Smell]:
    """A module goes round another package's interface, and uses what that keeps private.

    In Python it finds an underscored name or module that is imported or used from outside the package that
    owns it. In TypeScript and JavaScript it finds an import from another package's `src`, `internal` or
    `private` folder.

    Bad:

    ```python
    from billing._ledger import _post
    ```

    Good:

    ```python
    from billing import charge
    ```
    """
    for module in project.audited:
        for line, name in dict.fromkeys(project.surface(module).private_imports(module)):
            yield Smell(
                module.at(line=line),
                f"{module.name} uses {name}, which is private to its package.",
                detail=name,
            )
