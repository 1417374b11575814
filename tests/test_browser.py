"""A report, as a browser shows it."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from common.lab.runs.agents import bundled

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chrome"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
NAME = "<b onclick=x>小车 &amp; $x$"


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_a_report_opens_offline_and_fits_a_desktop_and_a_phone(dqn):
    shutil.copytree(bundled("mountain_car.tuned").path, NAME)
    assert dqn("report --out page.html", NAME).code == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(Path("page.html").resolve().as_uri())

        assert len([url for url in fetched if not url.startswith("data:")]) == 1
        assert NAME in page.inner_text("body") and not page.query_selector("[onclick]")
        widths = page.eval_on_selector_all("img", "images => images.map(i => i.naturalWidth)")
        assert len(widths) == 10 and min(widths) > 0
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
