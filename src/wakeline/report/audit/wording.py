"""Sentences that all the reports of an audit share."""

import posixpath

from wakeline.code.audit import Audit
from wakeline.code.finding import Finding, Location
from wakeline.core.wording import counted

TOP = 10


def place(audit: Audit, at: Finding | Location) -> str:
    """`path:line`, from the folder that the command ran in."""
    return f"{posixpath.normpath(posixpath.join(audit.root, at.path))}:{at.line}"


def churn(finding: Finding) -> str:
    return f"changed in {counted(finding.changes, 'recent commit')}" if finding.changes else ""


def headline(audit: Audit) -> str:
    summary = audit.summary
    kind = "finding" if audit.baseline is None else "new or worse finding"
    if not summary.findings:
        return f"No {kind}s"
    counts = [
        f"{count:,} info" if severity == "info" else counted(count, severity)
        for severity, count in summary.by_severity.items()
        if count
    ]
    return f"{counted(summary.findings, kind)}: {', '.join(counts)}"


def what_was_read(audit: Audit) -> str:
    coverage = audit.coverage
    tests = f" ({coverage.tests:,} of them tests, not audited)" if coverage.tests else ""
    return (
        f"Read {coverage.parsed:,} of {counted(coverage.files, 'file')}{tests}: "
        f"{counted(coverage.code_lines, 'code line')}, {counted(len(audit.summary.by_rule), 'rule')}."
    )


def notes(audit: Audit) -> list[str]:
    found = list(audit.coverage.notes)
    if unread := audit.coverage.unread_languages:
        listed = ", ".join(f"{count:,} in {language}" for language, count in unread.items())
        found.insert(0, f"Files in languages that are not read: {listed}.")
    if baseline := audit.baseline:
        found.append(f"The baseline {baseline.path} accepts {counted(baseline.accepted, 'finding')}.")
        if baseline.stale:
            stale = counted(len(baseline.stale), "stale entry", "stale entries")
            found.append(f"It has {stale}, which --write-baseline drops.")
    return found


def counts_by_rule(audit: Audit) -> list[tuple[str, int]]:
    return sorted((pair for pair in audit.summary.by_rule.items() if pair[1]), key=lambda pair: -pair[1])
