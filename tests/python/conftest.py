"""Fixtures for the tests that drive the real binary from Python.

GRAMLINE names the binary, and GRAMLINE_DATA the folder of real recordings.
"""

import csv
import gzip
import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import zmq
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def binary():
    path = Path(os.environ.get("GRAMLINE", ROOT / "target/release/gramline")).resolve()
    assert path.is_file(), f"there is no binary at {path}: build it, or set GRAMLINE"
    return path


@pytest.fixture(scope="session")
def data():
    path = Path(os.environ.get("GRAMLINE_DATA", ROOT.parent / "shared/data")).resolve()
    assert path.is_dir(), f"there are no recordings at {path}: set GRAMLINE_DATA"
    return path


@pytest.fixture(scope="session")
def free_port():
    """Call it for a loopback port that is free, and that no other test was given."""
    given = set()

    def find(kind=socket.SOCK_STREAM):
        while True:
            with socket.socket(socket.AF_INET, kind) as probe:
                probe.bind(("127.0.0.1", 0))
                port = probe.getsockname()[1]
            if port not in given:
                given.add(port)
                return port

    return find


@pytest.fixture(scope="session")
def free_endpoint(free_port):
    return lambda: f"tcp://127.0.0.1:{free_port()}"


@pytest.fixture
def context():
    """A ZeroMQ context whose sockets are closed after the test."""
    made = zmq.Context()
    yield made
    made.destroy(linger=0)


@pytest.fixture(scope="session")
def gramline(binary):
    """Runs a command that must succeed to its end, and returns its standard output."""

    def run(*args, timeout=300, **options):
        command = [binary, *map(str, args)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=timeout, check=False, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def browser():
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
    assert shutil.which("chromium"), "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class Process(subprocess.Popen):
    """A child whose standard error is kept in a file."""

    def __init__(self, command, log, **options):
        self.log_file = log
        with log.open("wb") as stderr:
            super().__init__([str(word) for word in command], stderr=stderr, **options)

    def log(self):
        return self.log_file.read_text()

    def stop(self):
        """Sends SIGTERM, and returns the exit code."""
        self.terminate()
        return self.wait(timeout=20)

    def memory(self):
        """Resident megabytes."""
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@pytest.fixture
def spawn(binary, tmp_path):
    """Starts gramline, or another `program`, and kills it after the test if it still runs."""
    started = []

    def start(*args, program=binary, **options):
        started.append(Process([program, *args], tmp_path / f"stderr-{len(started)}.log", **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
        print(process.args, process.log()[-4000:], sep="\n")


@pytest.fixture(scope="session")
def held_out(gramline, data, tmp_path_factory):
    """Trains on a real data set without its first subject, once a session.

    Returns the model's path and that subject's rows of labels.csv, with absolute paths.
    """
    trained = {}

    def train(name, *flags):
        if (name, flags) not in trained:
            with (data / name / "labels.csv").open(newline="") as file:
                rows = [
                    {**row, "recording": str(data / name / row["recording"])} for row in csv.DictReader(file)
                ]
            subject = rows[0]["subject"]
            folder = tmp_path_factory.mktemp(name)
            with (folder / "labels.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0].keys())
                writer.writeheader()
                writer.writerows(row for row in rows if row["subject"] != subject)
            gramline("train", folder, "-o", folder / "model", *flags)
            trained[name, flags] = folder / "model", [row for row in rows if row["subject"] == subject]
        return trained[name, flags]

    return train


@pytest.fixture(scope="session")
def table_frames():
    """Reads a gzipped table, whose columns are in the order of `layout`, as native frames."""

    def read(path, layout):
        with gzip.open(path, "rt", newline="") as file:
            table = csv.DictReader(file)
            names = [column[:-2] for column in table.fieldnames if column.endswith("_x")]
            axes = [axis for axis in "xyz" if f"{names[0]}_{axis}" in table.fieldnames]
            frames = []
            for row in table:
                joints = [
                    [float(row[f"{n}_{axis}"]) for axis in axes] if row[f"{n}_x"] else None for n in names
                ]
                person = {"joints": joints}
                if f"{names[0]}_confidence" in row:
                    person["confidence"] = [float(row[f"{n}_confidence"] or 0) for n in names]
                frames.append(
                    {"t": float(row["t"]), "layout": layout, "people": [person] if any(joints) else []}
                )
        return frames

    return read


class Attached:
    """`gramline run` between a pyzmq publisher and a pyzmq subscriber. It misses no message."""

    def __init__(self, spawn, context, source, sink, flags, **options):
        self.context, self.source, self.sink, self.events = context, source, sink, []
        self.subscriber = context.socket(zmq.SUB)
        self.subscriber.rcvhwm = 0
        self.subscriber.subscribe(b"")
        self.subscriber.connect(sink)
        self.process = spawn("run", "--input", source, "--output", sink, *flags, **options)
        self.publisher = self.bind()
        self.until(lambda event: event["type"] == "heartbeat")

    def bind(self):
        """A publisher to which the daemon has subscribed, and which waits rather than drop."""
        publisher = self.context.socket(zmq.XPUB)
        publisher.setsockopt(zmq.XPUB_NODROP, 1)
        publisher.sndtimeo = publisher.rcvtimeo = 60_000
        publisher.bind(self.source)
        publisher.recv()
        return publisher

    def receive(self, seconds):
        """The next event, or None if there is none so soon."""
        if not self.subscriber.poll(int(seconds * 1000)):
            return None
        topic, payload = self.subscriber.recv_multipart()
        event = json.loads(payload)
        stream = "" if event["type"] == "heartbeat" else f"{event['stream']}/"
        assert topic.decode() == f"{event['type']}/{stream}"
        self.events.append(event)
        return event

    def until(self, wanted):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and self.process.poll() is None:
            if (event := self.receive(1)) and wanted(event):
                return event
        pytest.fail(f"the event did not come:\n{self.process.log()}")

    def reached(self, stream, t):
        """Waits until a heartbeat shows that the frame of this time has been recognised."""
        self.until(lambda event: any((s["stream"], s["t"]) == (stream, t) for s in event.get("streams", [])))

    def stop(self):
        """Stops the daemon cleanly, and returns all its events."""
        assert self.process.stop() == 0
        while self.receive(0.2):
            pass
        return self.events


@pytest.fixture
def attach(spawn, context, free_endpoint, tmp_path):
    """Starts a daemon on free ports, with these flags and this TOML."""

    def start(*flags, config="", **options):
        (tmp_path / "attached.toml").write_text(config)
        flags = ("--config", tmp_path / "attached.toml", *flags)
        return Attached(spawn, context, free_endpoint(), free_endpoint(), flags, **options)

    return start
