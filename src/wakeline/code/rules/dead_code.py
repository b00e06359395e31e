from collections.abc import Iterator

from wakeline.code.facts import Class, Definition, Function, Value
from wakeline.code.graphs.liveness import Liveness
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.rule import Options, Smell, project_rule
from wakeline.core.wording import first_few


@project_rule(
    "code", "Delete it, or list it in entry_points if something outside calls it.", default=True, weight=1.2
)
def dead_code(project: Project, options: Options) -> Iterator[Smell]:
    """Nothing that runs can reach a file, a function, a class, a constant or a statement.

    It is found by reachability, so two dead functions that call each other are both dead. These are live: a
    library's public names, entry points, decorated handlers, overrides of outside classes, fields, what tests
    use, and names in strings or quoted annotations. Whether a package is a library is judged from its layout;
    `library` and `entry_points` in the settings overrule that. In Go, Rust, Java and C#, only private
    functions and statements can be found. Without a gate, an audit leaves out a constant or type of one line
    that is the only dead thing in its file.

    Bad:

    ```python
    def _old_total(cart):  # its last caller is gone
        return sum(cart.prices)
    ```

    Good:

    ```python
    @app.get("/total")  # the framework calls it
    def total(cart):
        return sum(cart.prices)
    ```
    """
    for module, found in Liveness(project).dead():
        yield Smell(module.at(found), f"The {_kind(found)} {found.name} is never used by code that runs.")
    yield from map(_unused_file, project.unused)
    for module in project.audited:
        yield from _within_functions(module)


def _kind(found: Definition) -> str:
    if isinstance(found, Value):
        return "type" if found.is_type else "constant"
    return "class" if isinstance(found, Class) else "method" if found.owner else "function"


def _unused_file(module: Module) -> Smell:
    """A file that holds just one thing is reported as that."""
    held: list[Definition] = [*module.definitions.values(), *module.facts.values]
    top = {one.name: one for one in held if "." not in one.name and one.binding != "anonymous"}
    if len(top) == 1:
        (only,) = top.values()
        return Smell(
            module.at(only),
            f"The {_kind(only)} {only.name} is never used: no code that runs imports its file.",
        )
    holding = f", with {first_few(top, 4)}" if top else ""
    return Smell(module.at(), f"No code that runs imports the file {module.name}{holding}.")


def _within_functions(module: Module) -> Iterator[Smell]:
    for function in module.facts.functions:
        for line in function.unreachable:
            message = f"This part of {function.name} follows a statement that no way leads past."
            yield Smell(module.at(function, line), message, detail="unreachable")
        if function.parent and not function.owner and _is_forgotten(module, function):
            yield Smell(module.at(function), f"The nested function {function.name} is never used.")


def _is_forgotten(module: Module, nested: Function) -> bool:
    if module.language.is_compiled or nested.binding != "declared" or nested.decorators or nested.is_special:
        return False
    around, name = list(module.scopes(nested))[-1].name, nested.short_name
    others = (one for one in (*module.facts.functions, *module.facts.classes) if one is not nested)
    text = " ".join(f"{one.uses.mentions} {one.uses.words}" for one in others if one.name.startswith(around))
    return {name, "locals", "eval"}.isdisjoint(text.replace(".", " ").split())
