"""The daemon between a pyzmq publisher and a pyzmq subscriber, on real recordings."""

import itertools
import json
import pickle
import resource
import statistics
import struct
import time

import msgpack
import pytest

# Nothing is shed and no stream is lost, however busy the machine.
PATIENT = "[limits]\nburst = 600\nlost_after = 600\n"
KINECT_V2 = [
    *("SpineBase", "SpineMid", "Neck", "Head"),
    *(part + side for side in ("Left", "Right") for part in ("Shoulder", "Elbow", "Wrist", "Hand")),
    *(part + side for side in ("Left", "Right") for part in ("Hip", "Knee", "Ankle", "Foot")),
    *("SpineShoulder", "HandTipLeft", "ThumbLeft", "HandTipRight", "ThumbRight"),
]


def performances(events, stream):
    chosen = [e for e in events if e["type"] in ("start", "end") and e["stream"] == stream]
    return [(e["type"], e["label"], e["t"], e["since"]) for e in chosen]


def labels(events, stream):
    return [label for kind, label, _, _ in performances(events, stream) if kind == "start"]


@pytest.mark.parametrize(("name", "layout"), [("precog", "kinect-v1"), ("uav-gesture", "coco-18")])
def test_a_stranger_is_labelled_mostly_right_and_as_from_the_file(
    name, layout, held_out, table_frames, attach, gramline
):
    model, rows = held_out(name)
    recordings = sorted({row["recording"] for row in rows})
    daemon = attach("--model", model, config=PATIENT)
    for recording in recordings:
        frames = table_frames(recording, layout)
        for frame in frames:
            daemon.publisher.send_multipart([recording.encode(), json.dumps(frame).encode()])
        daemon.reached(recording, frames[-1]["t"])
    live = daemon.stop()
    assert [event["seq"] for event in live] == list(range(live[0]["seq"], live[-1]["seq"] + 1))

    inputs = [word for recording in recordings for word in ("--input", recording)]
    played = [
        json.loads(line) for line in gramline("run", "--model", model, "--output", "-", *inputs).splitlines()
    ]
    for recording in recordings:
        assert performances(live, recording) == performances(played, recording)

    def hits(start, row):
        within = float(row["start"] or "-inf") <= start["t"] <= float(row["end"] or "inf") + 0.5
        return within and (start["stream"], start["label"]) == (row["recording"], row["label"])

    starts = [event for event in live if event["type"] == "start"]
    found = sum(any(hits(start, row) for start in starts) for row in rows)
    assert found > 0.6 * len(rows) and found > 0.6 * len(starts), (found, len(rows), len(starts))


@pytest.fixture
def hover(data, table_frames):
    """Four seconds of a real person who signals `hover`."""
    return table_frames(min((data / "uav-gesture").glob("*_hover_*")), "coco-18")[:100]


def test_every_framing_and_encoding_gives_the_same_events(hover, attach):
    daemon = attach(config=PATIENT)
    encodings = {"json": lambda frame: json.dumps(frame).encode(), "msgpack": msgpack.packb}
    streams = []
    for name, encode in encodings.items():
        for frame in hover:
            daemon.publisher.send(encode({**frame, "stream": f"{name}-bare"}))
            daemon.publisher.send(f"{name}-spaced ".encode() + encode(frame))
            daemon.publisher.send_multipart([f"{name}-parts".encode(), encode(frame)])
        streams += [f"{name}-{framing}" for framing in ("bare", "spaced", "parts")]
    for frame in hover:
        daemon.publisher.send_json(frame)
    streams.append(daemon.source)
    for stream in streams:
        daemon.reached(stream, hover[-1]["t"])
    events = daemon.stop()
    assert labels(events, daemon.source) == ["hover"]
    assert all(performances(events, stream) == performances(events, daemon.source) for stream in streams)


def test_publishers_that_send_no_times_are_labelled_as_their_frames_arrive(hover, attach):
    def flat(joints):
        return [number for joint in joints for number in ((*joint, 0.9) if joint else (0, 0, 0))]

    def pelvis(joints):
        return [(right + left) / 2 for right, left in zip(joints[8], joints[11], strict=True)]

    def kinect(joints):
        coco = {"Head": 0, "Neck": 1, "SpineShoulder": 1}
        for side, arm, leg in (("Right", 2, 8), ("Left", 5, 11)):
            parts = {"Shoulder": arm, "Elbow": arm + 1, "Wrist": arm + 2, "Hand": arm + 2}
            parts |= {"Hip": leg, "Knee": leg + 1, "Ankle": leg + 2, "Foot": leg + 2}
            coco |= {part + side: index for part, index in parts.items()}
        seen = {name: joints[coco[name]] for name in KINECT_V2 if name in coco and joints[coco[name]]}
        seen["SpineBase"] = pelvis(joints)
        return {name: {"Position": {"X": -x / 400, "Y": -y / 400, "Z": 3}} for name, (x, y) in seen.items()}

    def shapes(joints):
        body_25 = [*joints[:8], pelvis(joints), *joints[8:], *[None] * 6]
        coco_17 = [joints[index] for index in (0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10)]
        landmarks = zip((0, 2, 5, 7, 8, *range(11, 17), *range(23, 29)), coco_17, strict=True)
        return {
            "openpose-0.1": {"version": 0.1, "people": [{"body_parts": flat(joints)}]},
            "openpose-1.0": {"version": 1.0, "people": [{"pose_keypoints": flat(joints)}]},
            "openpose-1.3": {"people": [{"person_id": [-1], "pose_keypoints_2d": flat(body_25)}]},
            "pose-zmq": {"version": 0.1, "bodies": [{"joints": flat(coco_17)}]},
            "mediapipe": {str(n): [at[0] / 2000, at[1] / 2000, 0, 0.9] for n, at in landmarks if at},
            "skeleton": {"72057594037928001": kinect(joints)},
        }

    daemon, raw = attach(config=PATIENT), attach("--layout", "coco-18", "--raw", "xyc", config=PATIENT)
    began = time.monotonic() - hover[0]["t"]
    for frame in hover:
        joints = frame["people"][0]["joints"]
        time.sleep(max(0, began + frame["t"] - time.monotonic()))
        for topic, message in shapes(joints).items():
            daemon.publisher.send_string(f"{topic} {json.dumps(message)}")
        raw.publisher.send_multipart([b"raw", struct.pack("<54f", *flat(joints))])
        daemon.publisher.send_string('face {"72057594037928001": {"Happy": "Yes"}}')
    events = daemon.stop() + raw.stop()
    streams = [*shapes(joints), "raw"]
    assert {stream: labels(events, stream) for stream in streams} == {stream: ["hover"] for stream in streams}
    assert "warning" not in daemon.process.log()


def test_bad_messages_are_named_once_and_change_nothing(hover, attach):
    daemon = attach(config=PATIENT)
    for frame in hover:
        for bad in (b"", b"\xff\xfe", b'{"people": [', pickle.dumps(frame), b'{"layout": "x", "people": []}'):
            daemon.publisher.send_multipart([b"noisy", bad])
        for topic in (b"noisy", b"clean"):
            daemon.publisher.send_multipart([topic, json.dumps(frame).encode()])
    daemon.reached("noisy", hover[-1]["t"])
    daemon.reached("clean", hover[-1]["t"])
    events = daemon.stop()
    assert performances(events, "noisy") == performances(events, "clean") != []
    log = daemon.process.log()
    assert "pickle" in log and len(log.splitlines()) < 10


def test_a_thread_that_fails_ends_the_labels_the_heartbeats_and_the_process(hover, attach, tmp_path):
    # With Python's own choice of signals, a file at its limit is an error and no SIGXFSZ.
    daemon = attach("--output", tmp_path / "events.jsonl", config=PATIENT, restore_signals=False)
    for frame in hover:
        daemon.publisher.send_multipart([b"cam0", json.dumps(frame).encode()])
    daemon.reached("cam0", hover[-1]["t"])
    while (tmp_path / "events.jsonl").stat().st_size < 2000:
        daemon.until(lambda event: event["type"] == "heartbeat")
    # The events are past this size, and the log is not.
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
    assert daemon.process.wait(20) == 1
    assert "events.jsonl" in daemon.process.log().splitlines()[-1]
    while daemon.receive(0.5):
        pass
    assert [(e["label"], e["reason"]) for e in daemon.events if e["type"] == "end"] == [("hover", "stopped")]


def test_an_idle_daemon_sends_heartbeats_four_times_a_second_or_more(attach):
    daemon = attach()
    sent = [daemon.until(lambda event: event["type"] == "heartbeat")["sent"] for _ in range(9)]
    assert statistics.median(later - earlier for earlier, later in itertools.pairwise(sent)) < 0.25
