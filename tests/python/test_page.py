"""The live page in headless Chromium. SCREENSHOTS names a folder in which to keep pictures of it."""

import csv
import json
import math
import random
import re
import shutil
import threading
import time
import urllib.error
import urllib.request

import pytest
import zmq
from pages import fits_the_window, keep, painted
from playwright.sync_api import expect

LABEL = '<img src=x onerror="window.ran=1">'
STREAM = "</h2><script>window.ran=1</script> & #1"
PHONE = {"width": 375, "height": 740}
# coco-18, with the elbows and wrists left to `body`.
STANDING = [
    *[(0, 100), (0, 150), (-40, 150), None, None, (40, 150), None, None],
    *[(-25, 290), (-30, 390), (-32, 490), (25, 290), (30, 390), (32, 490)],
    *[(-8, 92), (8, 92), (-18, 98), (18, 98)],
]


def body(gesture, t, x=300):
    """A stick figure who flaps both arms (LABEL), waves one, kicks, or rests."""
    swing = math.sin(2 * math.pi * t)
    right, left = {LABEL: [(1.6 + 0.7 * swing, 0)] * 2, "wave": [(1.6, 1.4 + 0.6 * swing), (0.2, 0)]}.get(
        gesture, [(0.2, 0)] * 2
    )
    joints = list(STANDING)
    if gesture == "kick":
        for joint in (9, 10):
            across, down = joints[joint - 1]
            joints[joint] = (
                across - 100 * math.sin(0.8 + 0.5 * swing),
                down + 100 * math.cos(0.8 + 0.5 * swing),
            )
    for shoulder, side, (lift, bend) in ((2, -1, right), (5, 1, left)):
        for joint, angle in ((shoulder + 1, lift), (shoulder + 2, lift + bend)):
            across, down = joints[joint - 1]
            joints[joint] = (across + side * 70 * math.sin(angle), down + 70 * math.cos(angle))
    return [[x + across + random.gauss(0, 0.5), down + random.gauss(0, 0.5)] for across, down in joints]


def frame(t, *people):
    return {"t": t, "layout": "coco-18", "people": list(people)}


def performing(gesture):
    return lambda t: frame(t, {"id": 7, "joints": body(gesture, t)})


def train(gramline, folder, gestures, *flags):
    random.seed(1)
    rows = [["recording", "subject", "label"]]
    for take, gesture in enumerate([*gestures, "none"] * 4):
        frames = [performing(gesture)(take / 7 + tick / 30) for tick in range(120)]
        (folder / f"{take}.jsonl").write_text("\n".join(map(json.dumps, frames)))
        rows.append([f"{take}.jsonl", take // 3, gesture])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    gramline("train", folder, "-o", folder / "model", *flags)
    return folder / "model"


@pytest.fixture(scope="module")
def model(gramline, tmp_path_factory):
    return train(gramline, tmp_path_factory.mktemp("gestures"), [LABEL, "wave"], "--method", "jbld")


@pytest.fixture(scope="module")
def arms_and_legs(gramline, tmp_path_factory):
    return train(gramline, tmp_path_factory.mktemp("limbs"), ["kick", "wave"])


class Cameras(threading.Thread):
    """Publishes `streams`, a dict from a name to a function from the time to a frame, or to a list of them."""

    def __init__(self, endpoint, connects=False):
        super().__init__()
        self.connects = connects
        self.endpoint, self.streams, self.rate, self.stopped = endpoint, {}, 30, threading.Event()

    def run(self):
        with zmq.Context() as context, context.socket(zmq.PUB) as socket:
            socket.linger = 0
            (socket.connect if self.connects else socket.bind)(self.endpoint)
            t = 0
            while not self.stopped.wait(1 / self.rate):
                # Counted, so that a busy machine slows the gesture's frames and not the gesture.
                t += 1 / self.rate
                for name, film in list(self.streams.items()):
                    for message in sent if isinstance(sent := film(t), list) else [sent]:
                        socket.send_multipart([name.encode(), json.dumps(message).encode()])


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

    def start(*more, model=model, source=cameras.endpoint):
        flags = ["--config", tmp_path / "patient.toml", "--model", model, "--http", address, *more]
        process = spawn("run", *flags, "--input", source, "--output", free_endpoint())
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


def fetch(url):
    try:
        with urllib.request.urlopen(url, timeout=30) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as answer:
        return answer.code, answer.read().decode()


def holds_steady(page, selector, texts):
    """The elements must show these texts for three seconds on end. A busy machine gets several tries."""
    script = """([selector, wanted]) => {
        const shown = [...document.querySelectorAll(selector)].map((element) => element.textContent);
        if (JSON.stringify(shown) !== JSON.stringify(wanted)) window.steady = undefined;
        else return performance.now() - (window.steady ??= performance.now()) > 3000;
    }"""
    expect(page.locator(selector)).to_have_text(texts)
    page.evaluate("window.steady = undefined")
    page.wait_for_function(script, arg=[selector, texts], polling=20, timeout=40_000)


def tells_alike(process, daemon, name, cause, title, words):
    """The log, /healthz and /metrics name the cause that the page does."""
    fault = cause not in ("some_joints_missing", "unknown_aspect", "low_confidence")
    status, health = fetch(f"{daemon.url}healthz?stream={name}")
    assert status == (503 if fault else 200), health
    for text in (health, fetch(f"{daemon.url}healthz")[1], process.log()):
        assert re.search(f'{title}: stream "{name}": .*{words}', text), text
    severity = "fault" if fault else "warning"
    series = f'gramline_stream_trouble{{stream="{name}",cause="{cause}",severity="{severity}"}} 1'
    assert series in fetch(f"{daemon.url}metrics")[1]


def without(joints, hidden):
    return {"joints": [None if place in hidden else joint for place, joint in enumerate(joints)]}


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
    page.get_by_role("button", name=f"Person {bystander['id']}").click()
    expect(page.locator(".bar.active")).to_have_count(1)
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
        return frame(t, without(body("wave", t), (3, 4, 6, 7)))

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


def test_faults_of_frames_hold_steady_and_are_told_alike(page, daemon, cameras):
    def waving(change):
        return lambda t: change(performing("wave")(t), t)

    def now_and_then(message, t):
        return {**message, "t": time.time()} if round(30 * t) % 45 == 0 else []

    last, still = performing("wave")(1), {"id": 7, "joints": body("wave", 1)}
    faults = {
        "counted": (
            waving(lambda it, t: {**it, "t": round(30 * t)}),
            "bad_times",
            "The times cannot be used",
            "number",
        ),
        "dead": (lambda t: [], "silent", "No fresh frames", "silent"),
        "frozen": (lambda t: frame(t, still), "frozen", "No fresh frames", "frozen"),
        "millis": (
            waving(lambda it, t: {**it, "t": 1e3 * t}),
            "time_unit",
            "The time unit is wrong",
            "unit ms",
        ),
        "repeats": (lambda t: last, "frozen", "No fresh frames", "repeats"),
        "slow": (waving(now_and_then), "too_slow", "The frame rate is too low", "apart"),
        "unlaid": (
            waving(lambda it, t: {"people": it["people"]}),
            "turned_away",
            "Messages are turned away",
            "layout",
        ),
    }
    process = daemon()
    cameras.streams = {name: performing("wave") for name in ("dead", "frozen", "well")}
    cameras.start()
    page.goto(daemon.url)
    expect(page.locator(".tile b")).to_have_text(["wave"] * 3)
    cameras.streams.update({name: fault[0] for name, fault in faults.items()})

    holds_steady(page, ".tile b", [*(fault[2] for fault in faults.values()), "wave"])
    expect(page.locator("#kinds button")).to_have_text(["All 8", "Active 1", "Trouble 7"])
    keep(page, "faults")
    for name, (_, *told) in faults.items():
        tells_alike(process, daemon, name, *told)
    assert 'gramline_active{label="wave"} 1\n' in fetch(f"{daemon.url}metrics")[1]
    assert fetch(f"{daemon.url}healthz?stream=well") == (200, "ok\n")
    lost = [
        event["stream"]
        for event in json.loads(fetch(f"{daemon.url}overview")[1])["events"]
        if event["type"] == "lost"
    ]
    assert all(lost.count(name) <= 1 for name in ("millis", "repeats"))

    cameras.streams["dead"] = performing("wave")
    expect(page.locator(".tile", has_text="dead").locator("b")).to_have_text("wave")


def test_faults_of_bodies_hold_steady_and_are_told_alike(page, daemon, cameras, arms_and_legs):
    def placed(to, hidden=(), **more):
        return lambda t: frame(t, {**without([to(*joint) for joint in body("none", t)], hidden), **more})

    def beside(t):
        return frame(t, without(body("wave", t), (4, 7)), {"joints": body("none", t, x=900)})

    def batches(t):
        batch = [performing("wave")(t + tick / 30) for tick in range(16)]
        return [{**it, "t": None} for it in batch] if round(30 * t) % 16 == 0 else []

    def renamed(t):
        return frame(t, {"id": round(1e3 * t), "joints": body("wave", t)})

    faults = {
        "beside": (beside, "some_joints_missing", "Joints are missing", "right_wrist"),
        "doubtful": (
            placed(lambda x, y: [x, y], confidence=[0.05] * 18),
            "low_confidence",
            "No joint is believed",
            "0.1",
        ),
        "legless": (
            placed(lambda x, y: [x, y], (9, 10, 12, 13)),
            "some_joints_missing",
            "Joints are missing",
            "kick cannot",
        ),
        "seated": (
            placed(lambda x, y: [x / 900, y / 500], range(8, 14)),
            "unknown_aspect",
            "Joints are missing",
            "aspect",
        ),
        "sideways": (placed(lambda x, y: [y, -x]), "tilted", "Nobody is upright", "rotate 90"),
        "upturned": (placed(lambda x, y: [-x, -y]), "tilted", "Nobody is upright", "rotate 180"),
    }
    process = daemon(model=arms_and_legs)
    cameras.streams = {
        "a-batches": batches,
        "a-renamed": renamed,
        **{name: fault[0] for name, fault in faults.items()},
    }
    cameras.start()
    page.goto(f"{daemon.url}#stream=legless")

    holds_steady(page, ".tile b", ["wave", "wave", *(fault[2] for fault in faults.values())])
    expect(page.locator(".bar.unseen bdi")).to_have_text(["kick"])
    keep(page, "bodies")
    for name, (_, cause, title, words) in faults.items():
        tells_alike(process, daemon, name, cause, "shape is unknown" if name == "seated" else title, words)
    assert re.search(r'gramline_hidden{label="kick"} [1-9]', fetch(f"{daemon.url}metrics")[1])
    page.locator(".tile", has_text="seated").click()
    expect(page.locator("#warnings")).to_contain_text("--aspect")
    page.set_viewport_size(PHONE)
    assert fits_the_window(page)
    keep(page, "bodies-phone")


def test_two_publishers_of_one_name_are_found_out_whatever_their_clocks(page, daemon, cameras):
    process = daemon(source=f"@{cameras.endpoint}")
    publishers = [Cameras(cameras.endpoint, connects=True) for _ in range(4)]
    clocks = [lambda t: t, lambda t: t + 5000, lambda _: None, lambda _: None]
    for place, (publisher, clock) in enumerate(zip(publishers, clocks, strict=True)):
        film = performing(["wave", "none"][place % 2])
        publisher.streams[f"cam{place // 2}"] = lambda t, clock=clock, film=film: {**film(t), "t": clock(t)}
        publisher.stopped = cameras.stopped
        publisher.start()
    page.goto(daemon.url)
    holds_steady(page, ".tile b", ["Two publishers share one name"] * 2)
    for name in ("cam0", "cam1"):
        tells_alike(process, daemon, name, "shared_name", "Two publishers share one name", "topic")


def test_a_model_is_waited_for_and_named_and_a_refused_one_is_shown(page, daemon, cameras, model, tmp_path):
    path = tmp_path / "gestures.model"
    daemon(model=path)
    cameras.streams["cam"] = performing("wave")
    cameras.start()
    page.goto(daemon.url)
    expect(page.locator("#label")).to_have_text("Waiting for the model")
    expect(page.locator("#model")).to_have_text("gestures.model")
    expect(page.locator(".bar")).to_have_count(0)
    assert painted(page.locator("#stage canvas")) > 1000
    assert fetch(f"{daemon.url}healthz")[0] == 503

    shutil.copy(model, path)
    expect(page.locator("#label")).to_have_text("wave")
    path.write_text("no model")
    holds_steady(page, "#warnings b", ["The model file is refused."])
    keep(page, "model-refused")
    assert "The model file is refused" in fetch(f"{daemon.url}healthz")[1]
    assert 'gramline_trouble{cause="model_refused",severity="warning"} 1' in fetch(f"{daemon.url}metrics")[1]
    shutil.copy(model, path)
    expect(page.locator("#warnings li")).to_have_count(0)


def test_a_recording_is_played_for_the_page(page, daemon, tmp_path):
    path = tmp_path / "wave.jsonl"
    path.write_text("\n".join(json.dumps(performing("wave")(tick / 30)) for tick in range(120)))
    process = daemon(source=path)
    page.goto(daemon.url)
    expect(page.locator("#label")).to_have_text("The recording has ended")
    expect(page.locator("#lanes .span").first).to_have_text("wave")
    assert json.loads(fetch(f"{daemon.url}overview")[1])["uptime"] > 3.9
    page.goto("about:blank")
    assert process.wait(timeout=60) == 0


class Staged:
    """Answers the page's requests in the daemon's place, with whatever a test sets."""

    def __init__(self, page, daemon):
        daemon()
        self.overview = json.loads(fetch(f"{daemon.url}overview")[1])
        self.names, self.labels, self.people, self.events = ["cam"], ["wave"], [], []
        page.route("**/overview?*", lambda route: route.fulfill(json=self.brief(route.request.url)))
        page.route("**/scenes?*", lambda route: route.fulfill(json=[self.scene(name) for name in self.names]))
        page.goto(daemon.url)

    def brief(self, url):
        streams = [{"name": name, "people": 1, "active": [], "awake": True} for name in self.names]
        news = [{**event, "seq": seq} for seq, event in enumerate(self.events, 1)]
        after = int(url.partition("after=")[2] or 0)
        return {**self.overview, "stuck": None, "uptime": 100, "streams": streams, "events": news[after:]}

    def scene(self, name):
        counts = dict.fromkeys(["rate", "delay", "refused", "shed_frames", "shed_decisions"], 0)
        thresholds = [0.5] * len(self.labels)
        return {
            "name": name,
            "troubles": [],
            "labels": self.labels,
            "thresholds": thresholds,
            "people": self.people,
            **counts,
        }


def test_tiles_and_the_stage_stay_put(page, daemon):
    staged = Staged(page, daemon)
    expect(page.locator("#name")).to_have_text("cam")
    stage = page.locator("#stage").bounding_box()
    staged.names = ["cam", "door", "hall"]
    hall = page.locator(".tile", has_text="hall")
    hall.hover()
    under_the_pointer = hall.bounding_box()
    staged.names = ["attic", "cam", "door", "hall"]
    expect(page.locator(".tile")).to_have_count(4)
    assert hall.bounding_box() == under_the_pointer

    hall.click()
    page.mouse.move(0, 0)
    staged.names = ["attic", "barn", "cam", "hall"]
    expect(page.locator(".tile bdi")).to_have_text(staged.names)
    expect(hall).to_be_focused()
    page.evaluate("scrollTo(0, 0)")
    assert page.locator("#stage").bounding_box() == stage


def test_many_people_and_many_long_labels_can_be_told_apart(page, daemon):
    def shows(inner, outer):
        own, room = inner.bounding_box(), outer.bounding_box()
        sides = (("x", "width"), ("y", "height"))
        return all(
            room[at] - 1 <= own[at] and own[at] + own[size] <= room[at] + room[size] + 1 for at, size in sides
        )

    staged = Staged(page, daemon)
    staged.labels = [f"raise_both_arms_above_the_head_{number:02}" for number in range(20)]
    last = staged.labels[-1]
    staged.people = [{"id": "7", "active": last, "confidences": [0.1] * 19 + [0.9], "hidden": []}]
    for person in range(8):
        at = {"stream": "cam", "person": f"7205759403792793{person}", "at": 50 + 5 * person, "lasted": 2}
        staged.events += [{**at, "type": "end", "label": last, "reason": "finished"}] * (person == 7)
        staged.events += [{**at, "type": "lost", "at": at["at"] + 2}]
    last_letter = """name => {
        const range = new Range();
        range.selectNodeContents(name.lastChild);
        return range.getBoundingClientRect().right;
    }"""
    active = page.locator(".bar.active")
    expect(active).to_contain_text(last)
    expect(page.locator(".lane").first).to_contain_text(re.compile(f"937{last}"))
    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        page.wait_for_function("() => bars.revealed.startsWith(bars.clientHeight)")
        assert shows(active, page.locator("#bars"))
        assert shows(active.locator("bdi span").last, active.locator("bdi"))
        lane = page.locator(".lane > bdi").first
        assert lane.evaluate(last_letter) <= lane.evaluate("name => name.getBoundingClientRect().right") + 1
        assert fits_the_window(page)
        keep(page, f"labels-{size['width']}")

    colour = "bar => bar.style.getPropertyValue('--hue')"
    before = active.evaluate(colour)
    staged.labels = ["new", *staged.labels]
    expect(page.locator(".bar")).to_have_count(21)
    assert active.evaluate(colour) == before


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
