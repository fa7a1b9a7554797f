import json
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from lessonlib.saving import WIDGET_VIEW
from tests.lab import browser_page, menu, open_notebook, run_all, running_lab

LESSON = "00_start_here.ipynb"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lessons")
    with running_lab(folder) as address:
        yield folder, address


def test_the_address_opens_the_first_lesson_and_needs_its_token(lab):
    address = lab[1]
    assert f"/lab/tree/{LESSON}?token=" in address
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(address.partition("/lab")[0] + "/api/contents")


def grab_slider(page):
    """JupyterLab may still be scrolling after Run All, and then the press misses the handle."""
    for _ in range(10):
        page.locator(".noUi-handle").hover()
        page.mouse.down()
        if page.locator(".noUi-active").count():
            return
        page.mouse.up()
        page.wait_for_timeout(500)
    pytest.fail("the slider's handle cannot be grabbed")


def test_run_drag_save_and_reopen(lab, chromium):
    folder, address = lab
    with browser_page() as page:
        open_notebook(page, address, LESSON)
        saved_picture = page.get_by_alt_text("An S-shaped curve")
        expect(saved_picture).to_have_count(0)

        run_all(page)
        live_picture = page.get_by_role("img", name="An S-shaped curve")
        expect(page.locator("img.widget-image")).to_have_count(1)
        before = live_picture.screenshot()
        grab_slider(page)
        track = page.locator(".noUi-base").bounding_box()
        for x in (track["x"] + track["width"], track["x"] - 30):
            page.mouse.move(x, track["y"], steps=60)
        page.mouse.up()
        expect(page.get_by_text("A score of -6.0 becomes 0.002")).to_be_visible()
        expect(live_picture).to_have_count(1)
        assert live_picture.screenshot() != before

        with page.expect_response(lambda r: r.request.method == "PUT" and LESSON in r.url):
            menu(page, "File", "Save Notebook")
        assert WIDGET_VIEW not in json.dumps(json.loads((folder / LESSON).read_bytes())["cells"])
        open_notebook(page, address, LESSON)
        expect(saved_picture).to_have_count(1)
        expect(page.get_by_text("model not found")).to_have_count(0)
