"""Opening our pages in Chromium."""

import shutil
from contextlib import contextmanager

from support import unavailable

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    unavailable("Playwright is not installed")

__all__ = ["chromium", "expect", "watched_page"]


def chromium():
    """Yield a browser, as the body of a fixture."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(found, None)
    if program is None:
        unavailable("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def watched_page(browser):
    """Yield a function that opens a file. Any console message, error or request fails the test."""
    page, complaints, requests, opened = browser.new_page(), [], [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def visit(path):
        opened.append(path.as_uri())
        page.goto(opened[-1])
        return page

    yield visit
    page.close()
    assert complaints == []
    assert requests == opened
