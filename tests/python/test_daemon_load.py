"""The daemon under a long, hostile mix of messages, and under overload."""

import itertools
import json
import random
import resource
import time
from collections import Counter
from urllib.request import ProxyHandler, build_opener

import msgpack
import zmq

MESSAGES = 1_000_000
RESTARTS = 40


def templates(frames):
    """Each frame as JSON, with `%` places for its time and its person's id."""
    people = [json.dumps([{"id": "ID", **person} for person in frame["people"]]) for frame in frames]
    people = [text.replace('"ID"', "%(id)d").replace(", ", ",") for text in people]
    return [f'{{"t":%(t).3f,"layout":"{frames[0]["layout"]}","people":{text}}}'.encode() for text in people]


def mixed(performances, seed=1):
    """Endless messages: streams that last for one performance, with one message in ten bad."""
    dice = random.Random(seed)
    whole = performances[0][0] % {b"t": 0, b"id": 0}
    bad = [
        b"",
        whole[:70],
        dice.randbytes(300),
        b"[" * 5000,
        b'{"t":1e999,"people":[]}',
        whole.replace(b"18", b"17", 1),
    ]
    bad += [
        b'{"people":[{"joints":[[1,2]]}]}',
        b"\x80\x04\x95pickle",
        b"\xdf\xff\xff\xff\xff",
        b'{"people":7}',
    ]
    lone = msgpack.packb(json.loads(whole))
    numbers = itertools.count()

    def streams():
        for number in numbers:
            for place, template in enumerate(dice.choice(performances)):
                yield b"cam%d " % number + template % {b"t": place / 25, b"id": 2 * number + (place > 90)}

    lanes = itertools.cycle([streams() for _ in range(20)])
    for count in itertools.count():
        if count % 10 == 0:
            yield b"bad%d " % count + dice.choice(bad)
        elif count % 1001 == 1:
            yield b"once%d " % count + lone
        else:
            yield next(next(lanes))


def metric(port, name):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
        return sum(int(line.split()[-1]) for line in page if line.startswith(f"gramline_{name}".encode()))


def test_a_million_mixed_messages(data, table_frames, spawn, free_endpoint, free_port, context, tmp_path):
    clips = [min((data / "uav-gesture").glob(f"*_{name}_*")) for name in ("hover", "land", "moveUpward")]
    messages = mixed([templates(table_frames(clip, "coco-18")[:110]) for clip in clips])
    source, sink, config = free_endpoint(), free_endpoint(), tmp_path / "gramline.toml"
    config.write_text(
        f"scores = true\n[limits]\nlost_after = 0.5\nstreams = 1024\npeople = 4096\n"
        f"[[output]]\nsink = '{sink}'\n"
        "[[output]]\nsink = 'events.jsonl'\ntypes = ['start', 'end']\n"
    )
    began = time.monotonic()
    port = free_port()
    daemon = spawn("run", "--config", config, "--input", source, "--http", port)
    stalled = context.socket(zmq.SUB)
    stalled.rcvhwm = 1
    stalled.subscribe(b"")
    stalled.connect(sink)

    memory = []
    for _ in range(RESTARTS):
        # Ending the context waits until every message has left.
        with zmq.Context() as own, own.socket(zmq.XPUB) as publisher:
            publisher.setsockopt(zmq.XPUB_NODROP, 1)
            publisher.sndtimeo = publisher.rcvtimeo = publisher.linger = 60_000
            publisher.bind(source)
            publisher.recv()
            for message in itertools.islice(messages, MESSAGES // RESTARTS):
                publisher.send(message)
        memory.append(daemon.memory())
    while metric(port, "streams "):
        assert time.monotonic() < began + 600, "the streams were not forgotten"
        time.sleep(0.2)
    assert metric(port, "input_messages_total") == MESSAGES
    assert 0.05 * MESSAGES < metric(port, "input_bad_total") <= 0.1 * MESSAGES
    assert metric(port, "output_faults_total") > 0
    assert daemon.stop() == 0
    seconds = time.monotonic() - began

    print(f"{seconds:.0f} s; megabytes:", *(f"{megabytes:.0f}" for megabytes in memory))
    assert max(memory) < 200
    assert memory[-1] < 1.2 * max(memory[: RESTARTS // 2]) + 10
    assert len(daemon.log().splitlines()) < 40 + seconds
    active, kinds = {}, Counter()
    for event in map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines()):
        who, what = (event["stream"], event["person"]), (event["label"], event["since"])
        if event["type"] == "start":
            assert who not in active
            active[who] = what
        else:
            assert active.pop(who) == what
        kinds[event.get("reason", "start")] += 1
    print(kinds)
    assert not active and kinds["start"] > 500 and kinds["lost"] > 0


def test_labels_are_current_within_a_second_of_a_tenfold_flood(
    held_out, table_frames, gramline, attach, tmp_path
):
    # The costliest method, so that Python can offer ten times what one thread holds.
    model, (_, rows) = tmp_path / "model", held_out("precog")
    takes = [",".join(row.values()) for row in rows[:30]]
    (tmp_path / "labels.csv").write_text("\n".join([",".join(rows[0]), *takes]))
    gramline("train", tmp_path, "-o", model, "--method", "airm", "--rows", 9)
    frames = templates(
        [frame for frame in table_frames(rows[0]["recording"], "kinect-v1") if frame["people"]]
    )
    flags = ("--model", model, "--threads", 1, "--scores")

    def frame(number):
        return frames[number % len(frames)] % {b"t": number / 30, b"id": 1}

    def seconds_for(count):
        (tmp_path / "frames.jsonl").write_bytes(b"\n".join(map(frame, range(count))))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        gramline("run", *flags, "--input", tmp_path / "frames.jsonl", "--output", "/dev/null")
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    capacity = 2000 / (seconds_for(2100) - seconds_for(100))
    daemon = attach(*flags)
    flooded, began = 0, time.monotonic()
    for calm in range(90):
        time.sleep(max(0, began + calm / 30 - time.monotonic()))
        daemon.publisher.send(b"calm " + frame(calm))
        while flooded < 10 * capacity * (calm + 1) / 30:
            daemon.publisher.send(b"flood%d " % (flooded % 4) + frame(flooded // 4))
            flooded += 1
    offered, ended, sent = flooded / (time.monotonic() - began), time.time(), {}
    for number in range(flooded // 4 + 1, flooded // 4 + 61):
        sent[round(number / 30, 3)] = time.time()
        daemon.publisher.send(b"flood0 " + frame(number))
        time.sleep(1 / 30)
    events, log = daemon.stop(), daemon.process.log()
    assert "dropping old frames" in log and len(log.splitlines()) < 16
    assert all("No fresh frames" in line for line in log.splitlines() if "calm" in line)

    scores = [event for event in events if event["type"] == "scores" and event["stream"].startswith("flood")]
    late = [event for event in scores if event["sent"] > ended + 1]
    assert late and all(event["t"] in sent for event in late), "frames of the flood were still being labelled"
    delays = [event["sent"] - sent[event["t"]] for event in late]
    print(
        f"holds {capacity:.0f} frames a second, was offered {offered:.0f}; worst delay after: {max(delays):.3f} s"
    )
    assert max(delays) < 0.25
    assert Counter(e["type"] for e in events)["start"] == Counter(e["type"] for e in events)["end"]
