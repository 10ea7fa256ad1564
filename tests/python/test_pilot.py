"""`gramline pilot` against mock drones, on loopback."""

import csv
import itertools
import json
import math
import os
import socket
import statistics
import subprocess
import threading
import time

import pytest
import zmq
from mock_drones import HOVER, Autopilot, Tello, mavlink

KINDS = ["ardupilot", "px4", "tello"]
UP = (0.0, 0.0, 0.3)
# The drone faces the operator, whose outstretched right arm points to its left.
ITS_LEFT = (0.0, -0.5, 0.0)
PROMPTLY = 0.5
QUICK = 'stream = "cam0"\nfaces = "operator"\ntake_hold = 0.5\nland_hold = 1.0\nlongest_move = 30'
ROOMY = "box_level = 50\nbox_vertical = 50"


def until(holds, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.01)


def watch_machine(seconds):
    """Sleeps so long, and returns the longest that a busy machine kept it from waking."""
    stall, end = 0, time.monotonic() + seconds
    while (before := time.monotonic()) < end:
        time.sleep(0.002)
        stall = max(stall, time.monotonic() - before - 0.002)
    return stall


def assert_stops(drones, cause, ageing=1.0):
    """The drones move, are told to hover within half a second of the cause, and are told nothing else.

    After the cause, what the pilot knows gets older by `ageing` seconds a second.
    """
    until(lambda: all(drone.step() != HOVER for drone in drones), "they move")
    began = time.monotonic()
    cause()
    stall = watch_machine(PROMPTLY / ageing + 0.8)
    for drone in drones:
        assert drone.step() == HOVER
        last_move = max(n for n, (_, step) in enumerate(drone.orders) if step != HOVER)
        age = (drone.orders[last_move + 1][0] - began) * ageing
        print(f"told to hover after {age:.3f} s; the machine stalled for {stall:.3f} s")
        # The pilot and the mock may each have had to wait.
        assert age < PROMPTLY + 2 * stall


class Publisher(threading.Thread):
    """Publishes what `message` returns, every `period` seconds."""

    def __init__(self, context, period):
        super().__init__(daemon=True)
        self.socket = context.socket(zmq.PUB)
        self.endpoint = f"tcp://127.0.0.1:{self.socket.bind_to_random_port('tcp://127.0.0.1')}"
        self.period = period
        self.done = False

    def run(self):
        due = time.monotonic()
        for n in itertools.count():
            if self.done:
                return
            topic, message = self.message(n)
            self.socket.send_multipart([topic, json.dumps(message).encode()])
            due += self.period
            time.sleep(max(0, due - time.monotonic()))


class ScriptedDaemon(Publisher):
    """Heartbeats in which the operator shows `label`. Only messages between them tell of `suspected` labels."""

    label = None
    suspected = ()

    def message(self, n):
        if self.suspected and n % 2:
            stamp = {"seq": n, "sent": time.time()}
            news = {"type": "suspected", "stream": "cam0", "person": 1, "labels": self.suspected, "t": 0}
            return b"suspected/cam0/", news | stamp
        people = [{"person": 1, "age": 0.0, "active": self.label}]
        streams = [{"stream": "cam0", "age": 0.0, "people": people}]
        return b"heartbeat/", {
            "type": "heartbeat",
            "run": "a",
            "streams": streams,
            "seq": n,
            "sent": time.time(),
        }


class Camera(Publisher):
    """Plays the real clip of each label in `labels` side by side, again and again."""

    def __init__(self, context, clips):
        super().__init__(context, 1 / 25)
        self.clips = clips
        self.labels = []
        self.frozen = False
        self.people = []

    label = property(fset=lambda self, label: setattr(self, "labels", [label]))

    def message(self, n):
        if not self.frozen:
            self.people = []
            for place, label in enumerate(self.labels):
                clip = self.clips[label]
                # To and fro, so that the end of a clip is no jump.
                body = clip[abs((n + len(clip) - 1) % (2 * len(clip) - 2) - len(clip) + 1)]
                joints = [
                    joint and [joint[0] + 400 + 800 * place, joint[1] + 300] for joint in body["joints"]
                ]
                self.people.append({**body, "id": place + 1, "joints": joints})
        return b"cam0", {"t": n / 25, "layout": "coco-18", "people": self.people}


@pytest.fixture
def running(context):
    """Starts a mock or a publisher, and stops it before the context closes."""
    threads = []

    def start(thread):
        threads.append(thread)
        thread.start()
        return thread

    yield start
    for thread in threads:
        thread.done = True
        thread.join()
    assert not [fault for thread in threads for fault in getattr(thread, "faults", [])]


@pytest.fixture
def pilot_of(spawn, running, free_port, tmp_path):
    """Starts a mock drone and its pilot, which listens to `events`."""

    def start(kind, events, settings=ROOMY, *, drone=None, is_called=False, **state):
        if not drone:
            pilot_port = free_port(socket.SOCK_DGRAM) if kind == "px4" and not is_called else None
            drone = Tello() if kind == "tello" else Autopilot(kind, pilot_port)
            vars(drone).update(state)
            running(drone)
        port = f"local_port = {free_port(socket.SOCK_DGRAM)}" if kind == "tello" else ""
        config = tmp_path / f"pilot-{drone.port}.toml"
        config.write_text(f"{QUICK}\n{port}\n{settings}")
        return drone, spawn("pilot", "--config", config, "--input", events, "--drone", drone.address)

    return start


@pytest.fixture
def daemon(context, running):
    return running(ScriptedDaemon(context, 0.05))


def says(pilot, words):
    return words in pilot.log().rstrip().rpartition("\n")[2]


def all_say(pilots, words):
    until(lambda: all(says(pilot, words) for pilot in pilots), words)


def take_control(daemon, *pilots):
    """Signals as the pilots ask, and so begins again if a busy machine has spoilt the sequence."""

    def have_control():
        waiting = [pilot for pilot in pilots if not says(pilot, "person 1 has control")]
        if all(says(pilot, 'now hold "hover"') for pilot in waiting):
            daemon.label = "hover"
        elif not any(says(pilot, 'now hold "hover"') for pilot in waiting):
            daemon.label = "have_command"
        return not waiting

    until(have_control, "control is taken", 60)


def order_landing(daemon):
    daemon.label = "move_downward"
    time.sleep(1.2)
    daemon.label = "land"


@pytest.fixture
def real_flight(context, running, spawn, free_endpoint, data, table_frames, pilot_of):
    """A camera that plays a real person's recordings, the daemon with its built-in model, and a pilot for each drone."""
    with (data / "uav-gesture/labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["subject"] == "13"]
    clips = {}
    for row in rows:
        frames = table_frames(data / "uav-gesture" / row["recording"], "coco-18")
        bodies = [frame["people"][0] for frame in frames if frame["people"]]
        # The clips were filmed apart. Put the neck in one place, and give the trunk one length.
        trunks = [(body["joints"][1], body["joints"][8]) for body in bodies if all(body["joints"][1:9:7])]
        neck = [statistics.median(top[axis] for top, _ in trunks) for axis in (0, 1)]
        scale = 150 / statistics.median(math.dist(*trunk) for trunk in trunks)
        for body in bodies:
            body["joints"] = [
                j and [(j[0] - neck[0]) * scale, (j[1] - neck[1]) * scale] for j in body["joints"]
            ]
        clips[row["label"]] = bodies
    camera, events = running(Camera(context, clips)), free_endpoint()

    def start_daemon(*flags):
        return spawn("run", "--input", camera.endpoint, "--output", events, *flags)

    starts = context.socket(zmq.SUB)
    starts.subscribe(b"start/")
    starts.connect(events)

    def bystander_signals(label):
        while starts.poll(30_000):
            event = json.loads(starts.recv_multipart()[1])
            if (event["person"], event["label"]) == (2, label):
                return True
        return False

    return camera, start_daemon, bystander_signals, [pilot_of(kind, events) for kind in KINDS]


def test_real_recordings_with_a_bystander_a_frozen_camera_and_a_killed_daemon(real_flight):
    camera, start_daemon, bystander_signals, flights = real_flight
    drones, pilots = zip(*flights, strict=True)
    daemon = start_daemon()

    def all_fly(step):
        until(lambda: all(drone.step() == step for drone in drones), f"all fly at {step}")

    take_control(camera, *pilots)
    camera.labels = ["move_to_left", "move_upward"]
    all_fly(ITS_LEFT)
    assert bystander_signals("move_upward")
    time.sleep(0.5)
    assert {step for drone in drones for _, step in drone.orders} == {HOVER, ITS_LEFT}

    camera.labels = ["move_to_left", "land"]
    assert bystander_signals("land")
    time.sleep(1.5)
    assert not any(drone.land_requests for drone in drones)
    assert_stops(drones, lambda: setattr(camera, "frozen", True))

    all_say(pilots, "nobody has control")
    camera.frozen = False
    take_control(camera, *pilots)
    camera.labels = ["move_upward"]
    all_fly(UP)
    assert_stops(drones, daemon.kill)

    start_daemon()
    all_say(pilots, "to take it")
    time.sleep(2)
    assert [drone.step() for drone in drones] == [HOVER] * 3
    take_control(camera, *pilots)
    began = time.monotonic()

    def are_asked_to_land():
        # The clips are cut off anywhere, which may spoil the sequence, so it is given again and again.
        camera.label = "move_downward" if (time.monotonic() - began) % 11 < 4 else "land"
        return all(drone.land_requests for drone in drones)

    until(are_asked_to_land, "all are asked to land", 120)


def test_frames_that_arrive_ever_later_stop_the_drone_although_the_daemon_forgives_them(
    real_flight, tmp_path
):
    camera, start_daemon, _, flights = real_flight
    drones, pilots = zip(*flights, strict=True)
    # As the default does for a lag that grows by under 2%, which would take half a minute to show.
    (tmp_path / "lenient.toml").write_text("[limits]\ndrift = 0.5\n")
    start_daemon("--config", tmp_path / "lenient.toml")
    take_control(camera, *pilots)
    camera.label = "move_to_left"
    assert_stops(drones, lambda: setattr(camera, "period", 1 / 20), ageing=0.2)
    assert all("behind their own times" in pilot.log() for pilot in pilots)


def test_a_landing_is_asked_for_again_until_the_drone_shows_that_it_lands(daemon, pilot_of):
    flights = [pilot_of(kind, daemon.endpoint, requests_to_lose=1, answers_to_lose=1) for kind in KINDS]
    take_control(daemon, *(pilot for _, pilot in flights))
    order_landing(daemon)
    for _, pilot in flights:
        until(lambda pilot=pilot: "is landing" in pilot.log(), "it lands")
    time.sleep(1.7)
    assert [drone.land_requests for drone, _ in flights] == [[0, 1, 2]] * 3
    assert flights[0][0].heartbeats >= 4


def test_a_refused_landing_is_reported_and_none_is_forced_on_the_human_pilot(daemon, pilot_of):
    refusing, told = pilot_of("ardupilot", daemon.endpoint, land_result=mavlink.MAV_RESULT_DENIED)
    taken, pilot = pilot_of("px4", daemon.endpoint, requests_to_lose=99)
    taken.request_arrives = taken.take_over
    take_control(daemon, told, pilot)
    order_landing(daemon)
    until(lambda: "REFUSED to land" in told.log() and "no longer asking" in pilot.log(), "both have given up")
    time.sleep(1)
    assert (refusing.land_requests, taken.land_requests) == ([0], [0])


@pytest.mark.parametrize("kind", ["ardupilot", "px4"])
def test_a_change_of_mode_ends_the_control_for_good(daemon, pilot_of, kind):
    drone, pilot = pilot_of(kind, daemon.endpoint)
    take_control(daemon, pilot)
    daemon.label = "move_upward"
    assert_stops([drone], drone.take_over)
    orders, drone.wants_guided = len(drone.orders), True
    until(lambda: "to take it" in pilot.log().splitlines()[-1], "the mode is back")
    assert {step for _, step in drone.orders[orders - 1 :]} == {HOVER}


def test_a_drone_that_is_not_a_flying_copter_is_never_steered(daemon, pilot_of):
    cases = [
        ("ardupilot", {"airborne": False}, "on the ground"),
        ("px4", {"airborne": False}, "in the air"),
        ("ardupilot", {"armed": False}, "not armed"),
        ("ardupilot", {"wants_guided": False}, "not in GUIDED"),
        ("ardupilot", {"type": mavlink.MAV_TYPE_FIXED_WING}, "not a copter"),
    ]
    daemon.label = "have_command"
    flights = [(*pilot_of(kind, daemon.endpoint, **state), words) for kind, state, words in cases]
    until(lambda: all(words in pilot.log() for _, pilot, words in flights), "each names the cause")
    for daemon.label in ("have_command", "hover", "move_upward"):
        time.sleep(0.8)
    for drone, pilot, _ in flights:
        assert "person 1" not in pilot.log()
        assert {step for _, step in drone.orders} == ({HOVER} if drone.px4 else set())


def test_sigterm_in_mid_move_leaves_each_drone_hovering(daemon, pilot_of):
    flights = [pilot_of(kind, daemon.endpoint) for kind in KINDS]
    take_control(daemon, *(pilot for _, pilot in flights))
    daemon.label = "move_upward"
    assert_stops([drone for drone, _ in flights], lambda: [pilot.terminate() for _, pilot in flights])
    assert [(pilot.wait(10), drone.step()) for drone, pilot in flights] == [(0, HOVER)] * 3


def test_a_killed_pilot_leaves_each_drone_within_half_a_metre(daemon, pilot_of):
    drones, pilots = zip(*(pilot_of(kind, daemon.endpoint, flies=True) for kind in KINDS), strict=True)
    take_control(daemon, *pilots)
    daemon.label = "move_to_left"
    until(lambda: all(drone.position[1] < -0.6 for drone in drones), "each has gone more than one step")
    for drone, pilot in zip(drones, pilots, strict=True):
        pilot.kill()
        pilot.wait()
        time.sleep(0.1)
        assert math.dist(drone.position, drone.target or drone.position) <= 0.55
        assert drone.position == pytest.approx((0, drone.position[1], 2), abs=0.01)


def test_each_drone_stays_in_its_box_and_above_its_floor(daemon, pilot_of):
    tight = "box_level = 0.8\nfloor = 1.3"
    flights = [pilot_of(kind, daemon.endpoint, tight, flies=True) for kind in KINDS]
    # Without its reports, the account of where it was sent is all there is.
    flights.append(pilot_of("ardupilot", daemon.endpoint, tight, flies=True, is_mute=True))
    drones, pilots = zip(*flights, strict=True)
    take_control(daemon, *pilots)
    for daemon.label, words in (("move_to_left", "edge of its box"), ("move_downward", "its floor")):
        all_say(pilots, words)
    for drone in drones:
        assert -0.8 < drone.position[1] < -0.3
        assert 1.3 < drone.position[2] < 1.9


def test_a_sign_of_wave_off_between_heartbeats_stops_each_drone(daemon, pilot_of):
    drones, pilots = zip(*(pilot_of(kind, daemon.endpoint) for kind in KINDS), strict=True)
    take_control(daemon, *pilots)
    daemon.label = "move_upward"
    assert_stops(drones, lambda: setattr(daemon, "suspected", ["wave_off"]))
    all_say(pilots, 'some sign of "wave_off"')


def test_px4_answers_a_pilot_that_is_started_again_and_is_not_moved_blind(daemon, pilot_of):
    drone, first = pilot_of("px4", daemon.endpoint, is_called=True, is_mute=True)
    take_control(daemon, first)
    daemon.label = "move_upward"
    all_say([first], "does not report where it is")
    # Its landed state comes only every ten seconds.
    time.sleep(2.5)
    assert "control has ended" not in first.log()
    assert {step for _, step in drone.orders} == {HOVER}
    assert first.stop() == 0
    drone.mode = "manual"
    _, second = pilot_of("px4", daemon.endpoint, drone=drone)
    take_control(daemon, second)


def test_a_blocked_log_cannot_keep_a_tello_moving(daemon, running, binary, free_port, tmp_path):
    drone, config = running(Tello()), tmp_path / "pilot.toml"
    config.write_text(f"{QUICK}\nlocal_port = {free_port(socket.SOCK_DGRAM)}\n{ROOMY}")
    flags = ["--config", config, "--input", daemon.endpoint, "--drone", drone.address]
    unread, log = os.pipe()
    with subprocess.Popen([binary, "pilot", *flags], stderr=log) as pilot:
        try:
            for daemon.label, words in (("have_command", b"now hold"), ("hover", b"person 1 has control")):
                while words not in os.read(unread, 1 << 16):
                    pass
            # With the pipe full, the line that reports the move blocks its thread.
            filler = threading.Thread(target=os.write, args=(log, bytes(1 << 20)), daemon=True)
            filler.start()
            time.sleep(0.2)
            daemon.label = "move_upward"
            assert_stops([drone], lambda: None)
        finally:
            pilot.kill()
            os.close(log)
            with open(unread, "rb") as pipe:
                pipe.read()


def test_without_a_drone_the_commands_are_printed(daemon, spawn):
    flags = ["--stream", "cam0", "--faces", "away", "--input", daemon.endpoint]
    pilot = spawn("pilot", *flags, stdout=subprocess.PIPE)
    take_control(daemon, pilot)
    daemon.label = "move_to_left"
    until(lambda: "move_to_left" in pilot.log(), "it moves")
    assert pilot.stop() == 0
    lines = [json.loads(line) for line in pilot.stdout]
    assert lines[1] == {"command": "move", "forward": 0, "right": 0.5, "up": 0}
    assert lines[0]["command"] == lines[-1]["command"] == "hover"
