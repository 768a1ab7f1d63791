"""The page in Firefox, by Mozilla's driver. Playwright cannot drive Debian's build."""

import shutil
import socket

import pytest

from tests.support import unavailable
from tests.trees import random_rows, random_tree
from tests.views.forms import assert_adds_up, assert_agrees
from tests.views.samples import as_rows, card_for, large_tree, loans
from treegen.evaluation.validation.show import show

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("firefox")]

_SHIFT_TAB = "\ue008\ue004"


class Page:
    def __init__(self, driver, folder):
        self.driver, self.file = driver, folder / "report.html"

    def open(self, model, **options):
        show(model, self.file, **options)
        self.driver.navigate(self.file.as_uri())
        return self

    def evaluate(self, function, *arguments):
        script = f"return ({function})(...arguments)"
        return self.driver.execute_script(script, arguments, sandbox=None)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        unavailable("Firefox is not on the PATH")
    try:
        from marionette_driver.marionette import Marionette
    except ImportError:
        unavailable("marionette-driver is not installed")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        port=port,
        bin=program,
        headless=True,
        gecko_log=str(folder / "log"),
        workspace=str(folder),
        prefs={"network.dns.disabled": True},
    )
    try:
        driver.start_session()
        yield Page(driver, folder)
    finally:
        driver.cleanup()


def test_the_form_follows_a_tree(page):
    for seed in range(6):
        tree = random_tree(seed, unseen=("fallback", "abstain")[seed % 2])
        assert_agrees(page.open(tree), tree, random_rows(seed, 25))


def test_the_form_adds_up_a_card_beside_its_test_figures(page):
    card, rows = card_for(loans, points="600:50:20"), loans(300, 1)
    assert_adds_up(page.open(card, test=rows), card, as_rows(rows))
    assert [plot.rect["height"] > 200 for plot in page.all("#plots svg")] == [True] * 4
    assert max(bar.rect["width"] for bar in page.all(".step i")) > 50


def test_typing_and_folding(page):
    tree = large_tree(300, n_columns=40)
    fields = page.open(tree).all("#row input")
    fields[-1].send_keys("3")
    is_on_top = """() => {
      const field = document.activeElement, box = field.getBoundingClientRect();
      return document.elementFromPoint(box.x + 9, box.y + box.height / 2) === field;
    }"""
    for field in fields[:0:-1]:
        field.send_keys(_SHIFT_TAB)
        assert page.evaluate(is_on_top)
    assert page.driver.get_active_element() == fields[0]
    selected = page.all("[aria-selected=true]")[0].get_attribute("id")
    for _ in range(2):
        page.all("#node-0 .toggle")[0].click()
    assert page.all("[aria-selected=true]")[0].get_attribute("id") == selected
