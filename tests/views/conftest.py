import shutil

import pytest

from tests.support import unavailable
from treegen.evaluation.validation.show import show

_OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        unavailable("Chromium is not on the PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("playwright is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    """A page on which a script error, or a request for another file, fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def visit(tab, tmp_path):
    def open_report(model, **options):
        show(model, tmp_path / "report.html", **options)
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    return open_report
