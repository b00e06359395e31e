"""Code findings as SARIF 2.1.0, for code scanning and for editors."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from wakeline.code.finding import Finding, Location
from wakeline.code.rules import RULES
from wakeline.core.skipped import Skipped
from wakeline.core.version import VERSION
from wakeline.report.json import render_json

Json = dict[str, Any]
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
# GitHub refuses a file with more results, and shows no more locations of one.
_MOST_RESULTS, _MOST_LOCATIONS = 25_000, 100


def sarif(
    findings: Sequence[Finding],
    *,
    rules: Sequence[str] = (),
    root: str = ".",
    skipped: Sequence[Skipped] = (),
    extra: Callable[[Any], Json] = lambda finding: {},
) -> str:
    """One run. `rules` are those that ran, paths start at `root`, and `extra` adds keys to each result."""
    index = {name: at for at, name in enumerate(dict.fromkeys([*rules, *(one.rule for one in findings)]))}
    driver = {"name": "Wakeline", "semanticVersion": VERSION, "rules": list(map(_rule, index))}
    said = [f"Skipped {one.path}: {one.reason}" for one in skipped]
    if len(findings) > _MOST_RESULTS:
        said.append(f"Only the {_MOST_RESULTS:,} worst of {len(findings):,} findings are here.")
        findings = sorted(findings, key=lambda one: -one.priority)[:_MOST_RESULTS]
    notes = [{"level": "note", "message": _text(text)} for text in said]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding, index[finding.rule], root) | extra(finding) for finding in findings],
    }
    return render_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}).decode()


def _rule(name: str) -> Json:
    rule = RULES[name]
    manual = rule.manual
    return {
        "id": name,
        "shortDescription": {"text": manual.summary or name},
        "fullDescription": {"text": f"{manual.summary} {rule.advice}"},
        "help": {"text": manual.text, "markdown": manual.text},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": {"tags": ["maintainability", rule.level]},
    }


def _result(finding: Finding, index: int, root: str) -> Json:
    related = finding.related[: _MOST_LOCATIONS - 1]
    cut = f" Only {_MOST_LOCATIONS} of its {len(finding.related) + 1:,} places are listed."
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": _LEVELS[finding.severity],
        "message": _text(f"{finding.message} {finding.advice}" + cut * (related != finding.related)),
        "locations": [_location(finding, root)],
        "relatedLocations": [{"id": at, **_location(one, root)} for at, one in enumerate(related, 1)],
        "partialFingerprints": {"wakelineKey/v1": finding.key},
    }


def _location(place: Finding | Location, root: str) -> Json:
    path = posixpath.normpath(posixpath.join(root, place.path))
    uri = ("file://" if path.startswith("/") else "") + quote(path, errors="replace")
    region = {"startLine": place.line, "endLine": place.end_line}
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region},
        "logicalLocations": [{"fullyQualifiedName": place.symbol}],
    }


def _text(message: str) -> Json:
    """In SARIF's plain text, square brackets make a link and braces a placeholder."""
    escaped = message.replace("[", "\\[").replace("]", "\\]")
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
