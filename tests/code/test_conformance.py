"""What holds for every code rule."""

import pytest

from tests.code.cases import ARCHITECTURAL, CASES, CODE, STRUCTURAL
from tests.code.projects import write
from wakeline.code.rules import RULES, manuals

NAMES = [name for name, rule in RULES.items() if not rule.check_change]


def project(source, ending):
    return {f"planted.{ending}": source} if isinstance(source, str) else source


def test_every_rule_has_cases_on_its_level():
    for level, cases in {"code": CODE, "structural": STRUCTURAL, "architectural": ARCHITECTURAL}.items():
        assert {name for name in NAMES if RULES[name].level == level} == set(cases)


@pytest.mark.parametrize(("language", "ending"), [("python", "py"), ("typescript", "ts")])
@pytest.mark.parametrize("rule", NAMES)
def test_finds_the_planted_smell(audited, rule, language, ending):
    result = audited(
        project(getattr(CASES[rule], language), ending), select=None if RULES[rule].default else rule
    )
    findings = [finding for finding in result.findings if finding.rule == rule]
    assert result.coverage.skipped == []
    assert findings
    assert len({finding.key for finding in findings}) == len(findings)
    for finding in findings:
        assert finding.path.endswith((ending, "package.json", "pyproject.toml"))
        assert 1 <= finding.line <= finding.end_line
        assert finding.message.endswith(".")
        assert finding.value is None or finding.value > finding.limit


@pytest.mark.parametrize("rule", NAMES)
def test_passes_over_the_look_alike(audited, rule):
    result = audited(project(CASES[rule].look_alike, "py"), select=rule)
    assert (result.findings, result.coverage.skipped) == ([], [])


@pytest.mark.parametrize("rule", [name for name in NAMES if isinstance(CASES[name].python, str)])
def test_keys_survive_moved_lines_and_a_comment_silences(audited, rule):
    source = CASES[rule].python
    before, moved = (audited({"a.py": text}, select=rule) for text in (source, f"x = 1\n\n\n{source}"))
    assert [finding.key for finding in before.findings] == [finding.key for finding in moved.findings]
    lines = source.split("\n")
    for line in {finding.line for finding in before.findings}:
        lines[line - 1] += f"  # wakeline: ignore[{rule}]"
    assert audited({"a.py": "\n".join(lines)}, select=rule).findings == []


def test_manuals_have_a_summary_and_both_examples():
    for manual in manuals():
        assert len(manual.summary) < 110
        assert "Bad:\n\n```" in manual.text
        assert "Good:\n\n```" in manual.text


def test_a_plug_in_adds_a_rule(tmp_path, cli):
    plug_in = """
        from wakeline.code.rule import Smell, module_rule

        @module_rule("code", "Name it for its job.", default=True)
        def vague_name(module, options):
            "A name says nothing."
            for function in module.facts.functions:
                if function.name == "stuff":
                    yield Smell(module.at(function), "stuff is vague.")
    """
    files = {
        "site/house_rules.py": plug_in,
        "site/house_rules-1.dist-info/METADATA": "Name: house-rules\nVersion: 1\n",
        "site/house_rules-1.dist-info/entry_points.txt": "[wakeline.code_rules]\n"
        "vague = house_rules:vague_name\n",
        "app/a.py": "def stuff(): ...",
    }
    write(tmp_path, files)
    done = cli("audit", "app", "--fail-on", "vague_name", code=1, env={"PYTHONPATH": str(tmp_path / "site")})
    assert "stuff is vague." in done.stdout


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        ("temporary_field", "class A:\n    def f(self, x):\n        self.t=x\n        return self.t"),
        ("temporary_field", "class A:\n    def f(self, x):\n        self.t: int = x\n        return self.t"),
        ("data_class", "class A:\n    a = b = c = 0\n    def set_a(self, a):\n        self.a=a"),
    ],
)
def test_an_assignment_counts_however_it_is_spelt(audited, rule, source):
    assert [finding.rule for finding in audited({"a.py": source}, select=rule).findings] == [rule]
