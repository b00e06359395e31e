"""The size of the HTML report, and how quickly Chromium opens and scrolls it."""

import json
import shutil
import time

from benchmarks.measure import SHARED, WAKELINE, WORK, measure, report

CALLS = 5000
_READABLE = """Math.max(
  performance.getEntriesByName("first-contentful-paint")[0].startTime,
  performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd)"""
# Scrolls for 120 frames, and gives each frame's milliseconds. Without a step, from top to bottom.
_SCROLL = """async ([selector, step]) => {
  const box = document.querySelector(selector), times = [];
  for (let frame = 1, last = performance.now(); frame <= 120; frame++) {
    box.scrollTop = frame * (step ?? box.scrollHeight / 120);
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - last);
    last = performance.now();
  }
  return times.sort((a, b) => a - b);
}"""


def write_long_log(path):
    """A synthetic run that reads 5,000 files, every hundredth of them for the second time."""
    messages = [{"role": "user", "content": "Review every module."}]
    for number in range(CALLS):
        name = f"src/module_{number - 2 if number % 100 == 99 else number}.py"
        call = {
            "id": f"c{number}",
            "function": {"name": "bash", "arguments": json.dumps({"command": f"cat {name}"})},
        }
        messages.append({"role": "assistant", "content": f"Reading {name}.", "tool_calls": [call]})
        messages.append(
            {"role": "tool", "tool_call_id": f"c{number}", "content": f"# {name}\n" + "value = 1\n" * 60}
        )
    path.write_text(json.dumps(messages))


def timed(name, action, shown):
    started = time.perf_counter()
    action()
    shown.first.wait_for()
    report(name, f"{time.perf_counter() - started:.2f} s")


def opened(page, name, address):
    started = time.perf_counter()
    page.goto(address)
    page.locator("[data-drawn]").first.wait_for()
    report(f"{name}: open, with the chart drawn", f"{time.perf_counter() - started:.2f} s")
    report(f"{name}: open, to read", f"{page.evaluate(_READABLE) / 1000:.2f} s")


def scroll(page, name, selector):
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    for how, step in (("by wheel", 100), ("end to end", None)):
        before = busy()
        times = page.evaluate(_SCROLL, [selector, step])
        cpu = (busy() - before) * 1000 / len(times)
        report(
            f"{name}, {how}", f"{times[60]:.0f} ms a frame ({cpu:.1f} ms CPU), 95% under {times[114]:.0f} ms"
        )


def written(name, inputs, target=""):
    path = WORK / f"{name}.html"
    cost = measure([*WAKELINE, "score", *inputs, "--no-cache", "-o", path], repeat=1)
    report(f"{name}: write the report", cost)
    report(f"{name}: size", f"{path.stat().st_size / 1e6:.1f} MB", target)
    return path.as_uri()


def long_run(page):
    write_long_log(log := WORK / "long-run.json")
    address = written("5000-calls", [log])
    opened(page, "5000-calls", address)
    scroll(page, "5000-calls: scroll", ".calls")
    page.locator(".finding-pane summary").last.click()
    timed(
        "5000-calls: go to a finding",
        page.locator("a.finding:visible").first.click,
        page.locator(".call.lit"),
    )


def corpus(page):
    address = written("corpus", [SHARED / "corpus" / name for name in ("logs", "repetition")], "under 15 MB")
    opened(page, "corpus", address)
    report("corpus: runs", page.locator("#runs tbody tr").count())
    timed("corpus: sort", page.get_by_role("button", name="Calls").click, page.locator("[aria-sort]"))
    while page.locator("#runs .more").is_visible():
        page.locator("#runs .more").click()
    scroll(page, "corpus: scroll every row", "html")
    timed("corpus: open the longest run", page.locator("#runs a").first.click, page.locator(".call"))


def main():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        report("pages", "skipped: needs Chromium on PATH")
        return
    from playwright.sync_api import sync_playwright

    WORK.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        long_run(browser.new_page())
        if (SHARED / "corpus").is_dir():
            corpus(browser.new_page())


if __name__ == "__main__":
    main()
