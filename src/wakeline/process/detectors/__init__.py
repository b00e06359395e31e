"""The built-in rules. Each module holds one rule, named as the module is."""

from functools import partial

from wakeline.core.rules import Registry, rules_in
from wakeline.process.rule import GROUPS, ConductRule, Detector, Rule

RULES: Registry[Rule] = Registry(
    partial(rules_in, __name__),
    plugin_group="wakeline.process_rules",
    plugin_type=ConductRule,
    order=lambda rule: GROUPS.index(rule.group),
)


def detectors() -> dict[str, Detector]:
    """The rules that have a risk, in the order of the scorecard."""
    return {name: rule for name, rule in RULES.items() if isinstance(rule, Detector)}
