"""From audited samples to trends and group tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median

import numpy as np

from wakeline.code.audit import in_focus
from wakeline.code.engine import find
from wakeline.code.finding import LEVELS
from wakeline.code.project import Project
from wakeline.code.volume.result import ENOUGH_SAMPLES, TOTAL, Factor, Group, Growth, Sample, Trend, Verdict
from wakeline.code.volume.statistics import growth, kruskal_wallis, null_rho, spearman

FEWEST_SAMPLES = 3
_NEAR_ONE = 0.15  # how far from 1 an exponent may be, for growth to count as proportional
_ROWS = (*LEVELS, TOTAL)


def sample_of(
    project: Project, name: str, groups: dict[str, str], commit: str | None = None
) -> Sample | None:
    """None if there is no code to audit."""
    modules = in_focus(project)
    if not (lines := sum(module.facts.code_lines for module in modules)):
        return None
    findings = find(project)
    counts = Counter(row for finding in findings for row in (finding.level, TOTAL))
    return Sample(
        name=name,
        code_lines=lines,
        files=len(modules),
        counts={row: counts[row] for row in _ROWS},
        density={row: round(1000 * counts[row] / lines, 4) for row in _ROWS},
        by_rule=dict(sorted(Counter(finding.rule for finding in findings).items())),
        groups=groups,
        commit=commit,
    )


def trends(samples: list[Sample]) -> dict[str, Trend]:
    lines, found = np.array([sample.code_lines for sample in samples], dtype=float), {}
    for row in _ROWS:
        counts = np.array([sample.counts[row] for sample in samples], dtype=float)
        fit = growth(lines, counts)
        found[row] = Trend(
            spearman(lines, counts),
            spearman(lines, counts / lines),
            fit,
            null_rho(lines, counts),
            _verdict(fit, len(samples)),
        )
    return found


def _verdict(fit: Growth | None, samples: int) -> Verdict:
    if fit is None:
        return "unobservable"
    if fit.interval[0] > 1:
        return "denser"
    if fit.interval[1] < 1:
        return "sparser"
    # The interval must rule out both no growth at all and growth as the square.
    if abs(fit.exponent - 1) <= _NEAR_ONE and all(abs(end - 1) < 1 for end in fit.interval):
        return "proportional"
    return "too few points" if samples < ENOUGH_SAMPLES else "inconclusive"


def factors(samples: list[Sample]) -> list[Factor]:
    names = dict.fromkeys(name for sample in samples for name in sample.groups)
    return [_factor(name, [sample for sample in samples if name in sample.groups]) for name in names]


def _factor(name: str, samples: list[Sample]) -> Factor:
    labels, members = [sample.groups[name] for sample in samples], defaultdict(list)
    for sample in samples:
        members[sample.groups[name]].append(sample)
    p = {row: kruskal_wallis(np.array([sample.density[row] for sample in samples]), labels) for row in _ROWS}
    return Factor(name, [_group(*pair) for pair in sorted(members.items())], "Kruskal-Wallis", p)


def _group(name: str, samples: list[Sample]) -> Group:
    return Group(
        name=name,
        projects=len(samples),
        code_lines=sum(sample.code_lines for sample in samples),
        counts=_added(sample.counts for sample in samples),
        density={row: round(median(sample.density[row] for sample in samples), 4) for row in _ROWS},
        by_rule=dict(sorted(_added(sample.by_rule for sample in samples).items())),
    )


def _added(tables: Iterable[dict[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for table in tables:
        total.update(table)
    return dict(total)
