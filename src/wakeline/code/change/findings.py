"""The findings that a change introduced, worsened or fixed. Those that it inherited are left out."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from msgspec.structs import asdict

from wakeline.code.change.change import Change
from wakeline.code.change.cycles import has_spread, way_round
from wakeline.code.change.result import ChangedFinding, Effect
from wakeline.code.change.sightings import CLONE, CONTRACT, CYCLE, Sighting
from wakeline.code.change.signature import has_grown
from wakeline.code.finding import Finding, Location
from wakeline.code.graphs.imports import locations, spelled
from wakeline.code.rules import rules

_ORDER = {"introduced": 0, "worsened": 1, "fixed": 2}
Links = dict[Sighting, list[Sighting]]


def changed_findings(change: Change, before: list[Finding], after: list[Finding]) -> list[ChangedFinding]:
    """The new ones first, and of those the most worth mending."""
    old = [Sighting(change, change.old, finding) for finding in before]
    new = [Sighting(change, change.new, finding) for finding in after]
    links: Links = defaultdict(list)
    for earlier, later in _links(old, new):
        links[later].append(earlier)
        links[earlier].append(later)
    _link_moved_imports(change, old, new, links)
    found = [
        *_unmatched(change, new, links, "introduced"),
        *_unmatched(change.reversed(), old, links, "fixed"),
        *(
            _placed(change, one, _changed(one, "worsened", links[one][0].finding))
            for one in new
            if links[one] and _is_worse(change, one, links[one])
        ),
    ]
    return sorted(found, key=lambda one: (_ORDER[one.change], -one.priority, one.path, one.line, one.key))


def _unmatched(
    change: Change, sightings: list[Sighting], links: Links, effect: Effect
) -> Iterator[ChangedFinding]:
    for one in sightings:
        if not links[one] and not _is_incidental(change, one):
            yield _placed(change, one, _changed(one, effect))


def _links(old: list[Sighting], new: list[Sighting]) -> Iterator[tuple[Sighting, Sighting]]:
    before, after = _by_identity(old), _by_identity(new)
    for identity, earlier in before.items():
        later = after.get(identity, [])
        if earlier[0].is_shared:
            yield from ((one, other) for one in earlier for other in later if one.overlaps(other))
        else:
            yield from zip(earlier, later, strict=False)


def _by_identity(sightings: list[Sighting]) -> dict[Hashable, list[Sighting]]:
    groups = defaultdict(list)
    for one in sorted(sightings, key=lambda one: -(one.finding.value or 0)):
        for identity in one.identities:
            groups[identity].append(one)
    return groups


def _link_moved_imports(change: Change, old: list[Sighting], new: list[Sighting], links: Links) -> None:
    """A forbidden import that went along with its code to another module is the same fault."""
    gone, come = (
        [one for one in side if one.finding.rule == CONTRACT and not links[one]] for side in (old, new)
    )
    for earlier in gone:
        for later in come:
            if earlier.detail == later.detail and later.module in change.traded_with(earlier.module):
                links[later].append(earlier)
                links[earlier].append(later)


def _is_incidental(change: Change, sighting: Sighting) -> bool:
    """Whether it comes or goes with no change to the code that it is about, as when lines are wrapped."""
    finding = sighting.finding
    if finding.rule == CYCLE or (finding.rule == CONTRACT and finding.value is None):
        return False
    if finding.rule in (CLONE, CONTRACT) or rules()[finding.rule].check_module:
        return all(change.is_untouched(*place) for place in sighting.places)
    return not change.touched or (finding.rule == "hub_dependency" and _has_same_ties(change, sighting))


def _has_same_ties(change: Change, sighting: Sighting) -> bool:
    """The limit for hubs follows the size of the project."""
    own, partner = sighting.project.imports, change.partner(sighting.module)
    other = change.old.imports
    return partner is not None and all(
        set(map(change.lineage, here(sighting.module))) == set(map(change.lineage, there(partner)))
        for here, there in ((own.users, other.users), (own.uses, other.uses))
    )


def _is_worse(change: Change, sighting: Sighting, earlier: list[Sighting]) -> bool:
    if sighting.cycle:
        return has_spread(change, sighting.cycle)
    if not all(sighting.finding.is_worse_than(one.finding.metrics) for one in earlier):
        return False
    unit = change.unit(*sighting.places[0])
    if sighting.finding.rule == "long_method" and unit:
        return has_grown(unit, change.moves.units.partner.get(unit))
    return not _is_incidental(change, sighting)


def _changed(sighting: Sighting, effect: Effect, earlier: Finding | None = None) -> ChangedFinding:
    before = earlier.metrics if earlier else None
    return ChangedFinding(**asdict(sighting.finding), change=effect, before=before)


def _placed(change: Change, sighting: Sighting, finding: ChangedFinding) -> ChangedFinding:
    """A finding with several places is filed where the change is: at the new copy, or the new import."""
    places = [Location(finding.path, finding.line, finding.end_line, finding.symbol), *finding.related]
    if sighting.cycle:
        steps = way_round(change, sighting.cycle)
        how = "at load time" if sighting.cycle.kind == "load" else "through deferred imports"
        finding.message = f"{finding.value} modules import each other {how}: {spelled(steps)}."
        places = locations(steps)
    elif finding.rule == CLONE:
        age = dict(zip(places, (_age(change, sighting, at) for at in range(len(places))), strict=True))
        places.sort(key=age.__getitem__)
        others = ", ".join(dict.fromkeys(place.symbol for place in places[1:4]))
        more = f" and {len(places) - 4} more" if places[4:] else ""
        finding.message = f"{finding.value} code lines of {places[0].symbol} are also in {others}{more}."
    first, *finding.related = places
    finding.path, finding.line, finding.end_line = first.path, first.line, first.end_line
    finding.symbol = first.symbol
    return finding


def _age(change: Change, sighting: Sighting, at: int) -> tuple[bool, bool, int]:
    """Of two new copies the later one is the copy."""
    place = sighting.places[at]
    return change.is_untouched(*place), change.counterpart(*place) is not None, -at
