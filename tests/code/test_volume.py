import json

import numpy as np
import pytest
from scipy import stats

from tests.code.projects import long_function, repeat, write
from wakeline.api.volume import volume
from wakeline.code.volume.statistics import growth, kruskal_wallis, null_rho, spearman
from wakeline.core.errors import WakelineError
from wakeline.report.volume import csv, html, markdown


def source(smells, hundreds):
    return "".join(long_function(f"f{n}") for n in range(smells)) + repeat(
        "x = §\n", 100 * hundreds - 50 * smells
    )


@pytest.fixture
def projects(tmp_path):
    """Eight projects, whose smells grow as the square of their size."""
    return [write(tmp_path / f"p{n}", {"a.py": source(n * n, 5 * n)}) for n in range(1, 9)]


def test_tells_denser_smells_from_more_code(projects, tmp_path):
    denser = volume(projects, select="long_method").levels["code"]
    assert (denser.count.rho, denser.density.rho, denser.verdict) == (1, 1, "denser")
    assert denser.growth.exponent == pytest.approx(2, abs=0.01)
    even = [write(tmp_path / f"e{n}", {"a.py": source(2 * n, 5 * n)}) for n in range(1, 9)]
    levels = volume(even, select="long_method").levels
    assert (levels["code"].count.rho, levels["code"].density, levels["code"].verdict) == (
        1,
        None,
        "proportional",
    )
    assert levels["architectural"].verdict == "unobservable"


def test_groups_from_a_table_as_a_spreadsheet_saves_it(projects, tmp_path):
    rows = "".join(f"p{n};{'größer' if n > 4 else '=small'};{n % 2}\r\n" for n in range(1, 9))
    table = write(tmp_path, {"g.csv": f"Project;Model;Prompt\r\n{rows}".encode("cp1252")}) / "g.csv"
    result = volume(groups=table, select="long_method")
    model, prompt = result.factors
    assert [(group.name, group.projects, group.counts["all"]) for group in model.groups] == [
        ("=small", 4, 30),
        ("größer", 4, 174),
    ]
    assert model.p["all"] == pytest.approx(2 / 70, abs=0.005)
    assert prompt.p["all"] > 0.3
    assert "'=small" in csv.render(result)
    assert "By Model" in markdown.render(result)


def test_follows_a_history_without_touching_it(tmp_path, cli):
    write(tmp_path, [{"README": "x"}, *({"src/a.py": source(n, 2 * n)} for n in range(1, 8))])
    write(tmp_path, {"src/a.py": "uncommitted = 1"})
    result = json.loads(cli("volume", "--history", "src", "--commits", "4", "--format", "json").stdout)
    assert (result["schema"], result["mode"]) == ("wakeline.volume/1", "history")
    assert [sample["code_lines"] for sample in result["samples"]] == [200, 600, 1000, 1400]
    assert (tmp_path / "src/a.py").read_text() == "uncommitted = 1"


def test_the_command_groups_by_pattern(projects, cli):
    assert "Kruskal-Wallis" in cli("volume", "--group", "a=p[1-4]", "--group", "b=p5,p6").stdout


def test_too_little_to_compare_is_an_error(projects):
    with pytest.raises(WakelineError, match="needs 3 projects"):
        volume(projects[:2])
    with pytest.raises(WakelineError, match="no git history"):
        volume(projects[0])


def test_the_page_draws_its_plots(projects, page, tmp_path):
    from playwright.sync_api import expect

    (tmp_path / "v.html").write_text(html.render(volume(projects)), "utf-8")
    page.goto((tmp_path / "v.html").as_uri())
    expect(page.locator("[data-drawn]").first).to_contain_text("Constant density", timeout=60_000)


def test_statistics_agree_with_scipy():
    random = np.random.default_rng(1)
    x = random.normal(size=40)
    y = np.round(0.3 * x + random.normal(size=40), 1)
    ours, theirs = spearman(x, y), stats.spearmanr(x, y)
    assert (ours.rho, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue), abs=0.015)
    labels = ["a", "b", "c", "d"] * 10
    assert kruskal_wallis(y, labels) == pytest.approx(
        stats.kruskal(*(y[n::4] for n in range(4))).pvalue, abs=0.03
    )


@pytest.mark.parametrize(("rate", "spread"), [(0.01, 0.5), (0.0005, 0.3), (0.005, 0)])
def test_constant_density_is_seldom_taken_for_a_trend(rate, spread):
    random, alarms = np.random.default_rng(2), 0
    for _ in range(150):
        lines = np.round(random.lognormal(8.5, 1.2, 20))
        counts = random.poisson(lines * rate * random.lognormal(0, spread, 20)).astype(float)
        alarms += growth(lines, counts).p < 0.05
    assert alarms / 150 < 0.1
    assert null_rho(lines, counts) > 0.6


def test_a_few_scattered_projects_are_too_few_points(tmp_path):
    few = [
        write(tmp_path / f"p{n}", {"a.py": source(smells, 5 * n)}) for n, smells in ((1, 1), (2, 6), (3, 2))
    ]
    assert volume(few, select="long_method").levels["all"].verdict == "too few points"
