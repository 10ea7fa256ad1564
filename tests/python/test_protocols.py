"""WebSocket, OSC and MQTT, each against a real peer on loopback."""

import contextlib
import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from urllib.parse import quote

import paho.mqtt.client as mqtt
import pytest
from playwright.sync_api import sync_playwright
from pythonosc.osc_message import OscMessage
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

PATIENT = "[limits]\nburst = 600\nlost_after = 600\n"
# Every character that means something in an OSC address or an MQTT topic.
STREAM = "hall/cam #1+*?[a]{b},$%é"
ESCAPED = quote(STREAM, safe="")


@pytest.fixture(scope="module")
def frames(table_frames, data):
    real = table_frames(data / "uav-gesture/S11_waveOff_HD.csv.gz", "coco-18")
    return [{**frame, "stream": STREAM} for frame in real[:150]]


def eventually(check):
    deadline = time.monotonic() + 60
    while not (found := check()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def perform(daemon, frames):
    """Sends the frames over ZeroMQ, stops the daemon, and returns what ZeroMQ gave but heartbeats."""
    for frame in frames:
        daemon.publisher.send_json(frame)
    daemon.reached(STREAM, frames[-1]["t"])
    events = without_heartbeats(daemon.stop())
    assert any(event["type"] == "start" for event in events)
    return events


def without_heartbeats(events):
    return [event for event in events if event["type"] != "heartbeat"]


def metric(port, name):
    text = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    return [float(line.split()[-1]) for line in text.splitlines() if line.startswith(f"gramline_{name}")]


@pytest.fixture
def websockets(spawn, free_port, tmp_path):
    """Starts a daemon between two WebSockets, and returns it and their URLs."""

    def start(*flags):
        (tmp_path / "ws.toml").write_text(PATIENT)
        ports = free_port(), free_port()
        source, sink = (f"ws://127.0.0.1:{port}" for port in ports)
        daemon = spawn(
            "run", "--config", tmp_path / "ws.toml", "--input", f"@{source}", "--output", sink, *flags
        )
        eventually(lambda: all(map(listens, ports)))
        return daemon, source, sink

    return start


def test_websockets_give_the_events_that_a_file_gives(websockets, frames, gramline):
    daemon, source, sink = websockets()
    with connect(sink, proxy=None) as reader, connect(source, proxy=None) as writer:
        reader.recv(60)
        assert writer.ping().wait(60) and reader.ping().wait(60)
        writer.send("no frame")
        for number, frame in enumerate(frames):
            writer.send(json.dumps(frame) if number % 2 else json.dumps(frame).encode())
        events = []
        while not any(s["t"] == frames[-1]["t"] for e in events[-1:] for s in e.get("streams", [])):
            events.append(json.loads(reader.recv(60)))
        daemon.terminate()
        events += map(json.loads, reader)
    assert daemon.wait(60) == 0

    lines = gramline("run", "--input", "-", "--output", "-", input="\n".join(map(json.dumps, frames)))
    live, filed = (
        [(e["type"], e["stream"], e["label"], e["t"]) for e in told if e["type"] in ("start", "end")]
        for told in (events, map(json.loads, lines.splitlines()))
    )
    assert live == filed != []


def test_only_allowed_origins_get_in(websockets):
    daemon, *urls = websockets("--allow-origin", "https://Example.org:443/")
    for url in urls:
        for origin in [None, "https://example.org", "http://localhost:8000", "http://[::1]:1"]:
            with connect(url, origin=origin, proxy=None) as client:
                assert client.ping().wait(60)
        for origin in ["null", "http://example.org", "https://example.org:8", "http://localhost.example.org"]:
            with pytest.raises(InvalidStatus, match="403"), connect(url, origin=origin, proxy=None):
                pass
    assert '"http://example.org", which is not among the allowed origins' in daemon.log()


def test_a_browser_is_let_in_from_localhost_and_not_from_a_file(
    websockets, frames, spawn, free_port, tmp_path
):
    _, source, sink = websockets()
    (tmp_path / "index.html").write_text("<title>Test</title>")
    port = free_port()
    spawn("-m", "http.server", "-b", "127.0.0.1", "-d", tmp_path, port, program="python3")
    eventually(lambda: listens(port))
    script = """([source, sink, frames]) => new Promise((resolve) => {
        const events = new WebSocket(sink);
        events.onerror = () => resolve("refused");
        events.onmessage = ({ data }) => JSON.parse(data).type === "start" && resolve(JSON.parse(data).stream);
        events.onopen = () => {
            const camera = new WebSocket(source);
            camera.onopen = () => frames.forEach((frame) => camera.send(JSON.stringify(frame)));
        };
        setTimeout(() => resolve("no start"), 60000);
    })"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for url, answer in [
            ((tmp_path / "index.html").as_uri(), "refused"),
            (f"http://127.0.0.1:{port}/", STREAM),
        ]:
            page.goto(url)
            assert page.evaluate(script, [source, sink, frames]) == answer


def test_an_oversized_message_is_counted_and_costs_only_its_client(websockets, free_port):
    http = free_port()
    _, source, _ = websockets("--http", http)
    with connect(source, proxy=None) as modest, connect(source, proxy=None) as greedy:
        with pytest.raises(ConnectionClosed):
            greedy.send("x" * (2**20 + 1))
            greedy.recv(60)
        assert modest.ping().wait(60)
        assert metric(http, "input_oversized") == metric(http, "input_publishers") == [1]


def test_a_websocket_client_that_stops_reading_delays_nobody(attach, free_port):
    port = free_port()
    daemon = attach("--output", f"ws://127.0.0.1:{port}", config=PATIENT)
    with socket.create_connection(("127.0.0.1", port)) as stalled:
        headers = "Host: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13"
        stalled.sendall(f"GET / HTTP/1.1\r\n{headers}\r\nSec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode())
        # Many streams with long names make large heartbeats.
        for number in range(1000):
            daemon.publisher.send_json(
                {"t": 0, "stream": f"{number:0250}", "layout": "coco-18", "people": []}
            )
        daemon.until(lambda _: "does not keep up" in daemon.process.log())
    with connect(f"ws://127.0.0.1:{port}", proxy=None) as again:
        assert json.loads(again.recv(60))["seq"] > 1


def test_osc_reaches_a_receiver_that_comes_late(attach, free_port, frames):
    port = free_port(socket.SOCK_DGRAM)
    daemon = attach("--output", f"osc://127.0.0.1:{port}", config=PATIENT)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", port))
        receiver.settimeout(60)
        assert OscMessage(receiver.recv(65536)).address == "/gramline/heartbeat"
        start, end, *_ = (event for event in perform(daemon, frames) if "label" in event)
        messages = []
        while len(messages) < 2:
            message = OscMessage(receiver.recv(65536))
            messages += [(message.address, message.params)] * (message.address.count("/") == 4)
    who = [STREAM, str(start["person"]), start["label"]]
    confidence = pytest.approx(start["confidence"])
    assert messages == [
        (f"/gramline/start/{ESCAPED}/{start['label']}", [*who, confidence, start["seq"], start["t"]]),
        (f"/gramline/end/{ESCAPED}/{start['label']}", [*who, end["reason"], end["seq"], end["t"]]),
    ]


class Broker:
    """Mosquitto on a free port, for the user ana alone."""

    PASSWORD = "s3cret@/:"

    def __init__(self, spawn, port, folder):
        self.spawn, self.port, self.config = spawn, port, folder / "mosquitto.conf"
        passwords = folder / "passwords"
        subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "ana", self.PASSWORD], check=True)
        # As root it would otherwise become a user who cannot read these files.
        self.config.write_text(f"listener {port} 127.0.0.1\npassword_file {passwords}\nuser root\n")

    @contextlib.contextmanager
    def running(self):
        """Gives a queue of every topic and event that it carries, once the first has come."""
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self.process = self.spawn("-c", self.config, program=program)
        eventually(lambda: listens(self.port))
        messages, client = queue.Queue(), mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.username_pw_set("ana", self.PASSWORD)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_message = lambda *args: messages.put((args[2].topic, json.loads(args[2].payload)))
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            assert messages.get(timeout=60)[0] == "gramline/heartbeat"
            yield messages
        finally:
            self.process.kill()
            self.process.wait()
            client.loop_stop()


@pytest.fixture
def broker(spawn, free_port, tmp_path):
    return Broker(spawn, free_port(), tmp_path)


def test_mqtt_finds_its_broker_again_and_shows_no_password(attach, broker, frames, free_port):
    http, sink = free_port(), f"mqtt://ana:{broker.PASSWORD}@127.0.0.1:{broker.port}"
    daemon = attach("--output", sink, "--http", http, config=PATIENT, env={"RUST_LOG": "trace"})
    with broker.running():
        broker.process.send_signal(signal.SIGSTOP)
        for _ in range(10):
            daemon.until(lambda event: event["type"] == "heartbeat")
    with broker.running() as messages:
        shown = urllib.request.urlopen(f"http://127.0.0.1:{http}/metrics").read().decode()
        assert metric(http, "output_subscribers") == [1, 1]
        events = perform(daemon, frames)
        carried = []
        while len(carried) < len(events):
            topic, event = messages.get(timeout=60)
            carried += [(topic, event)] * (topic != "gramline/heartbeat")
    assert carried == [(f"gramline/{event['type']}/{ESCAPED}", event) for event in events]
    assert f"mqtt://127.0.0.1:{broker.port}" in shown
    assert "s3cret" not in shown + daemon.process.log()


def test_the_mqtt_password_may_be_a_variable_and_a_wrong_one_is_named(attach, broker):
    sink = f"mqtt://ana@127.0.0.1:{broker.port}"
    wrong, _ = (
        attach("--output", sink, env={"GRAMLINE_MQTT_PASSWORD": it}) for it in ["no", broker.PASSWORD]
    )
    with broker.running():
        eventually(lambda: "the broker refused us" in wrong.process.log())
    assert wrong.process.stop() == 0
