"""A build for another system, beside Linux's. `.ci/cross` runs these, with its command in GRAMLINE_EMULATED."""

import csv
import json
import os
import subprocess

import pytest
from conftest import Attached

PATIENT = "[limits]\nburst = 600\nlost_after = 600\n"


@pytest.fixture(scope="module")
def emulated():
    return os.environ["GRAMLINE_EMULATED"].split()


def test_the_demo_gives_labels(emulated, tmp_path):
    demo = [*emulated, "demo", "--seconds", "12", "--output", "events.jsonl"]
    subprocess.run(demo, cwd=tmp_path, stdin=subprocess.DEVNULL, timeout=120, check=True)
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]
    assert len({event["label"] for event in events if event["type"] == "start"}) >= 2


def test_pyzmq_peers_get_the_events_that_linux_gives(
    emulated, binary, spawn, context, free_endpoint, table_frames, data, tmp_path
):
    with (data / "uav-gesture/labels.csv").open(newline="") as file:
        recordings = {row["label"]: row["recording"] for row in csv.DictReader(file)}
    streams = {
        label: table_frames(data / "uav-gesture" / name, "coco-18") for label, name in recordings.items()
    }
    (tmp_path / "patient.toml").write_text(PATIENT)

    def events_of(program, *words):
        def start(*args):
            return spawn(*words, *args, program=program, cwd=tmp_path)

        daemon = Attached(start, context, free_endpoint(), free_endpoint(), ["--config", "patient.toml"])
        for stream, frames in streams.items():
            # Two seconds with nobody in view end whatever is active.
            times = [round(frames[-1]["t"] + tick / 25, 2) for tick in range(1, 51)]
            for frame in frames + [{"t": t, "layout": "coco-18", "people": []} for t in times]:
                daemon.publisher.send_multipart([stream.encode(), json.dumps(frame).encode()])
            daemon.reached(stream, times[-1])
        events = [event for event in daemon.events if event["type"] in ("start", "end", "lost")]
        return [{key: event[key] for key in event.keys() - {"seq", "sent"}} for event in events]

    expected = events_of(binary)
    assert len({event["label"] for event in expected if event["type"] == "end"}) >= 10
    # Another processor or C library rounds the last digits of a confidence differently.
    for event in expected:
        event.update(
            {key: pytest.approx(event[key], abs=1e-3) for key in event.keys() & {"confidence", "period"}}
        )
    assert events_of(*emulated) == expected
