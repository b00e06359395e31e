import re
from collections.abc import Iterator

from wakeline.code.finding import Location
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule

_TEST_DATA = re.compile(r"(?:^|/)_*(?:testdata|fixtures|tests?)_*/")


@project_rule("architectural", "Take it out of the manifest.", default=True, weight=0.8)
def unused_dependency(project: Project, options: Options) -> Iterator[Smell]:
    """A manifest declares a package that nothing imports, runs or names.

    It reads `dependencies` in `package.json` and `pyproject.toml`. Development dependencies are exempt, and
    so are the drivers, servers, plug-ins and peers that other packages load, and a Python project that
    imports none of its dependencies. It needs an audit of the manifest's whole folder. In Go, Rust, Java and
    C# it is unobservable.

    Bad:

    ```toml
    dependencies = ["httpx", "requests"]  # the last import of requests is gone
    ```

    Good:

    ```toml
    dependencies = ["httpx"]
    ```
    """
    for surface in project.surfaces.values():
        for path, name in surface.unused_dependencies():
            if project.tree.is_in_focus(path.rpartition("/")[0]) and not _TEST_DATA.search(path):
                text = project.manifests.text(path)
                found = re.search(rf"""["']{re.escape(name)}(?![\w./-])""", text)
                line = text.count("\n", 0, found.start() if found else 0) + 1
                message = f"{path} declares {name}, which nothing imports, runs or names."
                yield Smell(Location(path, line, line, path), message, detail=name)
