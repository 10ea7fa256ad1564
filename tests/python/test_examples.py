"""The programs in examples/, each run as a user runs it, and the systemd unit."""

import json
import math
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import zmq
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PATIENT = "[limits]\nburst = 600\nlost_after = 600\n"
VIDEO_FRAMES, VIDEO_FPS = 54, 15


@pytest.fixture
def example(spawn):
    return lambda name, *args, **options: spawn(
        ROOT / "examples" / name, *args, program=sys.executable, **options
    )


@pytest.fixture
def daemon(attach):
    """A daemon whose input is left free for an example to publish on."""
    attached = attach(config=PATIENT)
    attached.publisher.close(linger=0)
    return attached


def listen(context, endpoint):
    socket = context.socket(zmq.SUB)
    socket.rcvtimeo, socket.reconnect_ivl = 60_000, 10
    socket.subscribe(b"")
    socket.connect(endpoint)
    return socket


def receive(socket):
    topic, payload = socket.recv_multipart()
    return topic.decode(), json.loads(payload)


def followed(daemon, stream):
    """The people of this stream, once the daemon follows any."""

    def people(event):
        return [p["person"] for s in event.get("streams", []) if s["stream"] == stream for p in s["people"]]

    return people(daemon.until(people))


def cartoon(lift):
    """A 1280 by 720 drawing of a person, whose wrists are 190 pixels from the shoulders."""
    skin, shirt, trousers, dark = (140, 170, 220), (60, 60, 190), (110, 70, 40), (30, 35, 50)
    picture = np.full((720, 1280, 3), (205, 200, 190), np.uint8)
    picture[600:] = (120, 130, 140)

    def line(a, b, colour, width):
        ends = [(640 + round(x), round(y)) for x, y in (a, b)]
        cv2.line(picture, *ends, colour, width, cv2.LINE_AA)

    def oval(x, y, axes, colour):
        cv2.ellipse(picture, (640 + round(x), round(y)), axes, 0, 0, 360, colour, -1, cv2.LINE_AA)

    for side in (-1, 1):
        line((side * 30, 390), (side * 40, 520), trousers, 54)
        line((side * 40, 520), (side * 45, 650), trousers, 42)
        oval(side * 53, 672, (30, 14), dark)
    line((0, 150), (0, 200), skin, 32)
    cv2.fillConvexPoly(picture, np.array([(572, 192), (708, 192), (694, 390), (586, 390)]), shirt)
    oval(0, 112, (42, 46), dark)
    oval(0, 126, (36, 44), skin)
    oval(0, 135, (6, 4), (110, 135, 190))
    oval(0, 151, (12, 4), (90, 90, 170))
    for side in (-1, 1):
        shoulder, arm = np.array([side * 62, 210]), np.array([side * math.sin(lift), math.cos(lift)])
        line(shoulder + arm * 90, shoulder + arm * 190, skin, 26)
        line(shoulder, shoulder + arm * 90, shirt, 36)
        oval(*(shoulder + arm * 205), (18, 18), skin)
        oval(side * 15, 118, (8, 4), (245, 245, 245))
        oval(side * 15, 118, (4, 4), dark)
        oval(side * 37, 126, (5, 10), skin)
        line((side * 8, 108), (side * 23, 108), dark, 3)
    return picture


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """The cartoon raises its arms to the horizontal, and holds them there."""
    path = tmp_path_factory.mktemp("video") / "arms.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), VIDEO_FPS, (1280, 720))
    for frame in range(VIDEO_FRAMES):
        writer.write(cartoon(min(0.4 + frame / 8, math.pi / 2)))
    writer.release()
    return path


def task_file(folder):
    """Packs the wheel's two networks as the file that --model takes."""
    import mediapipe
    from mediapipe.tasks.python.metadata.metadata_writers.metadata_writer import MetadataWriter

    modules = Path(mediapipe.__file__).parent / "modules"
    networks = [
        ("pose_detector.tflite", "pose_detection/pose_detection.tflite", 127.5, 127.5),
        ("pose_landmarks_detector.tflite", "pose_landmark/pose_landmark_full.tflite", 0, 255),
    ]
    with zipfile.ZipFile(folder / "pose.task", "w") as bundle:
        for name, source, mean, deviation in networks:
            writer = MetadataWriter.create(bytearray((modules / source).read_bytes()))
            writer.add_general_info(name).add_image_input([mean], [deviation])
            bundle.writestr(name, bytes(writer.populate()[0]))
    return folder / "pose.task"


def test_the_daemon_labels_the_person_whom_mediapipe_finds(example, daemon, video):
    publisher = example("publish_mediapipe.py", video, "--to", daemon.source, "--stream", "door")
    assert len(followed(daemon, "door")) == 1
    daemon.until(
        lambda event: any(s["t"] > (VIDEO_FRAMES - 1.5) / VIDEO_FPS for s in event.get("streams", []))
    )
    assert publisher.wait(60) == 0
    assert "hover" in [event["label"] for event in daemon.events if event["type"] == "start"]
    assert "warning" not in daemon.process.log()


@pytest.mark.parametrize("from_file", [False, True])
def test_mediapipe_frames_are_in_square_pixels(example, context, free_endpoint, video, tmp_path, from_file):
    endpoint = free_endpoint()
    flags = ["--model", task_file(tmp_path)] if from_file else []
    example("publish_mediapipe.py", video, "--to", endpoint, *flags)
    socket = listen(context, endpoint)
    frames = [receive(socket)[1] for _ in range(18)]
    assert [frame["t"] for frame in frames] == pytest.approx(np.arange(18) / VIDEO_FPS, abs=1e-3)
    left_wrist, right_wrist = frames[-1]["people"][0]["joints"][15:17]
    assert math.dist(left_wrist, (640 + 62 + 190, 210)) < 30
    assert math.dist(right_wrist, (640 - 62 - 190, 210)) < 30


def test_a_folder_of_videos_becomes_a_data_set(example, gramline, video, tmp_path):
    videos, saved = tmp_path / "videos", tmp_path / "saved"
    (videos / "hover").mkdir(parents=True)
    shutil.copy(video, videos / "hover/one.AVI")
    (videos / "hover/broken.mp4").write_text("no video")
    (videos / "notes.txt").write_text("no video either")
    first = example("publish_mediapipe.py", videos, "--save", saved)
    assert first.wait(120) == 1
    assert "1 of 2 videos could not be read" in first.log()
    recording = saved / "hover/one.AVI.jsonl"
    assert [path for path in saved.rglob("*") if path.is_file()] == [recording]
    assert len(recording.read_text().splitlines()) == VIDEO_FRAMES
    assert json.loads(gramline("classify", saved))["label"] == "hover"

    recording.write_text("edited")
    assert example("publish_mediapipe.py", videos / "hover/one.AVI", "--save", saved / "hover").wait(60) == 0
    assert recording.read_text() == "edited"


def drawn_hand():
    """A 640 by 480 drawing of an open hand, whose wrist is at 320, 390."""
    skin, shade = (140, 170, 220), (105, 130, 185)
    picture = np.full((480, 640, 3), (70, 60, 50), np.uint8)
    fingers = [
        [(275, 345), (215, 295), (185, 250)],
        [(280, 250), (262, 170), (252, 110)],
        [(313, 240), (310, 150), (308, 85)],
        [(345, 245), (355, 160), (362, 102)],
        [(372, 265), (398, 205), (415, 160)],
    ]
    for colour, extra in ((shade, 6), (skin, 0)):
        cv2.line(picture, (320, 390), (322, 480), colour, 84 + extra, cv2.LINE_AA)
        cv2.ellipse(
            picture, (322, 305), (66 + extra // 2, 85 + extra // 2), 0, 0, 360, colour, -1, cv2.LINE_AA
        )
        for finger in fingers:
            cv2.polylines(picture, [np.array(finger)], False, colour, 28 + extra, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (5, 5), 0)


def test_mediapipe_finds_a_hand(example, tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "hand.avi"), cv2.VideoWriter_fourcc(*"MJPG"), VIDEO_FPS, (640, 480)
    )
    for _ in range(5):
        writer.write(drawn_hand())
    writer.release()
    assert (
        example("publish_mediapipe.py", tmp_path / "hand.avi", "--hands", "--save", tmp_path).wait(120) == 0
    )
    frame = json.loads((tmp_path / "hand.avi.jsonl").read_text().splitlines()[-1])
    (hand,) = frame["people"]
    assert (frame["layout"], len(hand["joints"]), list(hand)) == ("mediapipe-hand", 21, ["joints"])
    assert math.dist(hand["joints"][12], (308, 85)) < 30


def test_the_daemon_labels_the_person_of_a_mock_yolo(example, daemon, video):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests/python/mock_sdk")}
    publisher = example("publish_yolo.py", video, "--to", daemon.source, env=environment)
    assert daemon.until(lambda event: event["type"] == "start")["label"] == "hover"
    assert publisher.wait(60) == 0


def test_a_browser_publishes_its_camera(spawn, free_port, tmp_path):
    assets = Path(sys.prefix) / "node_modules/@mediapipe/pose"
    assert assets.is_dir(), "run .ci/install-tools, which fetches MediaPipe's npm package"
    jpeg = cv2.imencode(".jpg", cv2.resize(cartoon(math.pi / 2), (640, 360)))[1].tobytes()
    shaken = cv2.imencode(".jpg", cv2.resize(cartoon(math.pi / 2 - 0.02), (640, 360)))[1].tobytes()
    (tmp_path / "camera.mjpeg").write_bytes(b"".join(random.Random(0).choices([jpeg, shaken], k=60)))
    frames, events, site = (f"127.0.0.1:{free_port()}" for _ in range(3))
    (tmp_path / "patient.toml").write_text(PATIENT)
    daemon = spawn(
        "run",
        "--config",
        tmp_path / "patient.toml",
        "--input",
        f"@ws://{frames}",
        "--output",
        f"ws://{events}",
    )
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={tmp_path / 'camera.mjpeg'}",
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        *(
            f"--disable-{feature}"
            for feature in ("quic", "background-networking", "component-update", "sync")
        ),
    ]
    serve = ["-m", "http.server", site.split(":")[1], "--bind", "127.0.0.1", "--directory", ROOT / "examples"]
    spawn(*serve, program=sys.executable)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.route(
            "https://cdn.jsdelivr.net/**",
            lambda route: route.fulfill(path=assets / route.request.url.rsplit("/", 1)[1]),
        )
        page.goto(f"http://{site}/publish_browser.html")
        page.get_by_label("Frames to").fill(f"ws://{frames}")
        page.get_by_label("Events from").fill(f"ws://{events}")
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#status")).to_contain_text("Publishing one person", timeout=120_000)
        expect(page.locator("#label")).to_have_text("hover", timeout=60_000)
    assert daemon.stop() == 0


def openpose_json(shift):
    """One BODY_25 person, as OpenPose 1.3 writes them."""
    points = [[300 + shift + 9 * (joint % 5), 100 + 14 * joint, 0.9] for joint in range(25)]
    person = {"person_id": [-1], "pose_keypoints_2d": sum(points, []), "pose_keypoints_3d": []}
    return json.dumps({"version": 1.3, "people": [person]})


def test_openpose_files_are_published_whole_once_and_only_if_new(example, context, free_endpoint, tmp_path):
    def file(number):
        return tmp_path / "poses" / f"{number:012}_keypoints.json"

    file(0).parent.mkdir()
    file(5000).write_text(openpose_json(0))
    os.utime(file(5000), (0, 0))
    endpoint = free_endpoint()
    example("publish_openpose.py", file(0).parent, "--to", endpoint, "--fps", 10)
    socket = listen(context, endpoint)
    for number in range(600):
        file(number).write_text(openpose_json(0))
        if socket.poll(100):
            break

    file(5000).chmod(0o600)
    with file(1000).open("w") as slow:
        slow.write(openpose_json(1)[:200])
        slow.flush()
        time.sleep(0.3)
        slow.write(openpose_json(1)[200:])
    file(1001).with_suffix(".png").write_text("no frame")
    file(1001).write_text(openpose_json(2)[:200])
    # A restarted OpenPose writes over its old files.
    file(5000).write_text(openpose_json(3))
    file(1002).with_suffix(".tmp").write_text(openpose_json(4))
    file(1002).with_suffix(".tmp").rename(file(1002))
    frames = []
    while len(frames) < 3:
        _, frame = receive(socket)
        frames += [frame] if frame["t"] >= 100 else []
    sent = [(100.0, 1), (500.0, 3), (100.2, 4)]
    assert frames == [{**json.loads(openpose_json(shift)), "t": t} for t, shift in sent]


def test_the_daemon_follows_real_openpose_files(example, daemon, data, tmp_path):
    real = sorted((data / "raw/openpose-1.3-body25-3people").glob("*.json"))
    folder = tmp_path / "not yet there"
    publisher = example("publish_openpose.py", folder, "--to", daemon.source)
    for number in range(1200):
        if folder.exists():
            (folder / f"walk_{number:012}_keypoints.json").write_bytes(real[number % len(real)].read_bytes())
        event = daemon.receive(0.04) or {}
        if any(len(stream["people"]) == 3 for stream in event.get("streams", [])):
            break
    (stream,) = event["streams"]
    assert (stream["stream"], len(stream["people"])) == ("cam0", 3)
    assert stream["t"] == pytest.approx(time.time(), abs=60)
    publisher.send_signal(signal.SIGINT)
    assert publisher.wait(20) == 0


def test_the_daemon_follows_the_bodies_of_a_mock_azure_kinect(example, daemon, context):
    mocks = {**os.environ, "PYTHONPATH": str(Path(__file__).parent / "mock_sdk")}
    example("publish_azure_kinect.py", "--to", daemon.source, env=mocks)
    assert sorted(followed(daemon, "cam0")) == [11, 12]
    socket = listen(context, daemon.source)
    (_, first), (_, second) = receive(socket), receive(socket)
    assert second["t"] - first["t"] == pytest.approx(1 / 30, abs=1e-4)
    assert first["people"][0]["confidence"][-3:] == [1.0, 0.5, 0.0]
    assert "warning" not in daemon.process.log()


def test_the_subscriber_prints_the_demo_s_events_and_notices_its_end(example, spawn, free_endpoint):
    endpoint = free_endpoint()
    subscriber = example("subscribe.py", endpoint, "--stream", "demo", stdout=subprocess.PIPE, text=True)
    demo = spawn("demo", "--speed", 4, "--seconds", 240, "--output", endpoint, stdout=subprocess.DEVNULL)
    # The subscriber never ends by itself, and a line that does not come must not hang the test.
    watchdog = threading.Timer(70, subscriber.kill)
    watchdog.start()
    try:
        for pattern in (
            "daemon is up",
            r"^'demo' person \d+ starts '\w+'",
            r"ends '\w+' after .* \(finished\)",
        ):
            assert any(re.search(pattern, line) for line in subscriber.stdout), pattern
        demo.kill()
        assert any("the daemon is silent" in line for line in subscriber.stdout)
    finally:
        watchdog.cancel()


def test_systemd_accepts_the_unit(binary, tmp_path):
    unit = tmp_path / "gramline.service"
    unit.write_text((ROOT / "config" / unit.name).read_text().replace("/usr/local/bin/gramline", str(binary)))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=True)
    assert unit.name not in verified.stderr
    exposure = ["systemd-analyze", "security", "--offline=true", "--threshold=15", unit]
    subprocess.run(exposure, capture_output=True, check=True)
