"""The command, and its reports."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.code.cases import PY_LOGIC
from tests.code.projects import long_function, modules, write
from wakeline.api.audit import audit
from wakeline.report.audit import html, markdown, sarif

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/project"
HOSTILE = "<img src=x onerror=alert(1)> [x](y) @all #1"


def test_json_has_the_promised_keys(tmp_path, cli):
    write(tmp_path, {"pyproject.toml": "", "src/a.py": "\n" * 9 + "x = 1\n" + long_function("load", 62)})
    result = json.loads(cli("audit", "src", "--format", "json").stdout)
    assert result["schema"] == "wakeline.audit/1"
    assert result["coverage"].items() >= {"files": 1, "parsed": 1, "skipped": []}.items()
    expected = {"rule": "long_method", "level": "code", "severity": "warning", "path": "src/a.py", "line": 2}
    assert (
        result["findings"][0].items() >= (expected | {"symbol": "a.load", "value": 62, "limit": 45}).items()
    )


def test_the_terminal_opens_with_the_ten_worst(tmp_path, cli):
    write(tmp_path, {f"m{size}.py": long_function(lines=size) for size in range(50, 75)})
    lines = cli("audit", "--select", "long_method", "--fail-on", "warning", code=1).stdout.splitlines()
    assert [line.split()[1] for line in lines if ".py:" in line] == [
        f"m{size}.py:1" for size in range(74, 64, -1)
    ]
    assert any(line.startswith("15 more") for line in lines)
    assert cli("audit", "--select", "long_method", "--all").stdout.count(".py:") == 25


def test_a_folder_without_source_is_exit_2(cli):
    assert "No Python" in cli("audit", ".", code=2).stderr


def test_the_example_shows_what_it_promises():
    rules = {finding.rule for finding in audit(EXAMPLE).findings}
    assert rules >= {"duplicate_code", "dead_code", "cyclic_dependency", "deep_nesting", "contract_violation"}


def test_sarif_points_at_files_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(
        write(tmp_path, modules("my app/m§.py", long_function(), 2) | {"my app/bad.py": "def ("})
    )
    log = json.loads(sarif.render(audit("my app")))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert "bad.py" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    copy = run["results"][0]
    places = [place["physicalLocation"] for place in copy["locations"] + copy["relatedLocations"]]
    assert [place["artifactLocation"]["uri"] for place in places] == ["my%20app/m0.py", "my%20app/m1.py"]
    assert places[0]["region"] == {"startLine": 1, "endLine": 50}


@pytest.fixture
def hostile(audited):
    cycle = {"a.ts": f"import './{HOSTILE[:-3]}'", f"{HOSTILE[:-3]}.ts": "import './a'"}
    return audited(cycle | {f"{HOSTILE}.py": long_function()})


def test_markdown_keeps_names_inert(hostile):
    text = markdown.render(hostile)
    assert "long_method" in text
    assert "<img" not in text
    assert "@all" not in text


def test_the_page_draws_both_maps_and_keeps_names_inert(hostile, page, tmp_path):
    from playwright.sync_api import expect

    (tmp_path / "audit.html").write_text(html.render(hostile), "utf-8")
    page.goto((tmp_path / "audit.html").as_uri())
    for section in ("#dependencies", "#sizes"):
        page.locator(section).scroll_into_view_if_needed()
        expect(page.locator(f"{section} [data-drawn]")).to_have_count(1, timeout=60_000)
    expect(page.locator("#dependencies")).to_contain_text("In a load-time cycle")
    assert page.locator("img").count() == 0
    page.locator("#findings select").first.select_option("long_method")
    expect(page.locator("#findings tbody tr:visible")).to_have_count(1)


def test_sarif_keeps_within_what_code_scanning_takes(audited):
    result = audited(modules("m§.py", PY_LOGIC, 120), select="duplicate_code")
    (one,) = json.loads(sarif.render(result))["runs"][0]["results"]
    assert len(one["locations"] + one["relatedLocations"]) == 100
    assert "Only 100 of its 120 places" in one["message"]["text"]
    slight = replace(result.findings[0], related=[], priority=0, key="slight")
    many = [slight, *[replace(slight, priority=1, key="bad")] * 25_000]
    (run,) = json.loads(sarif.render(replace(result, findings=many)))["runs"]
    assert {one["partialFingerprints"]["wakelineKey/v1"] for one in run["results"]} == {"bad"}
    assert "25,000 worst of 25,001" in str(run["invocations"])


def test_the_page_marks_known_findings_and_lists_cycles(audited, tmp_path):
    result = audited({"a.py": "import b", "b.py": "import a"}, write_baseline=tmp_path / "baseline.json")
    page = html.render(result)
    assert 'data-status="known"' in page
    assert "1 import, the fewest that will do" in page
