"""The live page in headless Chromium. SCREENSHOTS names a folder in which to keep pictures of it."""

import csv
import json
import math
import os
import random
import re
import shutil
import threading
import time
from pathlib import Path

import pytest
import zmq
from playwright.sync_api import expect, sync_playwright

LABEL = '<img src=x onerror="window.ran=1">'
STREAM = "</h2><script>window.ran=1</script> & #1"
PHONE = {"width": 375, "height": 740}
# coco-18, with the elbows and wrists left to `body`.
STANDING = [
    *[(0, 100), (0, 150), (-40, 150), None, None, (40, 150), None, None],
    *[(-25, 290), (-30, 390), (-32, 490), (25, 290), (30, 390), (32, 490)],
    *[(-8, 92), (8, 92), (-18, 98), (18, 98)],
]

expect.set_options(timeout=30_000)


def body(gesture, t, x=300):
    """A stick figure who flaps both arms (LABEL), waves one, or rests."""
    swing = math.sin(2 * math.pi * t)
    right, left = {LABEL: [(1.6 + 0.7 * swing, 0)] * 2, "wave": [(1.6, 1.4 + 0.6 * swing), (0.2, 0)]}.get(
        gesture, [(0.2, 0)] * 2
    )
    joints = list(STANDING)
    for shoulder, side, (lift, bend) in ((2, -1, right), (5, 1, left)):
        for joint, angle in ((shoulder + 1, lift), (shoulder + 2, lift + bend)):
            across, down = joints[joint - 1]
            joints[joint] = (across + side * 70 * math.sin(angle), down + 70 * math.cos(angle))
    return [[x + across + random.gauss(0, 0.5), down + random.gauss(0, 0.5)] for across, down in joints]


def frame(t, *people):
    return {"t": t, "layout": "coco-18", "people": list(people)}


def performing(gesture):
    return lambda t: frame(t, {"id": 7, "joints": body(gesture, t)})


@pytest.fixture(scope="module")
def model(gramline, tmp_path_factory):
    random.seed(1)
    folder = tmp_path_factory.mktemp("gestures")
    rows = [["recording", "subject", "label"]]
    for take, gesture in enumerate([LABEL, "wave", "none"] * 4):
        frames = [performing(gesture)(take / 7 + tick / 30) for tick in range(120)]
        (folder / f"{take}.jsonl").write_text("\n".join(map(json.dumps, frames)))
        rows.append([f"{take}.jsonl", take // 3, gesture])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    gramline("train", folder, "-o", folder / "model", "--method", "jbld")
    return folder / "model"


@pytest.fixture(scope="module")
def browser():
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
    assert shutil.which("chromium"), "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class Cameras(threading.Thread):
    """Publishes `streams`, a dict from a name to a function from the time to a frame."""

    def __init__(self, endpoint):
        super().__init__()
        self.endpoint, self.streams, self.rate, self.stopped = endpoint, {}, 30, threading.Event()

    def run(self):
        with zmq.Context() as context, context.socket(zmq.PUB) as socket:
            socket.linger = 0
            socket.bind(self.endpoint)
            t = 0
            while not self.stopped.wait(1 / self.rate):
                # Counted, so that a busy machine slows the gesture's frames and not the gesture.
                t += 1 / self.rate
                for name, film in list(self.streams.items()):
                    socket.send_multipart([name.encode(), json.dumps(film(t)).encode()])


@pytest.fixture
def cameras(free_endpoint):
    made = Cameras(free_endpoint())
    yield made
    made.stopped.set()


@pytest.fixture
def daemon(spawn, model, cameras, free_port, free_endpoint, tmp_path):
    """Call it to start a daemon, always at the same address."""
    address = f"127.0.0.1:{free_port()}"
    (tmp_path / "patient.toml").write_text("[limits]\nlost_after = 3\ndrift = 0.9\n")

    def start():
        flags = ["--config", tmp_path / "patient.toml", "--model", model, "--http", address]
        process = spawn("run", *flags, "--input", cameras.endpoint, "--output", free_endpoint())
        while "the live page is at" not in process.log():
            assert process.poll() is None
            time.sleep(0.05)
        return process

    start.url = f"http://{address}/"
    return start


@pytest.fixture
def page(browser, daemon):
    """A page that must raise no error, break no policy, and ask nobody but the daemon for anything."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "net::ERR_" in line.text or faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(daemon.url) or faults.append(request.url))
    yield page
    assert page.evaluate("window.ran") is None
    page.close()
    assert not faults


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


def test_a_gesture_shows_and_markup_stays_text(page, daemon, cameras):
    daemon()
    bystander = {"id": 2**53 + 1}
    cameras.streams[STREAM] = lambda t: frame(
        t, {"id": "<b>7</b>", "joints": body(LABEL, t)}, {**bystander, "joints": body("none", t, x=700)}
    )
    cameras.start()
    page.goto(daemon.url)

    expect(page.locator("#label")).to_have_text(LABEL)
    expect(page.locator("#name")).to_have_text(STREAM)
    expect(page.locator("#reason")).to_have_text("Person <b>7</b>")
    expect(page.locator(".bar bdi")).to_have_text([LABEL, "wave"])
    expect(page.locator(".bar.active bdi")).to_have_text(LABEL)
    expect(page.locator("#lanes .span").first).to_have_text(LABEL)
    expect(page.locator("#events [data-type=start]").first).to_contain_text(f"{STREAM} · <b>7</b>")
    expect(page.locator("#rate")).to_contain_text(re.compile(r"\d\.\d Hz"))
    expect(page.locator("#delay")).to_contain_text(re.compile(r"\d ms"))
    bar = "bar => ['.fill', '.mark'].map(part => bar.querySelector(part).getBoundingClientRect().right)"
    confidence, threshold = page.locator(".bar.active").evaluate(bar)
    assert confidence > threshold
    assert painted(page.locator("#stage canvas")) > 2000
    assert page.locator("main img, main script").count() == 0
    keep(page, "markup")

    page.get_by_role("button", name=f"Person {bystander['id']}").click()
    expect(page.locator(".bar.active")).to_have_count(0)
    page.set_viewport_size(PHONE)
    assert fits_the_window(page)
    keep(page, "markup-phone")

    cameras.streams[STREAM] = performing("none")
    expect(page.locator("#label")).to_have_text("No gesture")
    expect(page.locator("#events [data-type=end]").first).to_contain_text(LABEL)


def test_it_says_why_it_is_silent(page, daemon, cameras):
    def says(title, reason):
        expect(page.locator("#label")).to_have_text(title)
        expect(page.locator("#reason")).to_contain_text(reason)
        keep(page, title.lower().replace(" ", "-"))

    def armless(t):
        return frame(t, {"joints": [None if j in (3, 4, 6, 7) else p for j, p in enumerate(body("wave", t))]})

    hand = [[0.5 + 0.04 * (j // 4), 0.8 - 0.05 * (j % 4)] for j in range(21)]
    frozen = {"id": 8, "joints": body("none", 0)}
    daemon()
    page.goto(daemon.url)
    says("Waiting for a publisher", cameras.endpoint)
    cameras.start()
    says("No frames yet", "is connected")
    for film, title, reason in [
        (lambda t: {**frame(t), "layout": "<i>coco</i>"}, "Messages are turned away", "<i>coco</i>"),
        (
            lambda t: {**frame(t, {"joints": hand}), "layout": "mediapipe-hand"},
            "Frames are refused",
            "left_elbow",
        ),
        (frame, "Nobody in view", "Frames are arriving"),
        (armless, "Joints are missing", "left_wrist"),
        (lambda t: frame(t, frozen), "No fresh frames", "frozen"),
    ]:
        cameras.streams["cam"] = film
        says(title, reason)
    cameras.stopped.set()
    says("The publisher has gone", cameras.endpoint)


def test_a_daemon_that_is_gone_shows_no_label_and_a_new_one_is_found(page, daemon, cameras):
    first = daemon()
    cameras.streams["cam"] = performing("wave")
    cameras.start()
    page.goto(daemon.url)
    expect(page.locator("#label")).to_have_text("wave")
    expect(page.locator("#events")).to_contain_text("wave")

    first.kill()
    expect(page.get_by_role("alert")).to_contain_text("The daemon is gone")
    expect(page.locator("#label")).to_have_text("The daemon is gone")
    expect(page.locator(".bar.active")).to_have_count(0)
    keep(page, "gone")

    cameras.streams["cam"] = performing(LABEL)
    daemon()
    expect(page.locator("#events")).to_contain_text(LABEL)
    expect(page.locator("#events")).not_to_contain_text("wave")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_five_hundred_streams_are_paged_and_searched(page, daemon, cameras):
    daemon()
    cameras.rate = 5
    cameras.streams = {f"cam{n}": performing("wave") if n % 450 < 6 else frame for n in range(499)}
    cameras.streams[STREAM] = performing(LABEL)
    cameras.start()
    page.goto(daemon.url)
    expect(page.locator("#place")).to_have_text("1–8 of 500")
    keep(page, "many")
    page.get_by_label("Next streams").click()
    expect(page.locator(".tile bdi")).to_have_text([f"cam{n}" for n in range(7, 15)])

    page.get_by_role("searchbox").fill("CAM45")
    page.locator(".tile", has_text="cam451").click()
    expect(page.locator("#name")).to_have_text("cam451")
    expect(page.locator(".tile", has_text="cam456")).to_contain_text("Nobody in view")
    assert painted(page.locator(".tile", has_text="cam451").locator("canvas")) > 200
    page.set_viewport_size(PHONE)
    assert fits_the_window(page)
    keep(page, "many-phone")

    page.get_by_role("searchbox").fill("script")
    page.locator(".tile", has_text=STREAM).click()
    page.reload()
    expect(page.locator("#name")).to_have_text(STREAM)
    expect(page.locator("#layout")).to_have_text("coco-18 · 2D")
