import http.server
import re
import signal
import subprocess
import threading
from base64 import b64encode
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.server import traffic
from tests.server.running import Server

PATIENCE = 60_000
MARKUP = '<img src=x onerror="throw 1">/?#&'


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=PATIENCE)


def sideways_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_the_empty_page_shows_a_command_that_works_and_then_fills_in(tmp_path, page):
    with Server(tmp_path, "--traces-per-month", 2) as server:
        assert {key: server.status()[key] for key in ("status", "traces", "spans", "alarms", "services")} == {
            "status": "learning",
            "traces": 0,
            "spans": 0,
            "alarms": [],
            "services": {},
        }
        page.goto(server.url)
        page.locator("#first-event").select_text()
        command = page.locator("#first-event").inner_text()
        subprocess.run(
            command, shell=True, check=True, capture_output=True, env=server.env | {"no_proxy": "*"}
        )
        expect(page.locator("h1")).to_contain_text("my-agent")
        expect(page.get_by_role("link", name="Search traces")).to_be_visible()

        server.send_events(
            [{"trace": MARKUP, "output": MARKUP}, {}, {"output": "a"}, {"output": "b"}], MARKUP
        )
        expect(page.get_by_text("false alarms are likelier than stated")).to_be_visible()
        expect(page.get_by_text("Rejected 1 record")).to_be_visible()
        page.get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_contain_text(MARKUP)
        page.get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_have_text(f"Trace {MARKUP}")
        assert page.locator("img").count() == 0


def test_an_incident_is_handled_on_a_phone_with_a_token(tmp_path, page):
    with Server(tmp_path, "--baseline-size", 300, "--token", "open-sesame") as server:
        server.http.auth = ("", "open-sesame")
        server.send_protobuf(traffic.export(range(300)).SerializeToString())
        server.caught_up()
        page.set_viewport_size({"width": 390, "height": 3000})
        page.set_extra_http_headers({"authorization": f"Basic {b64encode(b'me:open-sesame').decode()}"})
        page.goto(server.url)
        page.locator(".chart[data-drawn]").first.wait_for(timeout=PATIENCE)

        server.send_protobuf(traffic.export(range(300, 700), partial=0.6).SerializeToString())
        expect(page.locator("[data-rule=silent_degradation]")).to_have_attribute("data-status", "alarm")
        expect(page.locator(".alarm .chart").first).to_contain_text("onset")
        assert sideways_overflow(page) == 0

        expect(page).to_have_title(re.compile("^⚠ 1 incident"))

        page.locator(".examples .bad a").click()
        expect(page.locator(".marked[open] mark").first).to_contain_text("gen_ai.tool.call.result")
        expect(page.locator(".waterfall summary")).to_have_count(5)
        assert sideways_overflow(page) == 0
        page.get_by_role("link", name="The process scorecard").click()
        expect(page.get_by_text("duplicate_step").first).to_be_visible()

        page.get_by_role("link", name="Dashboard").click()
        page.on("dialog", lambda dialog: dialog.accept())
        for button, shown in [
            ("Acknowledge", "Acknowledged at"),
            ("Silence for an hour", "Silenced until"),
            ("Accept as the new normal", "It said at the time"),
            ("Undo the accept", "End the silence"),
        ]:
            page.get_by_role("button", name=button).click()
            expect(page.locator(".alarm")).to_contain_text(shown)
            assert server.status()["status"] == ("ok" if button.startswith("Accept") else "alarm")

        page.get_by_role("link", name="Search traces").click()
        page.get_by_label("Tool").fill("no_such_tool")
        page.get_by_role("button", name="Search").click()
        expect(page.get_by_text("No trace matches")).to_be_visible()
        page.goto("about:blank")


def test_the_page_never_shows_a_stale_status_as_live(tmp_path, browser):
    with Server(tmp_path, "--baseline-size", 300) as server, browser.new_page() as page:
        server.send_events(traffic.rows(range(400)))
        server.caught_up()
        page.set_viewport_size({"width": 1200, "height": 3000})
        page.goto(server.url)
        chart = page.locator(".chart[data-drawn]").first
        chart.evaluate("chart => Plotly.relayout(chart, {'xaxis.range': [100, 200]})")
        page.evaluate("getSelection().selectAllChildren(document.querySelector('#results h2'))")
        server.send_events(traffic.rows(range(400, 450)))
        expect(page.locator("#paused")).to_be_visible()

        server.send_events(traffic.rows(range(450, 700), partial=0.6))
        expect(page.locator("[data-rule=silent_degradation]")).to_have_attribute("data-status", "alarm")
        scores = page.get_by_role("img", name="The dimension scores over time")
        assert scores.evaluate("chart => chart.layout.xaxis.range") == [100, 200]

        server.process.send_signal(signal.SIGSTOP)
        expect(page.get_by_role("alert")).to_contain_text("This page is out of date")
        server.process.send_signal(signal.SIGCONT)
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_page_of_another_origin_can_neither_read_nor_write(server, browser, tmp_path):
    attempts = """async (url) => {
      const body = '{"output": "planted"}';
      const simple = {method: "POST", mode: "no-cors", body};
      await fetch(`${url}/v1/events?service=planted`, simple).catch(() => {});
      return fetch(`${url}/api/status`).then(() => "read", () => "blocked");
    }"""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_page() as tab:
        threading.Thread(target=site.serve_forever, args=(0.1,), daemon=True).start()
        tab.goto(f"http://127.0.0.1:{site.server_port}")
        assert tab.evaluate(attempts, server.url) == "blocked"
        site.shutdown()
    assert "planted" not in server.status()["services"]
