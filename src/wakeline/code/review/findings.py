"""The findings that a change introduced, worsened or fixed. Those that it inherited are left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import product

from msgspec.structs import asdict, replace

from wakeline.code.engine import numbered, reported
from wakeline.code.finding import CLONE, CONTRACT, CYCLE, SERIOUS, Finding, Location
from wakeline.code.graphs.imports import Cycle, described, locations, spelled
from wakeline.code.module import Module
from wakeline.code.project import Project
from wakeline.code.review.matching.change import Change
from wakeline.code.review.result import ChangedFinding, Effect
from wakeline.code.review.signature.cycles import has_spread, loop_through_change, members
from wakeline.code.review.signature.measures import has_grown
from wakeline.code.rules import RULES, selected
from wakeline.code.version import Version
from wakeline.core.masking import excerpt
from wakeline.core.wording import first_few

_LONGEST_DIFF_LINE = 200
_MOST_DIFF_LINES = 8
_ORDER = {"introduced": 0, "worsened": 1, "fixed": 2}
Links = dict["TrackedFinding", list["TrackedFinding"]]
_WORD = re.compile(r"\w+")
_REPEAT = re.compile(r"#\d+$")


class TrackedFinding:
    """A finding of one version, with an identity that survives moves and renames."""

    def __init__(self, change: Change, project: Project, finding: Finding) -> None:
        self._change = change
        self.project = project
        self.finding = finding
        self.is_shared = finding.rule in (CLONE, CYCLE)
        shown: list[Finding | Location] = [finding, *(finding.related if finding.rule == CLONE else ())]
        # Each is a module and a name within it, which is empty for the module itself.
        self.places = [_place(project, at) for at in shown]
        self.module = self.places[0][0]

    @cached_property
    def cycle(self) -> Cycle | None:
        kind = "deferred" if self.finding.key.endswith(":deferred") else "load"
        cycles = self.project.imports.cycles if self.finding.rule == CYCLE else ()
        return next((one for one in cycles if one.kind == kind and self.module in one.modules), None)

    @cached_property
    def subjects(self) -> Counter[Hashable]:
        if self.cycle:
            return Counter(members(self._change, self.cycle))
        return Counter(self._subject(module, name) for module, name in self.places)

    def _subject(self, module: Module, name: str) -> Hashable:
        if not name:
            return self._change.lineage(module)
        return frozenset([(module, name), self._change.counterpart(module, name) or (module, name)])

    @cached_property
    def detail(self) -> Hashable:
        """What tells the findings of one rule about one subject apart."""
        finding = self.finding
        if self.is_shared:
            return self.cycle and self.cycle.kind
        text = _REPEAT.sub("", finding.key).removeprefix(f"{finding.rule}:").removeprefix(finding.symbol)[1:]
        contract = finding.message.partition("': ")[0] if finding.rule == CONTRACT else ""
        named = (module for module in self.project.modules if module.name == text)
        if text and (module := next(named, None)):
            return contract, self._change.lineage(module)
        return contract, _WORD.sub(lambda word: self._change.normaliser.name(word[0]), text)

    @property
    def identities(self) -> list[Hashable]:
        return [(self.finding.rule, subject, self.detail) for subject in self.subjects]

    def overlaps(self, other: "TrackedFinding") -> bool:
        """Cycles and copies gain and lose members, and stay the same while two remain."""
        return (self.subjects & other.subjects).total() > 1 or self.subjects == other.subjects


def _place(project: Project, at: Finding | Location) -> tuple[Module, str]:
    module = project.at[at.path]
    return module, at.symbol[len(module.name) + 1 :] if at.symbol.startswith(f"{module.name}.") else ""


def change_rule_findings(before: Version, after: Version) -> list[ChangedFinding]:
    found = [
        ChangedFinding(
            **asdict(finding),
            change="introduced",
            diff=[line[0] + excerpt(line[1:], _LONGEST_DIFF_LINE) for line in smell.diff[:_MOST_DIFF_LINES]],
            tests=list(map(excerpt, smell.tests)),
        )
        for rule in selected(after.project.settings, of_change=True)
        if rule.check_change
        for smell, finding in reported(rule, rule.check_change(before, after), after.project)
    ]
    return numbered(found)


def in_order(findings: list[ChangedFinding]) -> list[ChangedFinding]:
    """The new ones first, and of those the most worth fixing."""
    return sorted(findings, key=lambda one: (_ORDER[one.change], -one.priority, one.path, one.line, one.key))


def changed_findings(change: Change, before: list[Finding], after: list[Finding]) -> list[ChangedFinding]:
    """`before` and `after` are the audits of the two versions."""
    old = [TrackedFinding(change, change.old, one) for one in before if one.path in change.old.at]
    new = [TrackedFinding(change, change.new, one) for one in after if one.path in change.new.at]
    links: Links = defaultdict(list)
    for earlier, later in _links(old, new):
        links[later].append(earlier)
        links[earlier].append(later)
    _link_moved_imports(change, old, new, links)
    return [
        *_unmatched(change, new, links, "introduced"),
        *_unmatched(change.reversed(), old, links, "fixed"),
        *_in_manifests(change.new, after, before, "introduced"),
        *_in_manifests(change.old, before, after, "fixed"),
        *(
            _placed(change, one, _changed(one, "worsened", links[one][0].finding))
            for one in new
            if links[one] and _is_worse(change, one, links[one])
        ),
    ]


def _in_manifests(
    project: Project, own: list[Finding], others: list[Finding], effect: Effect
) -> Iterator[ChangedFinding]:
    """The findings outside source files that the other version lacks."""
    known = {one.key for one in others}
    unmatched = (one for one in own if one.path not in project.at and one.key not in known)
    return (ChangedFinding(**asdict(one), change=effect) for one in unmatched)


def _unmatched(
    change: Change, tracked: list[TrackedFinding], links: Links, effect: Effect
) -> Iterator[ChangedFinding]:
    for one in tracked:
        if not links[one] and not _is_incidental(change, one):
            yield _placed(change, one, _changed(one, effect))


def _links(
    old: list[TrackedFinding], new: list[TrackedFinding]
) -> Iterator[tuple[TrackedFinding, TrackedFinding]]:
    before, after = _by_identity(old), _by_identity(new)
    shared: dict[tuple[TrackedFinding, TrackedFinding], None] = {}  # two cycles meet once for each member
    for identity, earlier in before.items():
        later = after.get(identity, [])
        if earlier[0].is_shared:
            shared.update(dict.fromkeys(product(earlier, later)))
        else:
            yield from zip(earlier, later, strict=False)
    yield from ((one, other) for one, other in shared if one.overlaps(other))


def _by_identity(tracked: list[TrackedFinding]) -> dict[Hashable, list[TrackedFinding]]:
    groups = defaultdict(list)
    for one in sorted(tracked, key=lambda one: -(one.finding.value or 0)):
        for identity in one.identities:
            groups[identity].append(one)
    return groups


def _link_moved_imports(
    change: Change, old: list[TrackedFinding], new: list[TrackedFinding], links: Links
) -> None:
    """A forbidden import that went along with its code to another module is the same fault."""
    gone, come = (
        [one for one in side if one.finding.rule == CONTRACT and not links[one]] for side in (old, new)
    )
    for earlier in gone:
        for later in come:
            if earlier.detail == later.detail and later.module in change.exchanged_code_with(earlier.module):
                links[later].append(earlier)
                links[earlier].append(later)


def _is_incidental(change: Change, tracked: TrackedFinding) -> bool:
    """Whether it comes or goes with no change to the code that it is about, as when lines are wrapped."""
    finding = tracked.finding
    if finding.rule == CYCLE or (finding.rule == CONTRACT and finding.value is None):
        return False
    if finding.rule == CLONE and _is_mirrored(change, tracked):
        return True
    if finding.rule in (CLONE, CONTRACT) or RULES[finding.rule].check_module:
        return all(change.is_untouched(*place) for place in tracked.places)
    return not change.touched or (finding.rule == "hub_dependency" and _has_same_ties(change, tracked))


def _is_mirrored(change: Change, tracked: TrackedFinding) -> bool:
    """Whether each copy is in another of some files that were the same already."""
    earlier = {change.partner(module) for module, _ in tracked.places}
    contents = {module and module.facts.fingerprint for module in earlier}
    return len(earlier) == len(tracked.places) and len(contents) == 1


def _has_same_ties(change: Change, tracked: TrackedFinding) -> bool:
    """The limit for hubs follows the size of the project."""
    own, partner = tracked.project.imports, change.partner(tracked.module)
    other = change.old.imports
    return partner is not None and all(
        set(map(change.lineage, here(tracked.module))) == set(map(change.lineage, there(partner)))
        for here, there in ((own.users, other.users), (own.uses, other.uses))
    )


def _is_worse(change: Change, tracked: TrackedFinding, earlier: list[TrackedFinding]) -> bool:
    if tracked.cycle:
        return has_spread(change, tracked.cycle)
    if not all(tracked.finding.is_worse_than(one.finding.metrics) for one in earlier):
        return False
    unit = change.unit(*tracked.places[0])
    if tracked.finding.rule == "long_method" and unit:
        return has_grown(unit, change.moves.units.partner.get(unit))
    return not _is_incidental(change, tracked)


def _changed(tracked: TrackedFinding, effect: Effect, earlier: Finding | None = None) -> ChangedFinding:
    before = earlier.metrics if earlier else None
    finding = ChangedFinding(**asdict(tracked.finding), change=effect, before=before)
    is_slight = before and not tracked.cycle and not finding.is_worse_than(before, SERIOUS)
    return replace(finding, severity="info") if is_slight else finding


def _placed(change: Change, tracked: TrackedFinding, finding: ChangedFinding) -> ChangedFinding:
    """A finding with several places is filed where the change is: at the new copy, or the new import."""
    places = [Location(finding.path, finding.line, finding.end_line, finding.symbol), *finding.related]
    if tracked.cycle:
        steps = loop_through_change(change, tracked.cycle)
        finding.message = f"{described(tracked.cycle)}: {spelled(steps)}."
        places = locations(steps)
    elif finding.rule == CLONE:
        age = dict(zip(places, (_age(change, tracked, at) for at in range(len(places))), strict=True))
        places.sort(key=age.__getitem__)
        own = places[0].symbol
        others = first_few(dict.fromkeys(place.symbol for place in places if place.symbol != own), 3)
        where = f"also in {others}" if others else "repeated within it"
        finding.message = f"{finding.value} code lines of {own} are {where}."
    first, *finding.related = places
    finding.path, finding.line, finding.end_line = first.path, first.line, first.end_line
    finding.symbol = first.symbol
    return finding


def _age(change: Change, tracked: TrackedFinding, at: int) -> tuple[bool, bool, int]:
    """Of two new copies the later one is the copy."""
    place = tracked.places[at]
    return change.is_untouched(*place), change.counterpart(*place) is not None, -at
