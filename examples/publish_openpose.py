"""Publishes each frame that OpenPose writes to a folder, as soon as it is whole.

    pip install watchdog pyzmq
    python examples/publish_openpose.py poses &
    openpose.bin --write_json poses

Old files are left alone: an old gesture is no command.
"""

import argparse
import contextlib
import json
import os
import queue
import re
import sys
import time
from pathlib import Path
from typing import Any

import zmq
from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

FRAME_FILE = re.compile(r"(\d+)_keypoints\.json$")
# The seconds after which a file is old, even if it is then renamed or its permissions change.
FRESH = 3


class Changes(FileSystemEventHandler):
    """Queues the path of each file that is written."""

    def __init__(self) -> None:
        self.paths: queue.SimpleQueue[Path] = queue.SimpleQueue()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.event_type in ("created", "modified", "moved"):
            self.paths.put(Path(os.fsdecode(event.dest_path or event.src_path)))


def read_frame(path: Path, fps: float | None) -> dict[str, Any] | None:
    """OpenPose's own JSON with a time added, or None if this is no fresh and whole frame."""
    numbered = FRAME_FILE.search(path.name)
    if not numbered:
        return None
    try:
        # Half an object is never valid JSON, and writing the rest is another change.
        frame = json.loads(path.read_bytes())
        written = path.stat().st_mtime
    except (OSError, ValueError):
        return None
    if time.time() - written > FRESH:
        return None
    return {**frame, "t": int(numbered[1]) / fps if fps else written}


def main() -> None:
    parser = argparse.ArgumentParser(description="Publish OpenPose's --write_json folder for gramline.")
    parser.add_argument("folder", type=Path, help="the folder that OpenPose writes to")
    parser.add_argument("--to", default="tcp://127.0.0.1:5555", help="the endpoint to publish on")
    parser.add_argument("--stream", default="cam0", help="the stream's name")
    parser.add_argument("--fps", type=float, help="the frame rate, if OpenPose is reading a video file")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    changes, observer = Changes(), Observer()
    observer.schedule(changes, str(args.folder))
    observer.start()
    with zmq.Context() as context, context.socket(zmq.PUB) as socket:
        socket.linger = 0
        socket.bind(args.to)
        print(f"watching {args.folder}, publishing on {args.to}", file=sys.stderr)
        sent = None
        while True:
            # The time limit lets Ctrl-C through on Windows.
            with contextlib.suppress(queue.Empty):
                path = changes.paths.get(timeout=1)
                if path != sent and (frame := read_frame(path, args.fps)):
                    socket.send_string(args.stream, zmq.SNDMORE)
                    socket.send_json(frame)
                    sent = path


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
