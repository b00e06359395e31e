import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browsers import watched_tab
from tests.report.cards import card, finding
from tests.report.runs import long_run, read, trajectory
from wakeline.core.skipped import Skipped
from wakeline.process.summary import Scores
from wakeline.process.timeline import timeline
from wakeline.process.trajectory import Agent, Message
from wakeline.report.score.html import render
from wakeline.report.score.run_view import finding_link, keyed

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = '</script></template><!--<img src=x onerror=alert(1)><a href="x">"'


def address(run):
    return "#" + next(iter(keyed([run])))


def first_finding(run):
    return finding_link(address(run)[1:], run.findings[0])


@pytest.fixture(params=["browser", "firefox"])
def page(request):
    with watched_tab(request.getfixturevalue(request.param)) as tab:
        yield tab


@pytest.fixture
def show(page, tmp_path):
    # Plotly's start can hold up the page for seconds on a busy machine.
    expect.set_options(timeout=60_000)

    def open_report(runs, fragment="", skipped=()):
        path = tmp_path / "report.html"
        path.write_text(render(Scores(runs=runs, skipped=list(skipped))), "utf-8")
        page.goto("about:blank")
        page.goto(path.as_uri() + fragment)

    return open_report


def test_a_finding_leads_to_its_calls_and_has_a_link_of_its_own(page, show):
    show([long_run()])
    expect(page.locator(".call")).to_have_count(60)
    expect(page.locator(".mark.compaction")).to_have_count(1)
    page.get_by_role("link", name="duplicate_step").first.click()
    for _ in ("clicked", "opened from its link"):
        expect(page.locator(".call.lit .number")).to_have_text(["5", "50"])
        expect(page.get_by_text("content of file 50")).to_be_visible()
        assert page.url.endswith(first_finding(long_run()))
        page.reload()
    page.get_by_role("link", name="Show all calls").click()
    expect(page.locator(".call")).to_have_count(60)
    expect(page.locator(".chart[data-drawn] .legend")).to_contain_text("Compaction")


def test_a_link_to_a_late_call_of_a_long_run_scrolls_to_it(page, show):
    show([run := long_run(calls=600)], f"{address(run)}/agent-0/call-555")
    expect(page.get_by_text("content of file 555")).to_be_in_viewport()


def test_a_subagent_is_reached_from_its_call_and_from_its_finding(page, show):
    show([run := long_run()], f"{address(run)}/agent-0/call-10")
    page.get_by_role("link", name="Open the subagent").click()
    expect(page.locator(".call")).to_have_count(3)
    page.get_by_role("link", name="The call that started it").click()
    expect(page.locator(".call.lit .number")).to_have_text("10")
    page.get_by_label("Agent").select_option("1")
    expect(page.locator(".call")).to_have_count(3)
    page.get_by_label("Agent").select_option("0")
    expect(page.locator(".call")).to_have_count(60)
    page.locator("a.finding", has_text="dead_step").click()
    expect(page.get_by_text("what the helper saw")).to_be_visible()


def test_the_overview_ranks_filters_and_opens_runs_by_keyboard(page, show):
    runs = [card(f"r{n}", model=f"m{n % 2}", tool_calls=n + 1) for n in range(60)]
    show([*runs, long_run("costly", model="m2")])
    names = page.locator("#runs tbody tr:visible a")
    expect(names).to_have_count(50)
    expect(names.first).to_have_text("Request of costly")
    page.get_by_role("button", name="Calls").press("Enter")
    page.get_by_role("button", name="Calls").press("Enter")
    expect(names.first).to_have_text("Request of r0")
    page.get_by_label("Model").select_option("m1")
    expect(names).to_have_count(30)
    page.get_by_label("Model").select_option("")
    page.get_by_role("searchbox").fill("costly")
    expect(names).to_have_count(1)
    names.press("Enter")
    expect(page.get_by_role("heading", name="Request of costly")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".call.lit")).to_have_count(2)
    page.get_by_role("link", name="All runs").press("Enter")
    expect(names).to_be_focused()


def test_markup_from_a_log_stays_text(page, show):
    agent = Agent(
        events=[Message(role="user", text=MARKUP), read(1, MARKUP, operations=[], arguments={"a": MARKUP})]
    )
    fields = dict.fromkeys(("title", "model", "agent", "path"), MARKUP + "\ud800")
    found = [finding(calls=[1], message=MARKUP, advice=MARKUP)]
    run = card(MARKUP, findings=found, notes=[MARKUP], timeline=timeline(trajectory(agent)), **fields)
    show([run, card("other", tool_calls=99)], skipped=[Skipped(MARKUP, MARKUP)])
    point = page.locator("#overview .chart[data-drawn] .point").first
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("</script></template>")
    page.locator("#runs").get_by_role("link", name=MARKUP).click()
    page.locator("a.finding").click()
    expect(page.locator("#run h1")).to_have_text(MARKUP)
    expect(page.get_by_label("Result", exact=True).last).to_have_text(MARKUP)
    expect(page.locator('img, a[href="x"]')).to_have_count(0)


@pytest.mark.parametrize("page", ["browser"], indirect=True)  # Firefox cannot be told the system's theme
def test_the_theme_follows_the_system_and_the_switch_and_fits_a_phone(page, show):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    show([run := long_run(path="p" * 200)], first_finding(run))
    line = page.locator(".chart[data-drawn] .js-line").first
    expect(page.locator(".call.lit").first).to_be_in_viewport()
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 19, 25)")
    expect(line).to_have_css("stroke", "rgb(92, 196, 228)")
    page.evaluate("document.getElementById('theme').click()")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 247, 249)")
    expect(line).to_have_css("stroke", "rgb(10, 126, 164)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_stale_link_and_a_run_without_calls_break_nothing(page, show):
    empty = card("empty", tool_calls=0, timeline=timeline(trajectory(Agent())))
    show([empty, long_run()], "#run-9/finding-4")
    expect(page.get_by_role("heading", name="2 runs")).to_be_visible()
    page.goto(re.sub("#.*", f"{address(empty)}/agent-7", page.url))
    expect(page.locator(".selection")).to_contain_text("No tool calls")
    expect(page.locator("#run .chart")).to_be_hidden()


def test_a_link_opens_the_same_finding_in_a_later_report_or_says_that_it_is_gone(page, show):
    kept, other = long_run("kept"), long_run("other")
    link = first_finding(kept)
    show([other, kept], link)
    expect(page.locator("#run h1")).to_have_text("Request of kept")
    expect(page.locator("a.finding[aria-current]")).to_contain_text(kept.findings[0].rule)
    for runs, gone in ([other], "run"), ([other, card()], "run"), ([card("kept"), other], "finding"):
        show(runs, link)
        expect(page.get_by_role("alert")).to_have_text(f"That {gone} is not in this report.")
        expect(page.locator("a.finding[aria-current]")).to_have_count(0)


def test_a_filter_by_date_or_id_still_applies_after_back_and_reload(page, show):
    show([card("aaa111", started="2026-03-01T10:00:00Z"), card("bbb222", started="2026-04-01T10:00:00Z")])
    rows = page.locator("#runs tbody tr:visible")
    for words in ("bbb2", "2026-04"):
        page.get_by_role("searchbox").fill(words)
        expect(rows).to_have_count(1)
    page.goto("about:blank")
    page.go_back()
    for _ in ("back", "reloaded"):
        expect(page.get_by_role("searchbox")).to_have_value("2026-04")
        expect(rows).to_have_text([re.compile("bbb222")])
        page.reload()


def test_a_click_on_a_rule_replaces_the_search(page, show):
    show([card("clean"), long_run()])
    page.get_by_role("searchbox").fill("clean")
    page.get_by_role("button", name="duplicate_step").click()
    expect(page.locator("#runs output")).to_have_text("1 of 2")


def test_like_findings_are_one_group_and_the_keyboard_goes_straight_to_their_calls(page, show):
    many = [finding("ghost_context", [number], 100) for number in range(1, 31)]
    trifle = finding("dead_step", [40], 5, minor=True, band="none")
    run = card(findings=[finding(calls=[5, 50], wasted=900), *many, trifle], timeline=long_run().timeline)
    show([run])
    cards = page.locator("a.finding:visible")
    expect(cards.locator("b")).to_have_text(["ghost_context", "duplicate_step"])
    expect(page.locator(".finding-pane summary")).to_have_text(
        ["29 more like this · 2.9k tokens", "1 minor finding · 5 tokens"]
    )
    cards.last.press("Enter")
    expect(page.locator(".call.lit summary").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(cards.last).to_be_focused()
    page.locator("a.gap").last.click()
    expect(page.locator(".call")).to_have_count(60)
    expect(page.locator(".call.lit .number")).to_have_text(["5", "50"])


def test_the_overview_leads_with_cost_and_habits_and_prints_every_chart(page, cli, tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "sessions.py", tmp_path / "logs"], check=True)
    cli("score", "logs", "-o", "report.html")
    page.set_viewport_size({"width": 700, "height": 300})
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".tile").first).to_contain_text(re.compile(r"Cost\$\d"))
    expect(page.locator(".habits pre").first).to_contain_text("ruff format")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("#overview .chart[data-drawn]")).to_have_count(3, timeout=60_000)
    page.get_by_role("link", name="Example 1").first.click()
    expect(page.locator(".call.lit .badge.bad")).to_be_visible()


def test_the_policy_allows_no_request_and_no_other_script():
    policy = re.search(
        r'Content-Security-Policy" content="([^"]*)', render(Scores(runs=[card()], skipped=[]))
    )[1]
    directives = dict(part.split(" ", 1) for part in policy.replace("&#39;", "").split("; "))
    assert directives["default-src"] == "none"
    assert all(source.startswith("sha256-") for source in directives["script-src"].split())
