"""Measures of classes and functions that several rules share."""

from collections.abc import Iterable

from wakeline.code.facts import Class, Definition, Function
from wakeline.code.module import Module, Symbol
from wakeline.code.project import Project

HARD_TO_FOLLOW = 22  # the effort above which a function is nearly always worth splitting
_LINES_PER_DECLARATION = 3
_WEIGHT_OF_CONTINUATION = 0.25
_ROOM_FOR_LAYOUT = 1.25
_NEARLY_ALL = 0.9
_RECORDS = ("dataclass", "define", "frozen", "s", "attrs")


def weighted_lines(statements: int, code_lines: int) -> float:
    """Lines that only continue a statement, such as markup, text and arguments, count for little."""
    return statements + (code_lines - statements) * _WEIGHT_OF_CONTINUATION


def is_dense(function: Function) -> bool:
    """Whether nearly every line starts a statement."""
    return function.steps + 1 >= _NEARLY_ALL * function.code_lines


def is_long(function: Function, limit: int) -> bool:
    steps = min(function.steps + 1, function.code_lines)
    is_data = function.cyclomatic <= 2 and function.code_lines > _LINES_PER_DECLARATION * function.statements
    return (
        weighted_lines(steps, function.code_lines) > limit * (1 if is_dense(function) else _ROOM_FOR_LAYOUT)
        and steps * _LINES_PER_DECLARATION > limit
        and not is_data
    )


def own_members(function: Function) -> set[str]:
    """The fields and methods that a method uses through its receiver."""
    return function.uses.members_of("self") | function.uses.members_of("cls")


def public_methods(module: Module, owner: Class) -> list[Function]:
    return [method for method in module.ordinary_methods(owner) if not method.private]


def is_standalone(owner: Class) -> bool:
    """Whether no base, interface or decorator dictates what the class looks like."""
    return not (set(owner.bases) - {"object"} or owner.interfaces or owner.decorators or owner.abstract)


def is_record(owner: Class) -> bool:
    """Whether the class is declared to be plain data."""
    return any(decorator.rpartition(".")[2] in _RECORDS for decorator in owner.decorators)


def signature_is_dictated(function: Function) -> bool:
    """Whether a caller or a framework, not the author, chose the parameters."""
    if function.binding == "anonymous" or function.form == "stub":
        return True
    return any(decorator not in ("staticmethod", "classmethod") for decorator in function.decorators)


def classes_used(project: Project, module: Module, bodies: Iterable[Definition]) -> set[Symbol]:
    """The project's classes whose names or members the bodies use."""
    used = set()
    for body in bodies:
        for path in body.uses.paths:
            parts = path.split(".")
            for size in range(1, len(parts) + 1):
                found = project.symbols.resolve(module, ".".join(parts[:size]), body)
                if isinstance(found, Symbol) and isinstance(found.definition, Class):
                    used.add(found)
    return used


def instability(project: Project, module: Module) -> float:
    """Martin's I: 0 for a module that is only depended on, 1 for one that only depends."""
    fan_in, fan_out = len(project.imports.users(module)), len(project.imports.uses(module))
    return fan_out / max(1, fan_in + fan_out)


def are_related(project: Project, one: Symbol, other: Symbol) -> bool:
    """Whether two classes are of one family."""
    return not {one, *project.symbols.ancestors(one)}.isdisjoint({other, *project.symbols.ancestors(other)})


def neighbours(items: list[Symbol], most: int = 20) -> Iterable[tuple[Symbol, Symbol]]:
    """All pairs of a short list, and of a long one as many as keep the work linear."""
    return ((one, other) for index, one in enumerate(items) for other in items[index + 1 : index + 1 + most])
