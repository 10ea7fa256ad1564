"""`teach` on replayed real recordings, beside a daemon that is never restarted."""

import csv
import json
import time

import pytest
import zmq


@pytest.fixture
def halves(data, table_frames):
    """Cuts one person's recording of a gesture in two: a lesson, and three later performances with their spans."""

    def cut(recording):
        with (data / "msrc12/labels.csv").open(newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["recording"] == recording]
        spans = [(float(row["start"]), float(row["end"])) for row in rows]
        frames = table_frames(data / "msrc12" / recording, "kinect-v1")
        border = (spans[-4][1] + spans[-3][0]) / 2
        return [f for f in frames if f["t"] <= border], [f for f in frames if f["t"] > border], spans[-3:]

    return cut


class Camera:
    """A publisher that replays frames to one subscriber, faster than life."""

    def __init__(self, context):
        self.socket = context.socket(zmq.XPUB)
        self.socket.setsockopt(zmq.RCVTIMEO, 30_000)
        self.endpoint = f"tcp://127.0.0.1:{self.socket.bind_to_random_port('tcp://127.0.0.1')}"

    def await_subscriber(self):
        assert self.socket.recv() == b"\x01"

    def replay(self, frames, speed):
        for frame in frames:
            self.socket.send_json(frame)
            time.sleep(1 / 30 / speed)


def check(starts, label, spans):
    """MSRC-12 marks only an instant within each performance, so a start belongs to the nearest span."""
    nearest = [min(spans, key=lambda span: abs(sum(span) / 2 - start["t"])) for start in starts]
    assert {start["label"] for start in starts} == {label}
    assert len(set(nearest)) == len(nearest) >= len(spans) - 1


def test_a_taught_gesture_is_recognised_without_a_restart(halves, spawn, free_endpoint, context, tmp_path):
    def teach(label, lesson):
        camera = Camera(context)
        teaching = spawn("teach", label, "--input", camera.endpoint, "--countdown", 2, cwd=tmp_path)
        camera.await_subscriber()
        camera.replay(lesson, speed=30)
        assert teaching.wait(timeout=60) == 0, teaching.log()
        assert teaching.log().count("saved") == 3

    duck_lesson, later_ducks, ducks = halves("P1_1_2A_p19.csv.gz")
    push_lesson, later_pushes, pushes = halves("P1_1_3A_p19.csv.gz")
    teach("duck", duck_lesson)

    camera, sink = Camera(context), free_endpoint()
    daemon = spawn(
        "run", "--model", "gestures.model", "--input", camera.endpoint, "--output", sink, cwd=tmp_path
    )
    events = context.socket(zmq.SUB)
    events.setsockopt(zmq.RCVTIMEO, 30_000)
    events.subscribe("")
    events.connect(sink)

    def events_until(done):
        deadline, heard = time.monotonic() + 30, []
        while not heard or not done(heard[-1]):
            assert time.monotonic() < deadline, daemon.log()
            heard.append(json.loads(events.recv_multipart()[1]))
        return heard

    def starts_during(frames):
        camera.replay(frames, speed=5)
        heard = events_until(lambda event: event["type"] == "lost" and event.get("person") is None)
        return [event for event in heard if event["type"] == "start"]

    camera.await_subscriber()
    events_until(lambda event: event["type"] == "heartbeat")
    assert starts_during(later_pushes) == []

    teach("push", push_lesson)
    events_until(lambda _: "2 labels" in daemon.log())
    check(starts_during(later_pushes), "push", pushes)
    check(starts_during(later_ducks), "duck", ducks)
    assert daemon.stop() == 0
