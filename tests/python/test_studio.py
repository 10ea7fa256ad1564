"""The studio in headless Chromium, on real recordings. Each test ends by looking at the files."""

import functools
import gzip
import http.client
import http.server
import itertools
import json
import re
import shutil
import subprocess
import threading
import time
import urllib.request
from collections import Counter

import pytest
import zmq
from long_recording import NAME, join, rows_of, verdict, write_rows
from pages import fits_the_window, keep, painted
from playwright.sync_api import expect

LABEL = '=<img src=x onerror="window.ran=1">'
DUCKS, PUSHES = "P1_1_2A_p19.csv.gz", "P1_1_3A_p19.csv.gz"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "home" / "gestures"


@pytest.fixture
def studio(spawn, folder, free_port, free_endpoint):
    """Call it to start a studio on `folder`, always at the same address."""
    address, camera = f"127.0.0.1:{free_port()}", free_endpoint()
    folder.parent.mkdir()

    def start():
        process = spawn("studio", folder, "--http", address, "--input", camera, stdout=subprocess.PIPE)
        assert process.stdout.readline().decode().strip() == start.url, process.log()
        return process

    start.url, start.address, start.camera = f"http://{address}/", address, camera
    return start


@pytest.fixture
def tab(browser, studio):
    """Call it for a page that must raise no error, break no policy, and ask nobody else for anything."""
    context, faults = (
        browser.new_context(viewport={"width": 1360, "height": 860}, reduced_motion="reduce"),
        [],
    )

    def open_tab(place):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console",
            lambda line: re.search("net::ERR_|status of 422", line.text) or faults.append(line.text),
        )
        page.on("request", lambda request: request.url.startswith(studio.url) or faults.append(request.url))
        page.goto(studio.url + place)
        if place.startswith("#label"):
            expect(page.locator("#track")).to_be_focused()
        return page

    yield open_tab
    assert [page.evaluate("window.ran") for page in context.pages] == [None] * len(context.pages)
    context.close()
    assert not faults


def saved(page, title):
    """Waits until the change with this title is in the file."""
    expect(page.locator("#undo")).to_have_attribute("title", title)
    expect(page.locator("#saved")).to_have_text("Saved")


def until(page, script):
    """Looks more often than `expect` does, for what shows only briefly."""
    deadline = time.monotonic() + 60
    while not page.evaluate(script):
        assert time.monotonic() < deadline, script
        time.sleep(0.02)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def point(page, t):
    """Where a time is among the timeline's spans."""
    track = page.locator("#track")
    box, (first, seconds) = (
        track.bounding_box(),
        (float(track.get_attribute(f"data-{key}")) for key in ("from", "seconds")),
    )
    return box["x"] + box["width"] * (t - first) / seconds, box["y"] + 80


def drag(page, start, end):
    page.mouse.move(*point(page, start))
    page.mouse.down()
    page.mouse.move(*point(page, end), steps=3)
    page.mouse.up()


def spans(folder):
    return [(row["label"], float(row["start"]), float(row["end"])) for row in rows_of(folder)]


def about(label, start, end):
    return label, pytest.approx(start, abs=0.08), pytest.approx(end, abs=0.08)


def copy(data, folder, *recordings):
    folder.mkdir()
    for recording in recordings:
        shutil.copy(data / "msrc12" / recording, folder)
    return [row for row in rows_of(data / "msrc12") if row["recording"] in recordings]


class Performer(threading.Thread):
    """A publisher of real frames, who rests until the studio says "go" or has no lesson and `shows_off`."""

    def __init__(self, studio, performances):
        super().__init__(daemon=True)
        self.studio, self.performances, self.shows_off, self.stopped = studio, performances, False, False

    def run(self):
        with zmq.Context() as context, context.socket(zmq.PUB) as socket:
            socket.linger = 0
            socket.bind(self.studio.camera)
            ticks, done = itertools.count(), None
            for frames in itertools.cycle(self.performances):
                while not self.stopped:
                    for _ in range(3):
                        socket.send_json({**frames[0], "t": next(ticks) / 30})
                    time.sleep(0.03)
                    with urllib.request.urlopen(self.studio.url + "live") as response:
                        lesson = json.load(response)["lesson"] or {}
                    take = (
                        lesson.get("phase") == "recording"
                        and not lesson["whole"]
                        and (lesson["saved"], lesson["retakes"])
                    )
                    if self.shows_off or take not in (False, done):
                        done = take
                        break
                else:
                    return
                for frame in frames:
                    socket.send_json({**frame, "t": next(ticks) / 30})
                    time.sleep(1 / 150)


def test_teaching_from_an_empty_folder(studio, tab, folder, data, table_frames, gramline):
    frames = table_frames(data / "msrc12" / PUSHES, "kinect-v1")
    marks = [float(row["start"]) for row in rows_of(data / "msrc12") if row["recording"] == PUSHES]
    performances = [[frame for frame in frames if -0.5 < frame["t"] - mark < 2.3] for mark in marks[1:5]]
    process, page = studio(), tab("")
    expect(page.locator("#label")).to_have_text("Waiting for a publisher")
    performer = Performer(studio, performances)
    performer.start()
    try:
        expect(page.locator("#label")).to_have_text("Ready")
        page.evaluate("""() => {
            const start = OscillatorNode.prototype.start;
            window.pitches = new Set();
            OscillatorNode.prototype.start = function (at) { pitches.add(this.frequency.value); start.call(this, at); };
        }""")
        page.fill("#gesture", "push")
        page.fill("#takes", "4")
        page.fill("#countdown", "5")
        page.fill("#seconds", "20")
        page.fill("#teacher", "ana")
        page.click("#record")
        until(
            page,
            """() => {
            const word = document.getElementById("cue-word");
            return /^[1-5]$/.test(word.textContent) && word.offsetHeight > innerHeight / 2 && pitches.has(660);
        }""",
        )
        keep(page, "studio-countdown")
        expect(page.locator("#outcome")).to_have_text("Saved 4 takes of push.", timeout=90_000)

        page.fill("#background-seconds", "1")
        page.fill("#countdown", "1")
        page.click("#background")
        expect(page.locator("#outcome")).to_have_text("Saved 1 take of background.")
        expect(page.locator(".take")).to_have_count(5)
        assert painted(page.locator(".take canvas").first) > 100
        page.locator(".take button").nth(1).click()
        saved(page, "Drop a take of push")
        expect(page.locator("#training")).to_have_text("Trained on 1 gesture")

        performer.shows_off = True
        until(page, "document.getElementById('label').textContent == 'push'")
        keep(page, "studio-teach")
    finally:
        performer.stopped = True
        performer.join()

    assert process.stop() == 0
    taken = [(row["recording"], row["subject"], row["label"]) for row in rows_of(folder)]
    assert taken == [
        *((f"push-{n}.jsonl.gz", "ana", "push") for n in (1, 3, 4)),
        ("none-1.jsonl.gz", "ana", "none"),
    ]
    assert sorted(path.name for path in folder.parent.iterdir()) == ["gestures", "gestures.model"]
    events = gramline(
        "run", "--model", folder.with_suffix(".model"), "--input", data / "msrc12" / PUSHES, "--output", "-"
    )
    assert sum(json.loads(line)["type"] == "start" for line in events.splitlines()) >= 7


def test_labelling_by_mouse_and_by_keyboard(studio, tab, folder, data):
    copy(data, folder, DUCKS)
    studio()
    page = tab("#label")
    assert painted(page.locator("#viewer canvas")) > 500

    drag(page, 4, 6)
    page.keyboard.type(LABEL)
    press(page, "Enter")
    saved(page, f"Mark {LABEL}")
    assert spans(folder) == [about(f"'{LABEL}", 4, 6)]
    drag(page, 5, 7)
    drag(page, 8, 9)
    page.fill("#new-label", "duck")
    press(page, "Enter")
    saved(page, f"Change {LABEL} to duck")
    assert spans(folder) == [about("duck", 6, 9)]

    whole = float(page.get_attribute("#track", "data-seconds"))
    page.mouse.wheel(0, -200)
    expect(page.locator("#track")).not_to_have_attribute("data-seconds", str(whole))
    press(page, "f Home Shift+ArrowRight m Shift+ArrowRight Shift+ArrowRight m")
    press(page, "Home ArrowDown . . Shift+ArrowRight ] l k i c k Enter")
    saved(page, "Change duck to kick")
    assert spans(folder) == [about("duck", 6, 9), about("kick", 1.2, 2)]
    press(page, "ArrowDown x")
    saved(page, "Delete duck")
    assert spans(folder) == [about("kick", 1.2, 2)]

    press(page, "Control+z")
    saved(page, "Change duck to kick")
    assert spans(folder) == [about("duck", 6, 9), about("kick", 1.2, 2)]
    press(page, "Home Space")
    expect(page.locator("#clock")).not_to_contain_text("0:00.")

    page.set_input_files("#upload", data / "msrc12" / PUSHES)
    expect(page.locator("#viewed")).to_have_text(PUSHES)
    assert (folder / PUSHES).read_bytes() == (data / "msrc12" / PUSHES).read_bytes()
    page.set_viewport_size({"width": 390, "height": 800})
    assert fits_the_window(page)


def test_choosing_the_performer(studio, tab, folder, data, table_frames):
    folder.mkdir()
    ducks, pushes = (table_frames(data / "msrc12" / name, "kinect-v1") for name in (DUCKS, PUSHES))
    with (folder / "two.jsonl").open("w") as file:
        for one, other in zip(
            *([f for f in frames if f["people"]][:450] for frames in (ducks, pushes)), strict=True
        ):
            beside = [[x + 1.5, y, z] for x, y, z in other["people"][0]["joints"]]
            print(
                json.dumps(
                    {**one, "people": [{"id": 7, **one["people"][0]}, {"id": "bo", "joints": beside}]}
                ),
                file=file,
            )
    (folder / "labels.csv").write_text("recording,label,start,end\ntwo.jsonl,duck,4,6\ntwo.jsonl,duck,8,10\n")
    studio()
    page = tab("#label")
    page.get_by_role("button", name="Person 7").click()
    saved(page, "Make person 7 the performer")
    press(page, "ArrowDown ArrowDown p")
    saved(page, "Make person bo the performer")
    expect(page.locator("#performers [aria-pressed=true]")).to_have_text("Person bo performs")
    keep(page, "studio-performer")
    assert [row["person"] for row in rows_of(folder)] == ["7", "bo"]


def test_an_hour_is_fetched_once_and_scrubbed_in_the_page(studio, tab, folder, data):
    folder.mkdir()
    with gzip.open(data / "msrc12" / DUCKS, "rt") as file:
        header, *lines = file
    poses = [line.split(",", 1)[1] for line in lines[100:]]
    with (folder / "hour.csv").open("w") as file:
        file.writelines([header, *(f"{tick / 30:.3f},{poses[tick % len(poses)]}" for tick in range(108_001))])
    studio()
    page, asked = tab("#label"), []
    page.on("request", lambda request: "recording" in request.url and asked.append(request.url))
    box = page.locator("#minimap").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.755, box["y"] + 10, steps=10)
    page.mouse.up()
    expect(page.locator("#clock")).to_have_text(re.compile(r"45:.* / 60:00"))
    press(page, "End m Shift+ArrowLeft m n o n e Enter")
    saved(page, "Mark none")
    assert spans(folder) == [("none", 3599, 3600)]
    assert asked == []


def test_two_rounds_of_suggestions_reach_nine_in_ten(studio, tab, folder, data, record_property):
    rest = join(data, "19", folder)
    wanted, keys = len(rest), Counter()
    studio()
    page = tab("#label")
    palette = page.locator("#labels bdi").all_text_contents()
    for _ in range(2):
        with page.expect_response("**/suggest", timeout=120_000) as response:
            press(page, "s")
        suggestions = response.value.json()
        expect(page.locator("#suggested")).not_to_contain_text("Learning")
        if not keys:
            keep(page, "studio-label")
        keys["suggest"] += 1
        for suggestion in suggestions:
            label = verdict(suggestion, rest)
            kind = "accept" if label == suggestion["label"] else "reject" if label == "none" else "correct"
            place = palette.index(label) if kind == "correct" else 0
            digit = f"{'Shift+' * (place >= 10)}Digit{(place + 1) % 10}"
            press(page, {"accept": "a", "reject": "x", "correct": digit}[kind])
            keys[kind] += 1
        expect(page.locator("#suggested")).to_contain_text(re.compile("All judged|Nothing more"))
        expect(page.locator("#saved")).to_have_text("Saved")
    record_property("keys", dict(keys))

    unclaimed = join(data, "19", folder.with_name("truth"))
    added = rows_of(folder)[36:]
    assert [row["label"] for row in added] == [verdict(row, unclaimed) for row in added]
    assert {row["recording"] for row in added} == {NAME}
    assert len(unclaimed) <= wanted / 10, keys
    assert keys.total() <= 1.5 * wanted, keys


def test_a_suggestion_is_rejected_corrected_and_taken_back(studio, tab, folder, data):
    join(data, "19", folder, labels=2)
    studio()
    page = tab("#label")
    press(page, "s")
    expect(page.locator("#suggested")).to_contain_text("Is this change_weapon?")
    press(page, "x 2")
    saved(page, "Correct change_weapon to beat_both")
    rejected, corrected = spans(folder)[6:]
    assert (rejected[0], corrected[0]) == ("none", "beat_both")
    press(page, "z")
    saved(page, "Reject change_weapon")
    press(page, "ArrowUp a")
    saved(page, "Accept change_weapon")
    assert spans(folder)[6:] == [rejected, ("change_weapon", *corrected[1:])]


def test_check_leads_to_a_wrong_take_and_sets_the_strictness(studio, tab, folder, data, gramline):
    rows = copy(data, folder, DUCKS, PUSHES)
    wrong = rows[4]
    right, wrong["label"] = wrong["label"], rows[-1]["label"]
    write_rows(folder, rows)
    studio()
    page = tab("#check")
    expect(page.locator("#summary")).to_contain_text(f"of {len(rows)} takes", timeout=120_000)
    page.locator(".grade", has=page.locator("bdi", has_text=wrong["label"])).get_by_text(
        f"taken for {right}"
    ).click()
    expect(page.locator("#evidence-place")).to_contain_text(f"{DUCKS} at {float(wrong['start']):.1f} s")
    assert painted(page.locator("#evidence canvas")) > 500
    expect(page.locator(".grade button", has_text="odd").first).to_be_visible()
    keep(page, "studio-check")

    page.click("#evidence-open")
    expect(page.locator("#labels [aria-pressed=true] bdi")).to_have_text(wrong["label"])
    page.locator("#labels button", has_text=right).click()
    saved(page, f"Change {wrong['label']} to {right}")
    assert rows_of(folder)[4] == {**wrong, "label": right}

    page.click("text=Check")
    expect(page.locator("#summary b")).to_have_text("This model works", timeout=120_000)
    page.locator("#levels button", has_text="+2").click()
    expect(page.locator("#levels [aria-pressed=true]")).to_contain_text("+2")
    expect(page.locator("#training")).to_have_text("Trained on 2 gestures")
    model = json.loads(gramline("inspect", folder.with_suffix(".model"), "--json"))
    assert model["strictness"] == {"duck": 2, "push_right": 2}


def test_a_model_that_will_not_work_says_so(studio, tab, folder, data):
    rows = copy(data, folder, DUCKS)
    write_rows(folder, [{**row, "label": "abcde"[place % 5]} for place, row in enumerate(rows)])
    studio()
    page = tab("#check")
    expect(page.locator("#summary b")).to_have_text("This model will not work", timeout=120_000)
    expect(page.locator("#training")).to_have_text("The model is weak")


def test_a_kill_a_second_tab_and_a_spreadsheet_lose_nothing(studio, tab, folder, data):
    copy(data, folder, DUCKS)
    labels = folder / "labels.csv"
    original = f'\ufeffMy notes\r\nNote;Recording;Label;Start;End\r\n"a; b";{DUCKS};none;4,50;6\r\n;{DUCKS};none;8;9\r\n'
    labels.write_bytes(original.encode())
    process = studio()
    one, two = tab("#label"), tab("#label")

    # The second tab does not hear of the first one's change before it makes its own.
    two.route("**/state?*", lambda route: route.abort())
    press(one, "Home ArrowDown x")
    saved(one, "Delete none")
    press(two, "Home ArrowDown .")
    expect(two.locator("#toast")).to_contain_text("changed or deleted elsewhere")
    press(two, "End Escape ArrowUp .")
    two.unroute("**/state?*")
    saved(one, "Move none")
    stale = f"\ufeffMy notes\r\nNote;Recording;Label;Start;End\r\n;{DUCKS};none;8,1;9,1\r\n"
    assert labels.read_bytes().decode() == stale

    process.kill()
    expect(one.locator("#training")).to_have_text("Offline")
    studio()
    expect(one.locator("#training")).not_to_have_text("Offline")
    press(one, "z z")
    saved(one, "")
    assert labels.read_bytes().decode() == original

    # A spreadsheet that was opened before two changes saves over them, with a note of its own.
    press(one, "Shift+Z Shift+Z")
    saved(one, "Move none")
    labels.write_bytes(original.replace(f"\n;{DUCKS}", f"\nmine;{DUCKS}").encode())
    expect(one.locator("#overwritten")).to_contain_text("without 2 changes")
    one.click("#restore")
    saved(one, "Move none")
    assert labels.read_bytes().decode() == stale.replace(f"\n;{DUCKS}", f"\nmine;{DUCKS}")

    labels.write_text(f"recording,label,start,end\n{DUCKS},duck,soon,6\n")
    expect(one.locator("#trouble")).to_contain_text("line 2")
    press(one, "Home m Shift+ArrowRight m a Enter")
    expect(one.locator("#toast")).to_contain_text("line 2")
    assert labels.read_text() == f"recording,label,start,end\n{DUCKS},duck,soon,6\n"


def test_only_its_own_page_can_act_and_only_within_the_data_set(studio, browser, folder, data, spawn):
    copy(data, folder, DUCKS)
    outside = shutil.copy(data / "msrc12" / PUSHES, folder.parent)
    studio()
    own = {"Origin": studio.url[:-1]}

    def ask(method, path, body=None, headers=own):
        connection = http.client.HTTPConnection(studio.address)
        connection.request(method, path, body, headers)
        return connection.getresponse().status

    def marking(recording):
        return json.dumps({"title": "Mark", "edits": [{"after": {"recording": recording, "label": "none"}}]})

    site = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    )
    threading.Thread(target=site.serve_forever, daemon=True).start()
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{site.server_port}/")
    page.evaluate(
        "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body}).catch(() => {})",
        [studio.url + "edit", marking(DUCKS)],
    )
    page.close()
    site.shutdown()

    assert ask("POST", "/edit", marking(DUCKS), {}) == 403
    assert (
        ask("POST", "/edit", marking(DUCKS), {"Host": "site.example", "Origin": "http://site.example"}) == 403
    )
    assert ask("GET", "/state", headers={"Sec-Fetch-Site": "cross-site"}) == 403
    for name in (f"../{PUSHES}", outside):
        assert ask("GET", f"/recording?name={name}") == 422
        assert ask("POST", "/edit", marking(name)) == 422
    recording = (folder / DUCKS).read_bytes()
    for name, body in (
        ("../new.csv.gz", recording),
        ("labels.csv", recording),
        (DUCKS, recording),
        ("a.csv", "words"),
    ):
        assert ask("POST", f"/recording?name={name}", body) == 422
    assert sorted(path.name for path in folder.parent.rglob("*")) == sorted([DUCKS, PUSHES, "gestures"])
    assert ask("POST", "/edit", marking(DUCKS)) == 200

    refused = spawn("studio", folder, "--http", "0.0.0.0:0", "--input", studio.camera)
    assert refused.wait(timeout=30) == 2
    assert "only on loopback" in refused.log()
