"""The studio's time from the end of a take to a model that knows it."""

import json
import shutil
import subprocess
import time
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from .live import free_port, sleep_until, station
from .messages import RATE, Feed, stream
from .rig import TWO_CORES, Cost, Data, Rig

LESSON = {"label": "new", "subject": "1", "takes": 1, "seconds": 2, "countdown": 1, "whole": True}


def lesson(rig: Rig, data: Data) -> Cost:
    """Teaches one more label to a data set. The time runs from the last frame that the take needed."""
    folder, site = rig.path(), f"http://127.0.0.1:{free_port()}"
    shutil.copytree(rig.dataset(data), folder)

    def ask(path: str, body: object = None) -> Any:
        request = Request(site + path, json.dumps(body).encode() if body else None, {"Origin": site})
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    def wait_for(labels: int) -> None:
        deadline = time.monotonic() + 60
        while ask("/state")["training"]["labels"] < labels:
            if time.monotonic() > deadline:
                raise RuntimeError("the studio trained no model")
            time.sleep(0.02)

    command = [rig.gramline, "studio", folder, "--input", "SOURCE", "--http", site.removeprefix("http://")]
    with station(command, TWO_CORES, b"", stdout=subprocess.DEVNULL) as running:
        wait_for(data.classes)
        message, rows, began = stream(rig, Feed()), (folder / "labels.csv").read_bytes(), time.perf_counter()
        for number in range(20 * RATE):
            sent = time.perf_counter()
            running.publisher.send(message(number))
            if number == RATE // 2:
                ask("/teach", LESSON)
            sleep_until(began + (number + 1) / RATE)
            if (folder / "labels.csv").read_bytes() != rows:
                wait_for(data.classes + 1)
                return Cost(time.perf_counter() - sent, running.peak_megabytes())
    raise RuntimeError("the studio saved no take")
