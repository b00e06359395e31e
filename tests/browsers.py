"""What the tests of pages share."""

from contextlib import contextmanager

LOCAL = ("file:", "data:", "blob:", "about:", "http://127.0.0.1:")


@contextmanager
def watched_tab(browser):
    """A tab that fails the test on a console error or a request beyond this machine."""
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("request", lambda request: request.url.startswith(LOCAL) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []
