"""Prints gramline's events, and says when the daemon comes and goes.

pip install pyzmq
python examples/subscribe.py
"""

import argparse
import contextlib
import json
from typing import Any

import zmq

# Heartbeats come several times a second, so this much silence means that the daemon is gone.
SILENCE_MS = 1000


def describe(event: dict[str, Any]) -> str:
    """One line. Names are quoted, because publishers choose them."""
    who = repr(event["stream"]) + ("" if event["person"] is None else f" person {event['person']!r}")
    if event["type"] == "start":
        return f"{who} starts {event['label']!r} (confidence {event['confidence']:.2f})"
    if event["type"] == "end":
        return f"{who} ends {event['label']!r} after {event['t'] - event['since']:.1f} s ({event['reason']})"
    return f"{who} is lost"


def main() -> None:
    parser = argparse.ArgumentParser(description="Print gramline's events.")
    parser.add_argument("endpoint", nargs="?", default="tcp://127.0.0.1:5556", help="the daemon's --output")
    parser.add_argument("--stream", help="only this stream")
    args = parser.parse_args()

    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger = 0
        socket.subscribe("heartbeat/")
        for kind in ("start", "end", "lost"):
            socket.subscribe(f"{kind}/{args.stream}/" if args.stream else f"{kind}/")
        socket.connect(args.endpoint)
        run = None
        while True:
            if socket.poll(SILENCE_MS):
                _topic, payload = socket.recv_multipart()
                event = json.loads(payload)
                if event["type"] != "heartbeat":
                    print(describe(event), flush=True)
                elif event["run"] != run:
                    run = event["run"]
                    print("the daemon is up", flush=True)
            elif run is not None:
                run = None
                print("the daemon is silent: take every label as ended", flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
