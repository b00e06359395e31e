"""From a dotted path in some function to the definition that it means: the call graph and inheritance."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from wakeline.code.facts import CONSTRUCTORS, EVERY_NAME, WHOLE_MODULE, Class, Definition, Function
from wakeline.code.module import Module, Symbol

Target = Symbol | Module | None
# Each imported name -> its module and its name over there. Several imports may bind one name.
Bindings = dict[str, list[tuple[Module, str]]]
_TYPE_NAME = re.compile(
    r"""["']?(?:(?:\w+\.)?(?:Optional|Final|Annotated|ClassVar)\[["']?|None \| )?([\w.$]*)"""
)
_LONGEST_DETOUR = 40
_INERT_BASES = ("object", "ABC", "ABCMeta", "Generic", "Exception", "ValueError", "RuntimeError", "Error")


def _is_receiver(name: str, within: Definition | None) -> bool:
    """A variable named `cls` may hold any class."""
    return name in ("self", "Self") or (
        name == "cls" and within is not None and name not in within.uses.writes.split()
    )


class Symbols:
    """Everything is worked out on demand. What cannot be told without running the code resolves to None."""

    def __init__(self, modules: list[Module]) -> None:
        self._modules = modules
        self._bindings: dict[Module, Bindings] = {}
        self._globals: dict[tuple[Module, str, bool], Target] = {}
        self._bases: dict[Symbol, list[Symbol | None]] = {}
        self._ancestors: dict[Symbol, list[Symbol]] = {}
        self._callees: dict[Symbol, list[Symbol]] = {}
        self._detour = 0

    def callees(self, caller: Symbol) -> list[Symbol]:
        """The project's functions that `caller` calls. Calling a class is calling its constructor."""
        if caller not in self._callees:
            module = caller.module
            overloads: Sequence[Definition] = module.overloads.get(caller.name) or (caller.definition,)
            found = (self.resolve(module, path, one) for one in overloads for path in one.uses.calls.split())
            self._callees[caller] = list(dict.fromkeys(filter(None, map(self._callable, found))))
        return self._callees[caller]

    def _callable(self, target: Target) -> Symbol | None:
        if not isinstance(target, Symbol):
            return None
        if isinstance(target.definition, Function):
            return target
        return self.method(target, target.module.language.constructor)

    def resolve(self, module: Module, path: str, within: Definition | None = None) -> Target:
        """An instance resolves to its class."""
        head, *rest = path.split(".")
        if head == "super" and rest:
            owner = self._own_class(module, within)
            inherited = (self.method(base, rest[0]) for base in (self.bases(owner) if owner else ()) if base)
            return next(filter(None, inherited), None)
        # `import a.b` binds the whole of `a.b`.
        for size in range(len(rest), 0, -1):
            if (dotted := ".".join([head, *rest[:size]])) in self.bindings(module):
                head, rest = dotted, rest[size:]
                break
        target = self._local(module, head, within)
        for name in rest:
            target = self._member(target, name)
        return target

    def resolve_class(
        self, module: Module, annotation: str, within: Definition | None = None
    ) -> Symbol | None:
        name = match[1] if (match := _TYPE_NAME.match(annotation)) else ""
        if not name or self._detour > _LONGEST_DETOUR:
            return None
        self._detour += 1
        found = self.resolve(module, name, within)
        self._detour -= 1
        return found if isinstance(found, Symbol) and isinstance(found.definition, Class) else None

    def _local(self, module: Module, name: str, within: Definition | None) -> Target:
        if _is_receiver(name, within):
            return self._own_class(module, within)
        for scope in module.scopes(within):
            if f"{scope.name}.{name}" in module.definitions:
                return Symbol(module, f"{scope.name}.{name}")
            if annotation := scope.uses.types.get(name):
                return self.resolve_class(module, annotation, module.definitions.get(scope.parent))
            is_parameter = isinstance(scope, Function) and any(one.name == name for one in scope.parameters)
            if is_parameter or name in scope.uses.writes.split():
                return None
        owner = self._own_class(module, within) if module.language.is_compiled else None
        return self._member(owner, name) or self._global(module, name, from_outside=False)

    def _own_class(self, module: Module, within: Definition | None) -> Symbol | None:
        """A method's type may be declared in another file."""
        owner = next((scope.owner for scope in module.scopes(within) if scope.owner), None)
        found = self._global(module, owner, from_outside=False) if owner else None
        return found if isinstance(found, Symbol) else None

    def bindings(self, module: Module) -> Bindings:
        if module not in self._bindings:
            found = self._bindings[module] = {}
            for dependency in module.dependencies:
                for name, alias in dependency.names:
                    found.setdefault(alias, []).append((dependency.target, name))
        return self._bindings[module]

    def _global(self, module: Module, name: str, *, from_outside: bool) -> Target:
        key = (module, name, from_outside)
        if key not in self._globals and self._detour <= _LONGEST_DETOUR:
            self._globals[key] = None  # modules may pass a name round in a circle
            self._detour += 1
            local = (module.facts.exports or {}).get(name, name) if from_outside else name
            self._globals[key] = self._look_up(module, local)
            self._detour -= 1
        return self._globals.get(key)

    def _look_up(self, module: Module, name: str) -> Target:
        if name in module.definitions:
            return Symbol(module, name)
        if binding := self.bindings(module).get(name):
            target, there = binding[0]
            return target if there == WHOLE_MODULE else self._global(target, there, from_outside=True)
        if annotation := module.facts.uses.types.get(name):
            return self.resolve_class(module, annotation)
        stars = (found.target for found in module.dependencies if (EVERY_NAME, EVERY_NAME) in found.names)
        return next(filter(None, (self._global(star, name, from_outside=True) for star in stars)), None)

    def _member(self, target: Target, name: str) -> Target:
        if target is None:
            return None
        if isinstance(target, Module):
            return self._global(target, name, from_outside=True)
        if isinstance(target.definition, Function):
            return None
        return self.method(target, name) or self._field_type(target, name)

    def _field_type(self, owner: Symbol, name: str) -> Symbol | None:
        for holder in (owner, *self.ancestors(owner)):
            module = holder.module
            built = (module.definitions.get(f"{holder.name}.{constructor}") for constructor in CONSTRUCTORS)
            known = [holder.definition.uses.types.get(name)]
            known += (function.uses.types.get(f"self.{name}") for function in built if function)
            if annotation := next(filter(None, known), None):
                return self.resolve_class(module, annotation)
        return None

    def method(self, owner: Symbol, name: str) -> Symbol | None:
        """The class's own or inherited member."""
        for holder in (owner, *self.ancestors(owner)):
            if f"{holder.name}.{name}" in holder.module.definitions:
                return Symbol(holder.module, f"{holder.name}.{name}")
        homes = self._scattered_methods.get(f"{owner.name}.{name}", ()) if owner.module.package else ()
        return next(
            (Symbol(home, f"{owner.name}.{name}") for home in homes if home.package is owner.module.package),
            None,
        )

    @cached_property
    def _scattered_methods(self) -> dict[str, list[Module]]:
        """The files that have each method, where a type's methods may be anywhere in its package."""
        homes = defaultdict(list)
        for module in self._modules:
            for name in module.overloads if module.package else ():
                homes[name].append(module)
        return homes

    def bases(self, heir: Symbol) -> list[Symbol | None]:
        """One per base as written; None for a class from outside the project."""
        if heir not in self._bases:
            self._bases[heir] = []
            module, definition = heir.module, heir.definition
            names = definition.bases if isinstance(definition, Class) else []
            found = (
                self.resolve_class(module, name, module.definitions.get(definition.parent)) for name in names
            )
            self._bases[heir] = [None if base == heir else base for base in found]
        return self._bases[heir]

    def ancestors(self, heir: Symbol) -> list[Symbol]:
        """The nearest first."""
        if heir not in self._ancestors:
            line, seen = [heir], {heir, None}
            for member in line:  # it grows as we go
                new = [base for base in self.bases(member) if base and base not in seen]
                seen.update(new)
                line += new
            self._ancestors[heir] = line[1:]
        return self._ancestors[heir]

    @cached_property
    def heirs(self) -> dict[Symbol, list[Symbol]]:
        """For each class that has any, those that extend or implement it directly."""
        heirs = defaultdict(list)
        for module in self._modules:
            for found in module.facts.classes:
                heir = Symbol(module, found.name)
                implemented = found.interfaces
                for base in filter(
                    None, [*self.bases(heir), *(self.resolve_class(module, one) for one in implemented)]
                ):
                    heirs[base].append(heir)
        return dict(heirs)

    def has_foreign_base(self, heir: Symbol) -> bool:
        """Whether code outside the project may dictate, or call, the class's members."""
        for member in (heir, *self.ancestors(heir)):
            definition = member.definition
            if isinstance(definition, Class):
                pairs = zip(definition.bases, self.bases(member), strict=False)
                foreign = [name for name, base in pairs if base is None] + definition.interfaces
                if any(name.lstrip("=").rpartition(".")[2] not in _INERT_BASES for name in foreign):
                    return True
        return False
