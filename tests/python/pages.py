"""Looking at a page in the browser. SCREENSHOTS names a folder in which to keep pictures of it."""

import os
import time
from pathlib import Path

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def painted(canvas):
    """How many of its pixels are drawn on, once any are. Skeletons come a poll after their stream."""
    # It reads a copy, since Chromium complains of a canvas that is read again and again.
    script = """c => {
        if (!c.width || !c.height) return 0;
        const copy = new OffscreenCanvas(c.width, c.height).getContext('2d');
        copy.drawImage(c, 0, 0);
        return copy.getImageData(0, 0, c.width, c.height).data.filter((v, i) => i % 4 == 3 && v).length;
    }"""
    deadline = time.monotonic() + 10
    while not (count := canvas.evaluate(script)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return count
