"""The programs in examples/, each run as a user runs it, and the systemd unit."""

import json
import math
import os
import re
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
