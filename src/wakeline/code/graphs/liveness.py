"""Dead code, by reachability from everything that is live by its nature.

A bare name is followed through imports to one definition. A member, `x.name`, or a word in a string keeps
every definition of that name, since the type of `x` is seldom known.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from wakeline.code.facts import EVERY_NAME, WHOLE_MODULE, Class, Definition, Uses
from wakeline.code.module import Module, Symbol
from wakeline.code.project import Project

_REFLECTION = frozenset([".*", "globals", "eval", ".modules"])
_READS_GLOBALS = re.compile(r" (?:globals|eval|sys\.modules) ")
_SHORTEST_AFFIX = 3
_Mention = tuple[Module, str, bool]  # a name in a module, and whether it is asked for from outside


class Liveness:
    """Spreads from the roots until nothing more is reached."""

    def __init__(self, project: Project) -> None:
        self._project, self._symbols = project, project.symbols
        modules = project.modules
        self._dead = {
            module: {
                one.name: one
                for one in project.surface(module).candidates(module)
                if module not in project.unused
            }
            for module in modules
        }
        self._stars = {module: _stars(module) for module in modules}
        self._by_member: dict[str, list[Symbol]] = defaultdict(list)
        self._bodies: dict[Symbol, list[Uses]] = defaultdict(list)
        self._members: set[str] = set()
        self._words: set[str] = set()
        self._followed: set[_Mention] = set()
        self._pending: list[tuple[Module, list[Uses]]] = []
        self._names: list[_Mention] = []
        for module in (one for one in modules if one not in project.unused):
            self._file_bodies(module)
            self._index_members(module)
            surface = project.surface(module)
            self._add_roots(
                module, module.is_test or surface.is_open(module) or surface.is_entry_point(module.name)
            )
        self._watched = self._names_that_matter()
        self._names = [mention for mention in self._names if mention[1] in self._watched]
        self._mention_members({name for one in project.surfaces.values() for name in one.entry_names})
        self._mention_members({name for module in modules for name in _imported_from_nowhere(module)})
        self._spread()
        self._keep_composed_names()
        self._keep_named_in_markup()

    def dead(self) -> Iterator[tuple[Module, Definition]]:
        """A dead class stands for its methods."""
        for module, dead in self._dead.items():
            yield from ((module, found) for found in dead.values() if found.owner not in dead)

    def _names_that_matter(self) -> set[str]:
        """Only its own name leads to a candidate, or one that an import or an export has changed."""
        watched = {EVERY_NAME, ".__subclasses__", *_REFLECTION, *self._by_member}
        watched.update([f".{name}" for name in self._by_member])
        for module, dead in self._dead.items():
            watched.update(dead)
            watched.update(
                alias for found in module.dependencies for name, alias in found.names if name != alias
            )
            watched.update(
                public for public, local in (module.facts.exports or {}).items() if public != local
            )
        return watched

    def _file_bodies(self, module: Module) -> None:
        """File each body under the candidate that it belongs to, or else as live."""
        dead, facts = self._dead[module], module.facts
        live = [facts.uses]
        for definition in (*facts.classes, *facts.functions):
            holder = definition.name if dead else ""
            while holder and holder not in dead:
                holder = holder.rpartition(".")[0]
            (self._bodies[Symbol(module, holder)] if holder else live).append(_uses_of(definition))
        self._pending.append((module, live))

    def _index_members(self, module: Module) -> None:
        dead, exports = self._dead[module], module.facts.exports
        for name, definition in dead.items():
            # What an ES module does not export is no member of anything.
            if not module.language.has_exports or definition.owner or exports is None:
                self._by_member[definition.short_name].append(Symbol(module, name))
        for public, local in (exports or {}).items():
            if local in dead:
                for name in {public, local}:
                    self._by_member[name].append(Symbol(module, local))

    def _add_roots(self, module: Module, is_open: bool) -> None:
        if not module.language.has_exports:
            passed_on = _imported_by_name(module) if is_open or module.is_index else []
            self._names += ((module, name, False) for name in (*(module.facts.exports or ()), *passed_on))
        elif is_open:
            self._names.append((module, EVERY_NAME, True))
        # What an `import()` takes is bound to no name here.
        for found in module.dependencies:
            self._names += (
                (found.target, name or EVERY_NAME, True) for name, alias in found.names if not alias
            )

    def _spread(self) -> None:
        while self._pending or self._names:
            while self._pending:
                self._read(*self._pending.pop())
            while self._names:
                if (mention := self._names.pop()) not in self._followed:
                    self._followed.add(mention)
                    self._follow(*mention)

    def _read(self, module: Module, bodies: list[Uses]) -> None:
        text = f" {' '.join([uses.mentions for uses in bodies])} "
        words = " ".join([uses.words for uses in bodies]).split()
        self._words.update(words)
        # A word may stand for a name or for a member.
        tokens = self._watched.intersection(
            f"{text.replace('.', ' .')} {' .'.join(['', *words])}".split() + words
        )
        members = {token.lstrip(".") for token in tokens if token[0] == "." or module.language.is_compiled}
        self._mention_members(members, module, f"{text} {' .'.join(['', *words])} ")
        self._mention_names(module, tokens, text)
        if not _REFLECTION.isdisjoint(tokens):
            self._reflect(module, bool(_READS_GLOBALS.search(text)), _computed_heads(text))

    def _mention_names(self, module: Module, names: set[str], text: str) -> None:
        bindings = self._symbols.bindings(module)
        for name in names & (self._dead[module].keys() | bindings.keys()):
            # Of a module that is only ever followed by a dot, just those members are used.
            if name not in bindings or any(there for _, there in bindings[name]) or f" {name} " in text:
                self._names.append((module, name, False))
        for star in self._stars[module] if not module.language.has_exports else ():
            self._names += ((star, name, True) for name in names if name[0] != ".")

    def _reflect(self, module: Module, reads_globals: bool, heads: list[str]) -> None:
        """Keep what a computed name may reach."""
        reads_members = "self" in heads or "cls" in heads
        for definition in list(self._dead[module].values()):
            if not definition.private and (reads_members if definition.owner else reads_globals):
                self._revive(Symbol(module, definition.name))
        self._names += ((module, head, False) for head in heads)

    def _mention_members(self, names: set[str], user: Module | None = None, text: str = "") -> None:
        """`text` has the mentions in `user`. Without a user that was parsed, a name may mean anything."""
        self._members |= names
        for name in self._by_member.keys() & names:
            waiting = self._by_member.pop(name)
            meant = self._meant(name, waiting, user, text) if user and not user.facts.skipped else waiting
            for symbol in meant:
                self._revive(symbol)
            if left := [one for one in waiting if one.name in self._dead[one.module]]:
                self._by_member[name] = left

    def _meant(self, name: str, waiting: list[Symbol], user: Module, text: str) -> list[Symbol]:
        """`Disk.flush` means no other class's `flush`."""
        dead = [(one, found) for one in waiting if (found := self._dead[one.module].get(one.name))]
        near = [
            one for one, found in dead if self._project.surface(one.module).can_reach(user, one.module, found)
        ]
        if not near or user.language.is_compiled:
            return near
        heads = {
            before.rpartition(" ")[2]
            for before in text.replace(f".{name}.", f".{name} ").split(f".{name} ")[:-1]
        }
        if not all(head[:1].isupper() and self._is_class(user, head) for head in heads):
            return near
        exact = [self._symbols.resolve(user, f"{head}.{name}") for head in heads]
        return [one for one in near if one in exact] if all(exact) else near

    def _is_class(self, user: Module, name: str) -> bool:
        found = self._symbols.resolve(user, name)
        return isinstance(found, Symbol) and found.definition.short_name == name

    def _follow(self, module: Module, name: str, from_outside: bool) -> None:
        if from_outside:
            self._names += ((star, name, True) for star in self._stars[module])
            self._names += ((module, local, False) for local in self._exported(module, name))
            return
        self._revive(Symbol(module, name))
        for target, there in self._symbols.bindings(module).get(name, ()):
            self._names.append((target, there or EVERY_NAME, True))

    def _exported(self, module: Module, name: str) -> Iterable[str]:
        """The names here that an importer of `name` gets."""
        exports = module.facts.exports or {}
        if name != EVERY_NAME:
            return [exports.get(name, name)]
        if not module.language.has_exports:
            return [
                public for public, found in self._dead[module].items() if not (found.private or found.owner)
            ]
        passed_on = (alias for found in module.dependencies if found.passes_on for _, alias in found.names)
        return [*exports.values(), *passed_on]

    def _revive(self, symbol: Symbol) -> None:
        if self._dead[symbol.module].pop(symbol.name, None):
            self._pending.append((symbol.module, self._bodies.pop(symbol, [])))

    def _keep_named_in_markup(self) -> None:
        for module, definition in list(self.dead()):
            may_be = self._project.surface(module).may_be_in_markup(module, definition)
            if may_be and definition.short_name in self._project.manifests.markup_words:
                self._revive(Symbol(module, definition.name))
        self._spread()

    def _keep_composed_names(self) -> None:
        """`"_visit_" + kind` may name any `_visit_*`, and `__subclasses__()` any heir."""
        prefixes, suffixes = (_affixes(self._words, end) for end in (-1, 0))
        finds_heirs = "__subclasses__" in self._members
        for module, definition in list(self.dead()):
            name = definition.short_name
            is_heir = finds_heirs and isinstance(definition, Class) and bool(definition.bases)
            if is_heir or name.startswith(prefixes) or name[1:].endswith(suffixes):
                self._revive(Symbol(module, definition.name))
        self._spread()


def _uses_of(definition: Definition) -> Uses:
    """In the body of a class, a bare name may be one of its methods."""
    uses = definition.uses
    if not isinstance(definition, Class):
        return uses
    return replace(uses, reads=" .".join([uses.reads, *uses.mentions.split()]))


def _computed_heads(text: str) -> list[str]:
    """`a` for each `a.*`."""
    return [before.rpartition(" ")[2] for before in text.split(".*")[:-1]]


def _affixes(words: set[str], end: int) -> tuple[str, ...]:
    return tuple(word for word in words if word[end] == "_" and len(word) >= _SHORTEST_AFFIX)


def _imported_by_name(module: Module) -> list[str]:
    return [alias for found in module.dependencies for name, alias in found.names if name != WHOLE_MODULE]


def _imported_from_nowhere(module: Module) -> Iterator[str]:
    """What a script imports through a specifier that was not followed, which may be an alias for own code."""
    for found in module.outside_imports if module.language.has_exports else ():
        yield from (alias if name == "default" else name for name, alias in found.names)


def _stars(module: Module) -> list[Module]:
    return [found.target for found in module.dependencies if (EVERY_NAME, EVERY_NAME) in found.names]
