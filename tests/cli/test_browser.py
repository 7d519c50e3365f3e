"""The report in a real browser: on a desktop, on a phone and on paper."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.cli.studies import HABITATS, species

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")
def test_the_report_in_a_browser(run, folder):
    name = "<img src=x onerror=alert(1)>" + "W" * 40
    species().rename({"plot A": name}).assign(habitat=HABITATS).to_csv("s.csv")
    run("report s.csv --hellinger --groups habitat")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page, fetched = browser.new_page(viewport={"width": 1280, "height": 900}), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(url := (folder / "report.html").as_uri())
        assert [other for other in fetched if not other.startswith("data:")] == [url]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.get_by_alt_text("Dendrogram").bounding_box()["y"] < 1100
        assert page.locator(".members span").first.inner_text() == name

        with page.expect_download() as labels:
            page.get_by_text("Labels (CSV)").click()
        written = run("cluster s.csv --hellinger --groups habitat").stdout
        assert Path(labels.value.path()).read_text() == written
        with page.expect_download() as figure:
            page.get_by_text("Download SVG").first.click()
        assert figure.value.suggested_filename == "tree.svg"
        assert "plot B" in Path(figure.value.path()).read_text(encoding="utf-8")

        folded = page.get_by_alt_text("Scree plot")
        assert not folded.evaluate("image => image.checkVisibility()")
        page.emulate_media(media="print")
        assert folded.evaluate("image => image.checkVisibility()")

        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 360, "height": 740})
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
