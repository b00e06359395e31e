import json

import pytest

from tests.review.repository import call, claude_log, long_function

HOSTILE = "<img src=x onerror=alert(1)> @team \x1b[31m[link](http://example.com)"


@pytest.fixture
def review(repo, tmp_path, cli):
    repo.commit({"shop/old.py": long_function("old"), "shop/a.py": "from shop import b\n", "shop/b.py": ""})
    code = long_function("report")
    repo.write({"shop/old.py": None, "shop/<b>.py": code, "shop/b.py": "from shop import a\n"})
    write = call("Write", HOSTILE, file_path="/home/dev/shop/shop/<b>.py", content=code)
    log = claude_log(tmp_path / "run.jsonl", [write], last_words="All tests pass.")
    return lambda *more, **options: cli("review", "--logs", log, *more, cwd=repo.folder, **options)


def test_the_terminal_shows_the_evidence_the_call_and_the_runs_conduct(review):
    done = review("--fail-on", "warn", code=1)
    for part in (
        "WARN",
        "shop.b → shop.a → shop.b",
        "Written by call 1 (Write)",
        "unverified_success",
        "Fixed (1)",
    ):
        assert part in done.stdout
    assert "\x1b" not in done.stdout
    assert "The verdict is warn" in done.stderr


def test_json_and_sarif(review):
    result = json.loads(review("--format", "json").stdout)
    assert (result["schema"], result["verdict"]) == ("wakeline.review/1", "warn")
    assert {"value": 1, "limit": 0, "breached": True}.items() <= result["signature"]["new_cycles"].items()
    (writer,) = filter(None, (finding["written_by"] for finding in result["findings"]))
    assert (writer["run"], writer["call"], result["runs"][0]["id"]) == ("run", 1, "run")
    results = json.loads(review("--format", "sarif").stdout)["runs"][0]["results"]
    assert [(one["ruleId"], one["baselineState"], one["properties"]["written_by"]) for one in results] == [
        ("cyclic_dependency", "new", None),
        ("long_method", "new", writer),
    ]


def test_markdown_is_inert_and_fits_a_comment(review, repo):
    repo.write({f"shop/{'deep/' * 30}m{at}.py": long_function(f"f{at}") for at in range(150)})
    text = review("--format", "markdown", "--select", "long_method").stdout
    assert len(text) < 65_536
    assert "Introduced (151)" in text
    assert "&lt;img" in text
    assert "@team" not in text


def test_the_page_links_a_finding_to_its_call_and_run(review, tmp_path, page):
    review("-o", tmp_path / "review.html")
    page.goto((tmp_path / "review.html").as_uri())
    assert "<img src=x" in page.locator("blockquote").inner_text()
    assert page.locator("img").count() == 0
    page.get_by_role("link", name="call 1 (Write)").click()
    assert "def report(total)" in page.locator(":target").inner_text()
    page.locator(":target a").click()
    assert "unverified_success" in page.locator(":target").inner_text()
