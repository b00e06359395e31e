"""What the contracts in the settings mean: which groups of modules must not import which."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations

from wakeline.code.graphs.imports import Edge, ImportGraph, follow
from wakeline.code.module import Dependency, Module
from wakeline.code.settings import Contract
from wakeline.core.errors import WakelineError, suggest

_Ban = tuple[list[Module], list[Module]]  # who must not import, and whom
_NEEDS = {
    "layers": ("layers",),
    "forbidden": ("modules", "forbidden"),
    "independent": ("modules",),
    "limit": ("metric", "max"),
}


def check(contract: Contract) -> None:
    for key in _NEEDS[contract.type]:
        if getattr(contract, key) in ((), "", None):
            raise WakelineError(f"The contract '{title(contract)}' needs '{key}' in [[audit.contracts]].")
    for entry in contract.allow:
        if entry.count("->") != 1:
            raise WakelineError(
                f"In the contract '{title(contract)}', write '{entry}' as 'importer -> imported'."
            )


def title(contract: Contract) -> str:
    return contract.name or f"{contract.type} {contract.metric}".strip()


def check_names(contract: Contract, modules: list[Module]) -> None:
    """A name that matches nothing would make the contract pass for ever. One in brackets may be absent."""
    layers = [name.strip() for layer in contract.layers for name in layer.split("|")]
    packages = {module.name.partition(".")[0] for module in modules}
    own = [name for name in contract.forbidden if name.partition(".")[0] in packages]  # the rest are outside
    for pattern in (*layers, *contract.modules, *own):
        if not (pattern.startswith("(") or any(matches(pattern, module) for module in modules)):
            names = {".".join(module.name.split(".")[: pattern.count(".") + 1]) for module in modules}
            raise WakelineError(
                f"The contract '{title(contract)}' names '{pattern}', which matches no module. "
                + suggest(pattern, names)
            )


@cache
def matcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """A pattern covers a dotted name or a path, and all below it."""
    parts = re.escape(pattern.strip("() ").removeprefix("./").removesuffix("/"))
    return re.compile(parts.replace(r"\*\*", ".+").replace(r"\*", "[^./]*") + r"(?:[./]|\Z)").match


def matches(pattern: str, module: Module) -> bool:
    return bool(matcher(pattern)(module.name) or matcher(pattern)(module.path))


def is_allowed(contract: Contract, importer: Module, *imported: str) -> bool:
    """`imported` are the spellings of one module."""
    pairs = (entry.split("->") for entry in contract.allow)
    return any(matches(source, importer) and any(map(matcher(target), imported)) for source, target in pairs)


def stale_allowances(contract: Contract, modules: list[Module]) -> Iterator[str]:
    """The entries of `allow` that match no import."""
    for entry in contract.allow:
        source, target = entry.split("->")
        imported = (name for module in modules if matches(source, module) for name in _imported(module))
        if not any(map(matcher(target), imported)):
            yield entry


def _imported(module: Module) -> Iterator[str]:
    for found in module.dependencies:
        yield from (found.target.name, found.target.path)
    for outside in module.outside_imports:
        yield from (outside.module, outside.module.removeprefix("node:"))
        yield from (f"{outside.module}.{name}" for name, _ in outside.names)


def broken_by(contract: Contract, graph: ImportGraph, modules: list[Module]) -> Iterator[list[Edge]]:
    """For each import that starts a forbidden chain, the shortest such chain."""
    bans = _forbidden(contract, modules) if contract.type == "forbidden" else _ordered(contract, modules)
    bound = {module for ban in bans for group in ban for module in group}

    def is_open(source: Module, edge: Dependency) -> bool:
        counts = contract.type_imports or edge.kind != "type"
        return counts and not is_allowed(contract, source, edge.target.name, edge.target.path)

    def is_detour(source: Module, edge: Dependency) -> bool:
        # A chain through another bound module is that module's finding.
        return contract.indirect and source not in bound and is_open(source, edge)

    for sources, goals in bans:
        ways = graph.routes_to(goals, is_detour)
        firsts = ((source, edge) for source in sources for edge in graph.edges[source].values())
        yield from (follow(first, ways) for first in firsts if first[1].target in ways and is_open(*first))


def _forbidden(contract: Contract, modules: list[Module]) -> list[_Ban]:
    groups = _groups([*contract.forbidden, *contract.modules], modules)
    return [(_members(groups, contract.modules), _members(groups, contract.forbidden))]


def _ordered(contract: Contract, modules: list[Module]) -> list[_Ban]:
    """Independent modules are the members of one layer."""
    layers = contract.layers or ("|".join(contract.modules),)
    rank = {name.strip(): index for index, layer in enumerate(layers) for name in layer.split("|")}
    groups = _groups(list(rank), modules)
    return [
        (groups[low], groups[high])
        for low, high in permutations(groups, 2)
        if rank[low[0]] > rank[high[0]] or (rank[low[0]] == rank[high[0]] and _are_apart(contract, low, high))
    ]


def _are_apart(contract: Contract, one: tuple[str, str], other: tuple[str, str]) -> bool:
    """`features.*` is one layer, but as `independent` it sets each feature apart."""
    return contract.type == "independent" or one[0] != other[0]


def _groups(patterns: list[str], modules: list[Module]) -> dict[tuple[str, str], list[Module]]:
    """By pattern and by what it matched. A module belongs to the longest pattern that covers it."""
    groups: dict[tuple[str, str], list[Module]] = {}
    ordered = sorted(patterns, key=len, reverse=True)
    for module in modules:
        for pattern in ordered:
            if found := matcher(pattern)(module.name) or matcher(pattern)(module.path):
                groups.setdefault((pattern, found[0].rstrip("./")), []).append(module)
                break
    return groups


def _members(groups: dict[tuple[str, str], list[Module]], patterns: tuple[str, ...]) -> list[Module]:
    return [module for (pattern, _), members in groups.items() if pattern in patterns for module in members]
