"""The pilot's page in headless Chromium. SCREENSHOTS names a folder in which to keep pictures of it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from test_page import LABEL, PHONE
from test_pilot import daemon, running, until  # noqa: F401

IS_DRAWN = """id => {
    const copy = document.createElement("canvas"), canvas = document.querySelector(`#${id} canvas`);
    Object.assign(copy, {width: canvas.width, height: canvas.height}).getContext("2d").drawImage(canvas, 0, 0);
    return copy.getContext("2d").getImageData(0, 0, copy.width, copy.height).data.some(Boolean);
}"""


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens the page whose address a process logs after these words. It must raise no error."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 860}), []
    page.on("pageerror", lambda error: faults.append(error.stack))

    def open_page(process, words):
        until(lambda: words in process.log(), "the page is served")
        page.goto(re.search(rf"{words} (http://127\.0\.0\.1:\d+/)", process.log())[1])
        return page

    yield open_page
    page.close()
    assert faults == []


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def test_the_demo_s_operator_takes_control_and_moves_the_drone(spawn, visit):
    demo = spawn("demo", "--fly", stdout=subprocess.PIPE, text=True)
    page = visit(demo, "watch the drone at")
    expect(page.locator("#goal")).to_have_text("To take control")
    # The show repeats, in case a busy machine has spoilt the first try.
    expect(page.locator("#control")).to_have_text(re.compile(r"Person \d+ has control"), timeout=120_000)
    expect(page.locator("#place")).to_contain_text(re.compile(r"m (right|left|up)"), timeout=120_000)
    keep(page, "flight")
    assert page.evaluate(IS_DRAWN, "airspace")
    assert page.evaluate(IS_DRAWN, "camera")
    assert demo.stop() == 0
    assert "has control: moving" in demo.stdout.read()
    expect(page.locator("#link")).to_have_text("Offline")


def test_a_dry_run_shows_the_next_step_and_why_it_does_not_move(daemon, spawn, visit, tmp_path):  # noqa: F811
    config = tmp_path / "pilot.toml"
    config.write_text(f"box_level = 0.5\ntake = ['have_command', '{LABEL}']")
    flags = ["--stream", "cam0", "--faces", "operator", "--input", daemon.endpoint, "--http", "127.0.0.1:0"]
    page = visit(spawn("pilot", "--config", config, *flags, stdout=subprocess.DEVNULL), "page is at")
    page.set_viewport_size(PHONE)
    due = page.locator("#sequence [aria-current=true] bdi")
    for label in ("have_command", LABEL):
        expect(due).to_have_text(label)
        daemon.label = label
    expect(page.locator("#control")).to_have_text("Person 1 has control")
    expect(due).to_have_text("move_downward")
    daemon.label = "move_to_left"
    expect(page.locator("#why")).to_have_text("The drone is at the edge of its box.")
    expect(page.locator("#place")).to_contain_text("m right")
    daemon.label = "wave_off"
    expect(page.locator("#news")).to_contain_text("the operator gave it up")
    keep(page, "flight-phone")
    assert page.evaluate("!window.ran && document.documentElement.scrollWidth <= innerWidth")
