import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.browsers import watched_tab

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the real user's logs, settings or cache."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("XDG_", "WAKELINE_", "CODEX_", "CLAUDE_", "GEMINI_", "OPENCODE_", "GIT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("WAKELINE_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("WAKELINE_DEBUG", "1")
    return home


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the corpus and labels in ../shared")
    return SHARED


@pytest.fixture
def cli(tmp_path):
    """Run the real command in `tmp_path`, and check its exit code."""

    def run(*arguments, code=0, cwd=tmp_path, stdin=b"", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "wakeline", *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=cwd,
            env={**os.environ, "COLUMNS": "80", **(env or {})},
            timeout=300,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr or done.stdout
        return done

    return run


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"]) as started:
        yield started


@pytest.fixture(scope="session")
def firefox(playwright):
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if program is None:
        pytest.skip("needs Firefox on PATH")
    # This channel drives an unpatched Firefox, and loses track of a page that comes from the Back cache.
    uncached = {"browser.sessionhistory.max_total_viewers": 0}
    with playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=uncached
    ) as started:
        yield started


@pytest.fixture
def page(browser):
    with watched_tab(browser) as tab:
        yield tab
