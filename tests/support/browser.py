"""Headless Chromium on local files, with everything that a page does written down.

As a program, it saves the first screen of a page: `python -m tests.support.browser PAGE PNG`.
"""

import io
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
_OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, path, width=1280, **options):
    """Gives the page, and a list of its errors, dialogs and requests for anything else."""
    address, incidents = Path(path).resolve().as_uri(), []

    def requested(request):
        if request.url.partition("#")[0] != address:
            incidents.append(f"request: {request.url}")

    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
    page.set_default_timeout(120_000)
    page.on("request", requested)
    page.on("console", lambda message: incidents.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: incidents.append(f"error: {error}"))
    page.on("dialog", lambda dialog: (incidents.append("dialog"), dialog.dismiss()))
    try:
        page.goto(address)
        yield page, incidents
    finally:
        page.close()


def wait_for_block(page, number):
    page.locator("#about-block", has_text=f"Block {number}.").wait_for()


_SPILLING = """[document.documentElement, ...document.querySelectorAll("main *")]
    .filter((box) => box === document.documentElement || getComputedStyle(box).overflowX === "auto")
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `scrolls sideways: ${box.outerHTML.slice(0, 200)}`)"""
_SETTLED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def barriers(browser, path, width):
    """With every fold open: axe's serious findings, errors, and on a phone any sideways scroll."""
    with visit(browser, path, width, bypass_csp=True) as (page, incidents):
        if page.locator("#transcripts").count():
            page.locator("#block table").wait_for()
        page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
        page.evaluate(_SETTLED), page.evaluate(_SETTLED)
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        serious = [
            f"{each['id']}: {node['html'][:200]}"
            for each in found.response["violations"]
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"][:3]
        ]
        return [*serious, *(page.evaluate(_SPILLING) if width < 800 else ()), *incidents]


if __name__ == "__main__":
    with chromium() as opened, visit(opened, sys.argv[1]) as (first_screen, _):
        box = first_screen.locator(".first").bounding_box()
        corner = {"x": box["x"] - 24, "y": 0}
        size = {"width": box["width"] + 48, "height": box["y"] + box["height"] + 12}
        picture = Image.open(io.BytesIO(first_screen.screenshot(clip=corner | size)))
        picture.quantize(256).save(sys.argv[2], optimize=True)
