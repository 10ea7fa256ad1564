"""The daemon on loopback sockets: latency, many streams, throughput and rest."""

import socket
import statistics
import subprocess
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import zmq
from websockets.sync.client import connect

from .messages import RATE, Feed, stream
from .rig import ONE_CORE, Cost, Rig, pinned

SECONDS_OF_LATENCY, SECONDS_OF_CROWD, SECONDS_OF_REST = 20, 10, 3


@dataclass
class Station:
    """A process between our publisher and our subscriber."""

    pid: int
    publisher: zmq.Socket[bytes]
    subscriber: zmq.Socket[bytes]
    http: int = 0

    def processor_seconds(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def metric(self, name: str) -> int:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.http}/metrics") as page:
            return sum(int(line.split()[-1]) for line in page if line.startswith(f"gramline_{name}".encode()))

    def wait_for(self, frames: int) -> None:
        """Until so many frames have been recognised or shed."""
        deadline = time.monotonic() + 10
        while self.metric("frames_total") + self.metric('shed_total{what="frame"}') < frames:
            if time.monotonic() > deadline:
                raise RuntimeError(f"the daemon took {self.metric('frames_total')} of {frames} frames")
            time.sleep(0.1)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def station(
    command: Sequence[object], cores: Sequence[int], topic: bytes, stdout: int | None = None
) -> Iterator[Station]:
    """Starts a command in which SOURCE and SINK stand for its endpoints."""
    with (
        zmq.Context() as context,
        context.socket(zmq.XPUB) as publisher,
        context.socket(zmq.SUB) as subscriber,
    ):
        publisher.sndhwm = publisher.linger = subscriber.rcvhwm = 0
        publisher.rcvtimeo = 10_000
        ports = {"SOURCE": publisher.bind_to_random_port("tcp://127.0.0.1"), "SINK": free_port()}
        words = [f"tcp://127.0.0.1:{ports[word]}" if word in ports else word for word in map(str, command)]
        with subprocess.Popen(pinned(words, cores), stdout=stdout, stderr=subprocess.DEVNULL) as process:
            try:
                publisher.recv()
                subscriber.subscribe(topic)
                subscriber.connect(f"tcp://127.0.0.1:{ports['SINK']}")
                time.sleep(0.3)
                yield Station(process.pid, publisher, subscriber)
            finally:
                process.terminate()


@contextmanager
def daemon(rig: Rig, cores: Sequence[int], *flags: object, topic: bytes = b"start/") -> Iterator[Station]:
    """The daemon with its built-in model, and these flags."""
    http = free_port()
    command = [rig.gramline, "run", "--input", "SOURCE", "--output", "SINK", "--http", http]
    with station([*command, *flags], cores, topic) as running:
        running.http = http
        yield running


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.perf_counter()))


def latency(rig: Rig) -> list[tuple[float, float]]:
    """The median and 99th percentile for the daemon, then for the relay. They get each frame in turn.

    Only a frame that brings a decision is answered, and only those are timed.
    """
    message = stream(rig, Feed(flat=True))
    relay = [sys.executable, Path(__file__).with_name("relay.py"), "SOURCE", "SINK"]
    delays: list[list[float]] = [[], []]
    with (
        daemon(rig, ONE_CORE, "--scores", topic=b"scores/") as ours,
        station(relay, ONE_CORE, b"scores/") as theirs,
    ):
        began = time.perf_counter()
        for number in range(SECONDS_OF_LATENCY * RATE):
            for turn, one in enumerate([ours, theirs]):
                sleep_until(began + (number + turn / 2) / RATE)
                # An answer that missed its turn counts as a whole frame late.
                while one.subscriber.poll(0):
                    one.subscriber.recv_multipart()
                    delays[turn].append(1 / RATE)
                payload, sent = message(number), time.perf_counter()
                one.publisher.send(payload)
                if one.subscriber.poll(15):
                    one.subscriber.recv_multipart()
                    delays[turn].append(time.perf_counter() - sent)
    return [
        (statistics.median(some), statistics.quantiles(some, n=100, method="inclusive")[-1])
        for some in delays
    ]


def publish(
    running: Station,
    rig: Rig,
    feed: Feed,
    streams: int,
    seconds: int,
    send: Callable[[bytes], object] | None = None,
) -> Cost:
    """Sends so many streams at 30 Hz, evenly spread. Returns the daemon's processor time for a frame."""
    message, count = stream(rig, feed), streams * seconds * RATE
    send = send or running.publisher.send
    before, began = running.processor_seconds(), time.perf_counter()
    for sent in range(count):
        number, camera = divmod(sent, streams)
        if sent % 10 == 0:
            sleep_until(began + sent / (streams * RATE))
        send(b"cam%d " % camera + message(number + 7 * camera))
    if time.perf_counter() - began > 1.02 * seconds:
        raise RuntimeError("the publisher could not keep its pace")
    running.wait_for(count)
    return Cost((running.processor_seconds() - before) / count, running.peak_megabytes())


def most_streams(rig: Rig, goal: int) -> tuple[int, Cost]:
    """The most streams, up to the goal and in tenths of it, of which one core sheds nothing, and a frame's cost."""
    config = rig.path(".toml")
    config.write_text(f"[limits]\nstreams = {goal}\n")

    def sheds(streams: int) -> bool:
        with daemon(rig, ONE_CORE, "--config", config) as running:
            costs[streams] = publish(running, rig, Feed(flat=True), streams, SECONDS_OF_CROWD)
            return running.metric("shed_total") > 0

    costs: dict[int, Cost] = {}
    counts = range(goal // 10, goal + 1, goal // 10)
    if not (sound := bisect_left(counts, True, key=sheds)):
        raise RuntimeError(f"the daemon shed work with {counts[0]} streams")
    return counts[sound - 1], costs[counts[sound - 1]]


@cache
def frame_cost(rig: Rig, feed: Feed, websocket: bool = False) -> Cost:
    """With 200 people."""
    address = f"ws://127.0.0.1:{free_port()}"
    with daemon(rig, ONE_CORE, *["--input", f"@{address}"] * websocket) as running, ExitStack() as stack:
        send = stack.enter_context(connect(address, compression=None, proxy=None)).send if websocket else None
        cost = publish(running, rig, feed, 200 // feed.people, 3, send)
        if running.metric("shed_total"):
            raise RuntimeError("the daemon shed work")
        return cost


def rest(rig: Rig) -> float:
    """The share of a core that the daemon uses with no input."""
    with daemon(rig, ONE_CORE) as running:
        running.subscriber.subscribe(b"")
        before = running.processor_seconds()
        time.sleep(SECONDS_OF_REST)
        return (running.processor_seconds() - before) / SECONDS_OF_REST
