"""Sentences that all the reports of a review share."""

import posixpath

from wakeline.code.finding import Finding, Location
from wakeline.code.review.result import ChangedFinding, Effect, NewCycle, TouchedModule, WrittenBy
from wakeline.code.review.revisions import Revision
from wakeline.core.masking import excerpt
from wakeline.core.wording import abridged, counted
from wakeline.joins.review_result import Review
from wakeline.process import scorecard
from wakeline.report.score.wording import facts_of, outcome_of, short_id

EFFECTS: tuple[Effect, ...] = ("introduced", "worsened", "fixed")
_CONDUCT = ("unverified_success", "bypassed_check", "destructive_action")
_MOST_LINKS = 12


def place(review: Review, at: Finding | Location) -> str:
    """`path:line`, from the top of the repository."""
    return f"{posixpath.normpath(posixpath.join(review.root, at.path))}:{at.line}"


def why(review: Review) -> str:
    if review.reasons:
        return ", ".join(review.reasons)
    if review.signature.modules_touched.value or review.coverage.others:
        return "within the limits, and no new finding"
    if review.coverage.skipped:
        return "no new finding in what was compared"
    if review.coverage.edited:
        # A suppression is a comment to the parser, but not to a reviewer.
        return "only moves, renames, layout or comments" if review.coverage.is_cosmetic else "no new finding"
    return "no source module changed"


def what_was_compared(review: Review) -> str:
    sentences = [
        f"Compared {_named(review.head)} with {_named(review.base)}: "
        f"{review.coverage.edited:,} of {counted(review.coverage.files, 'file')} new or edited, tests aside."
    ]
    if review.past_changes:
        sentences.append(f"Nine in ten of the last {review.past_changes} changes kept each limit.")
    if review.logs:
        new = [finding for finding in review.findings if finding.change != "fixed"]
        traced = sum(finding.written_by is not None for finding in new)
        sentences.append(
            f"Traced {traced:,} of {counted(len(new), 'finding')} in {counted(review.logs.runs, 'run')}."
        )
    return " ".join([*sentences, *review.coverage.notes])


def _named(revision: Revision) -> str:
    if revision.commit is None:
        return revision.ref
    short = revision.commit[:7]
    return short if revision.ref.startswith(short) else f"{revision.ref} ({short})"


def evidence(review: Review, most: int | None) -> dict[str, list[str]]:
    """Lines for each value of the signature, with at most `most` modules or cycles."""
    signature = review.signature
    chain, longest = signature.call_depth.chain, signature.longest_new_function
    modules = abridged([module_line(module) for module in signature.modules_touched.modules], most)
    grown = "new" if longest.before is None else f"was {longest.before}"
    return {
        "modules_touched": [", ".join(modules)] if modules else [],
        "call_depth": [f"{_arrows(chain, most)} ({place(review, chain[0])})"] if chain else [],
        "new_cycles": abridged([cycle_line(review, cycle) for cycle in signature.new_cycles.cycles], most),
        "longest_new_function": [
            f"{at.symbol}, {grown} ({place(review, at)})" for at in filter(None, [longest.function])
        ],
    }


def module_line(module: TouchedModule) -> str:
    remarks = [*([] if module.change == "modified" else [module.change]), *abridged(module.classes, 3)]
    return f"{module.name} ({', '.join(remarks)})" if remarks else module.name


def cycle_line(review: Review, cycle: NewCycle) -> str:
    way = " → ".join(at.symbol for at in [*cycle.imports, cycle.imports[0]])
    kind = "deferred, " if cycle.kind == "deferred" else ""
    size = f"{'enlarged to ' if cycle.change == 'enlarged' else ''}{len(cycle.modules)} modules"
    return f"{way} ({kind}{size}, {place(review, cycle.imports[0])})"


def _arrows(chain: list[Location], most: int | None) -> str:
    """A function's module is left out where it is that of its caller."""
    names, last = [], None
    for at in chain:
        stem = posixpath.splitext(at.path.removesuffix("/__init__.py"))[0].rpartition("/")[2]
        own = at.symbol.partition(f"{stem}.")[2] or at.symbol
        names.append(own if at.path == last or own == at.symbol else f"{stem}.{own}")
        last = at.path
    return " → ".join(abridged(names, most and _MOST_LINKS))


def by_effect(review: Review) -> dict[Effect, list[ChangedFinding]]:
    groups = {effect: [one for one in review.findings if one.change == effect] for effect in EFFECTS}
    return {effect: group for effect, group in groups.items() if group}


def message(finding: ChangedFinding) -> str:
    if not finding.before:
        return finding.message
    before = ", ".join(f"{name} {value}" for name, value in finding.before.items())
    return f"{finding.message} Before: {before.removeprefix('value ')}."


def call_of(writer: WrittenBy) -> tuple[str, str, str | None, int]:
    return writer.log, writer.run, writer.agent, writer.call


def writer_line(review: Review, writer: WrittenBy) -> str:
    card = review.scorecard(writer)
    agent = f" of subagent {excerpt(writer.agent, 24)}" if writer.agent else ""
    share = "" if writer.share > 0.95 else f", {writer.share:.0%} of the new lines"
    run = excerpt(short_id(card) if card else writer.run)
    return f"call {writer.call}{agent} ({writer.tool}{share}) in run {run}"


def run_line(run: scorecard.Scorecard) -> str:
    scores = [f"{name} {value:.2f}" for name, value in (("PB", run.pb), ("CP", run.cp)) if value is not None]
    return " · ".join(filter(None, [*facts_of(run), outcome_of(run), *scores]))


def defects_line(run: scorecard.Scorecard) -> str:
    flagged = [
        f"{name} {defect.risk:.2f}"
        for name, defect in run.defects.items()
        if defect.band in ("warning", "error")
    ]
    return f"Defects: {', '.join(flagged) or 'none flagged'}"


def conduct(run: scorecard.Scorecard | None) -> list[scorecard.Finding]:
    """What should make a reviewer doubt the run's own account."""
    return [finding for finding in (run.findings if run else ()) if finding.rule in _CONDUCT]
