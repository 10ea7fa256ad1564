"""The known faults of the zeromq crate, each shown not to reach a user of the real binary.

The peer is libzmq, or a bare socket where libzmq would not misbehave. `record` shows what a subscriber
receives, `replay` what a publisher sends, and `run` has both.
"""

import json
import os
import select
import socket
import struct
import threading
import time
from pathlib import Path

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

# A second is the promise. The rest is for a busy machine.
SOON = 2.5


def frame(n, stream="cam0"):
    joints = [[100.0 + 7 * joint + n % 5, 50.0 + 11 * joint] for joint in range(18)]
    return json.dumps(
        {"t": n / 25, "stream": stream, "layout": "coco-18", "people": [{"joints": joints}]}
    ).encode()


def hello(kind):
    greeting = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
    ready = b"\x05READY\x0bSocket-Type" + struct.pack(">I", len(kind)) + kind
    return greeting + bytes([4, len(ready)]) + ready


def dial(endpoint):
    return socket.create_connection(("127.0.0.1", int(endpoint.rsplit(":", 1)[1])), timeout=20)


def assert_hung_up(peer):
    with peer:
        try:
            while peer.recv(1 << 16):
                pass
        except ConnectionResetError:
            pass


def subscriber(context, endpoint, **options):
    sub = context.socket(zmq.SUB)
    for name, value in {"rcvtimeo": 30_000, "subscribe": b"", **options}.items():
        setattr(sub, name, value)
    sub.connect(endpoint)
    return sub


def publisher(context, endpoint, **options):
    """A publisher that has been subscribed to."""
    pub = context.socket(zmq.XPUB)
    for name, value in {"rcvtimeo": 30_000, "linger": 0, "sndhwm": 0, **options}.items():
        setattr(pub, name, value)
    pub.bind(endpoint)
    assert pub.recv() == b"\x01"
    return pub


def heard(sub, pub, stream):
    """Publishes until a heartbeat of the daemon names the stream, and returns how long that took."""
    began = time.monotonic()
    for n in range(3000):
        pub.send(frame(n, stream))
        while sub.poll(10):
            if any(
                status["stream"] == stream
                for status in json.loads(sub.recv_multipart()[1]).get("streams", [])
            ):
                return time.monotonic() - began
    raise AssertionError(f"the daemon never heard of {stream}")


@pytest.fixture
def run(spawn):
    return lambda source, sink, **options: spawn("run", "--input", source, "--output", sink, **options)


@pytest.fixture
def record(spawn, tmp_path):
    """Starts a recorder of so many frames, and returns a function that waits for their numbers."""

    def start(endpoint, count):
        path = tmp_path / "recorded.jsonl"
        process = spawn("record", "--input", endpoint, "--frames", count, "-o", path)

        def numbers():
            assert process.wait(30) == 0
            return [round(json.loads(line)["t"] * 25) for line in path.read_text().splitlines()]

        return process, numbers

    return start


@pytest.fixture
def recording(tmp_path):
    def write(count):
        path = tmp_path / "played.jsonl"
        path.write_bytes(b"\n".join(map(frame, range(count))))
        return path

    return write


def test_a_huge_announced_length_or_a_malformed_frame_harms_neither_port(context, run, free_endpoint):
    source, sink = free_endpoint(), free_endpoint()
    daemon = run("@" + source, sink)
    sub = subscriber(context, sink)
    sub.recv_multipart()
    for endpoint, kind in [(source, b"PUB"), (sink, b"SUB")]:
        bad = [
            b"\x02" + struct.pack(">Q", 1 << 50),
            b"\x06" + struct.pack(">Q", 1 << 40),
            b"\xf0\x00",
            b"\x04\x00",
        ]
        for sent in [hello(kind) + frames for frames in bad] + [hello(b"PUSH"), b"GET / HTTP/1.1\r\n\r\n"]:
            peer = dial(endpoint)
            peer.sendall(sent)
            assert_hung_up(peer)
    pub = context.socket(zmq.PUB)
    pub.connect(source)
    heard(sub, pub, "after")
    assert daemon.log().count("hung up on a peer") == 8, "four lines for each port, and no flood"
    assert daemon.stop() == 0


def test_a_200_mib_message_is_skipped_and_its_neighbours_arrive(context, record, free_endpoint):
    endpoint = free_endpoint()
    process, numbers = record(endpoint, 2)
    pub = publisher(context, endpoint)
    pub.send(frame(0))
    pub.send_multipart([b"cam0", bytes(200 << 20)], copy=False, track=True).wait(30)
    peak = next(
        line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if "VmHWM" in line
    )
    pub.send(frame(1))
    assert numbers() == [0, 1]
    assert int(peak.split()[1]) < 60_000, peak
    assert "skipped 1 bad" in process.log()


def test_a_stalled_subscriber_costs_bounded_memory_and_blocks_nobody(context, run, free_endpoint):
    """Also the crate's XPUB fault: the other subscriber gets every message meanwhile."""
    source, sink = free_endpoint(), free_endpoint()
    daemon = run(source, sink)
    pub, sub = publisher(context, source), subscriber(context, sink)
    stalled = subscriber(context, sink, rcvhwm=1, rcvbuf=4096)
    seq, memory = json.loads(sub.recv_multipart()[1])["seq"], []
    # Many people with long ids make each heartbeat large.
    body = json.loads(frame(0))["people"][0]
    crowd = [{"id": f"{n:0>250}", "joints": [[x + 900 * n, y] for x, y in body["joints"]]} for n in range(16)]
    began = time.monotonic()
    while "does not keep up" not in daemon.log():
        assert time.monotonic() < began + 90, "the stalled subscriber is never hung up on"
        for stream in range(100):
            pub.send_json({"stream": f"{stream:0>250}", "layout": "coco-18", "people": crowd})
        time.sleep(0.1)
        while sub.poll(0):
            seq += 1
            assert json.loads(sub.recv_multipart()[1])["seq"] == seq
        memory.append(daemon.memory())
    assert max(memory) < 500
    stalled.close(0)
    assert json.loads(sub.recv_multipart()[1])["seq"] == seq + 1


def test_a_publisher_that_sends_heartbeats_loses_nothing(context, record, free_endpoint):
    endpoint = free_endpoint()
    process, numbers = record(endpoint, 20)
    pub = publisher(context, endpoint, heartbeat_ivl=50, heartbeat_timeout=1000)
    for n in range(20):
        time.sleep(1.5 if n == 10 else 0.02)
        pub.send_multipart([b"cam0", frame(n)])
    assert numbers() == list(range(20))
    assert "has gone" not in process.log()


def test_a_subscriber_that_sends_heartbeats_loses_nothing(context, spawn, recording, free_endpoint):
    endpoint = free_endpoint()
    replay = spawn("replay", recording(40), "--to", endpoint)
    sub = subscriber(context, endpoint, heartbeat_ivl=50, heartbeat_timeout=1000)
    assert [round(json.loads(sub.recv_multipart()[1])["t"] * 25) for _ in range(40)] == list(range(40))
    assert replay.wait(20) == 0


def test_a_quiet_libzmq_publisher_answers_our_heartbeats_and_keeps_one_connection(
    context, record, free_endpoint
):
    endpoint = free_endpoint()
    record(endpoint, 1)
    pub = publisher(context, endpoint)
    time.sleep(0.3)
    monitor = pub.get_monitor_socket(zmq.EVENT_ACCEPTED)
    time.sleep(2)
    spares = 0
    while monitor.poll(0):
        spares += bool(recv_monitor_message(monitor))
    assert spares <= 1, "without answers there would be four"


def test_the_daemon_starts_first_and_is_back_soon_after_each_outage(context, run, free_endpoint):
    source, sink = free_endpoint(), free_endpoint()
    run(source, sink)
    sub = subscriber(context, sink)
    sub.recv_multipart()
    # The crate's own pauses between tries would have grown past the limit in the first outage.
    for outage in [3.5, 0.1, 0.1]:
        time.sleep(outage)
        with zmq.Context() as own, own.socket(zmq.PUB) as pub:
            pub.linger = 0
            pub.bind(source)
            took = heard(sub, pub, f"after {time.monotonic()}")
        print(f"heard again after {took:.3f} s")
        assert took < SOON


class Cable(threading.Thread):
    """A TCP relay. Connections made before or while it is cut stay open, and never carry anything again."""

    def __init__(self, target):
        super().__init__(daemon=True)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.target, self.cut, self.done = target, False, False

    def run(self):
        ends, opened = {}, [self.listener]
        while not self.done:
            if self.cut:
                ends.clear()
            for ready in select.select([self.listener, *ends], [], [], 0.02)[0]:
                if ready is self.listener:
                    opened.append(ready.accept()[0])
                    if not self.cut:
                        opened.append(dial(self.target))
                        ends.update({opened[-1]: opened[-2], opened[-2]: opened[-1]})
                    continue
                try:
                    ends[ready].sendall(data := ready.recv(1 << 16))
                except OSError:
                    data = b""
                if not data:
                    del ends[ready]
        for end in opened:
            end.close()


def test_a_half_open_connection_is_replaced_soon_after_the_link_returns(context, run, free_endpoint):
    source, sink = free_endpoint(), free_endpoint()
    pub, cable = context.socket(zmq.PUB), Cable(source)
    pub.bind(source)
    cable.start()
    run(cable.endpoint, sink)
    sub = subscriber(context, sink)
    heard(sub, pub, "before")
    cable.cut = True
    time.sleep(3)
    cable.cut = False
    took = heard(sub, pub, "after")
    cable.done = True
    print(f"heard again after {took:.3f} s")
    assert took < SOON


def test_a_connecting_publisher_reconnects(context, spawn, recording, free_endpoint):
    endpoint = free_endpoint()
    spawn("replay", recording(25), "--loop", "--connect", "--to", endpoint)
    for _ in range(2):
        with zmq.Context() as own, own.socket(zmq.SUB) as sub:
            sub.subscribe(b"")
            sub.bind(endpoint)
            assert sub.poll(20_000)


@pytest.mark.parametrize("scheme", ["ipc", "tcp"])
def test_it_binds_again_after_kill_9_but_steals_no_live_address(
    context, run, free_endpoint, tmp_path_factory, scheme
):
    folder = tmp_path_factory.mktemp("t")
    source, sink = ("@" + free_endpoint(), free_endpoint())
    if scheme == "ipc":
        source, sink = f"@ipc://{folder}/in", f"ipc://{folder}/out"
    environment = {**os.environ, "TMPDIR": str(folder)}
    sub, pub = subscriber(context, sink), context.socket(zmq.PUB)
    pub.connect(source[1:])
    first = run(source, sink, env=environment)
    heard(sub, pub, "first")
    rival = run(free_endpoint(), sink)
    assert rival.wait(30) == 1 and "in use" in rival.log()
    first.kill()
    first.wait()
    assert {path.name for path in folder.iterdir()} <= {"in", "out"}, "no private socket is left behind"
    second = run(source, sink, env=environment)
    heard(sub, pub, "second")
    assert second.stop() == 0
    assert not list(folder.iterdir())


def test_no_private_socket_listens(context, record, free_endpoint):
    endpoint = free_endpoint()
    process, _ = record(endpoint, 1)
    pub = publisher(context, endpoint)
    owned = {os.readlink(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()[1:]]
    flags = [int(row[3], 16) for row in rows if f"socket:[{row[6]}]" in owned]
    assert len(flags) >= 2 and not any(flags), "both ends of the link are there, and nothing accepts"
    pub.close()


def test_a_message_is_sent_at_once_although_the_sender_then_blocks(context, spawn, tmp_path, free_endpoint):
    endpoint, path = free_endpoint(), tmp_path / "pause.jsonl"
    path.write_bytes(frame(0) + b"\n" + frame(9 * 25))
    spawn("replay", path, "--speed", "0.1", "--to", endpoint)
    assert json.loads(subscriber(context, endpoint).recv_multipart()[1])["t"] == 0


def test_one_misbehaving_publisher_does_not_disturb_another(context, record, free_endpoint):
    endpoint = free_endpoint()
    _, numbers = record("@" + endpoint, 10)
    pub = context.socket(zmq.XPUB)
    pub.rcvtimeo = 30_000
    pub.connect(endpoint)
    pub.recv()
    for n in range(10):
        with dial(endpoint) as peer:
            peer.sendall(hello(b"PUB") + (b"\x00\x40cut short" if n % 2 else b"\xff\xff"))
        pub.send(frame(n))
    assert numbers() == list(range(10))


def test_a_replay_at_full_speed_waits_for_a_slow_subscriber(context, spawn, recording, free_endpoint):
    endpoint, count = free_endpoint(), 30_000
    replay = spawn("replay", recording(count), "--speed", "max", "--to", endpoint)
    sub = subscriber(context, endpoint, rcvhwm=10, rcvbuf=65536)
    for n in range(count):
        assert round(json.loads(sub.recv_multipart()[1])["t"] * 25) == n
        if n == 0:
            time.sleep(1.5)
            assert replay.memory() < 60
    assert replay.wait(30) == 0


def test_a_faster_publisher_is_held_back_and_fills_no_memory(context, spawn, free_endpoint):
    endpoint = free_endpoint()
    process = spawn("record", "--input", endpoint, "-o", os.devnull)
    pub = publisher(context, endpoint, sndhwm=100)
    crowd = json.loads(frame(0))
    message = json.dumps({**crowd, "people": crowd["people"] * 50}).encode()
    began = time.monotonic()
    while time.monotonic() < began + 1.5:
        pub.send(message)
    assert "recording" in process.log()
    assert process.memory() < 60
