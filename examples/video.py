"""What the publishers of pictures share: reading a camera or videos, and publishing or saving the skeletons."""

import argparse
import contextlib
import json
import mimetypes
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import zmq

Person = dict[str, Any]
# From a picture in BGR and its time in seconds to the people in it, with their joints in pixels.
Detector = Callable[[Any, float], list[Person]]


def parser(description: str) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument(
        "source", nargs="?", default="0", help="a camera's number, a video, or with --save a folder"
    )
    flags.add_argument("--to", default="tcp://127.0.0.1:5555", help="the endpoint to publish on")
    flags.add_argument("--stream", default="cam0", help="the stream's name")
    flags.add_argument("--preview", action="store_true", help="show the picture and its joints; Esc stops")
    flags.add_argument(
        "--save", type=Path, metavar="FOLDER", help="save each video's skeletons, at full speed"
    )
    return flags


def pictures(source: str, paced: bool) -> Iterator[tuple[float, Any]]:
    """Each picture, with its time. If `paced`, a file is played no faster than life."""
    live = source.isdecimal()
    capture = cv2.VideoCapture(int(source)) if live else cv2.VideoCapture(source)
    if not capture.isOpened():
        raise OSError(f"cannot open {'camera' if live else 'the video'} {source}")
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # A picture that has queued gives a late label.
    start, last = time.monotonic(), -1.0
    while capture.grab():
        t = time.monotonic() - start if live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        whole, picture = capture.retrieve()
        if whole and t > last + 0.001:
            time.sleep(max(start + t - time.monotonic(), 0) if paced else 0)
            yield t, picture
            last = t
    if live:
        raise OSError(f"camera {source} has stopped")


def show(picture: Any, people: list[Person]) -> None:
    for person in people:
        confidences = person.get("confidence", [1] * len(person["joints"]))
        for (x, y), confidence in zip(person["joints"], confidences, strict=True):
            cv2.circle(
                picture, (round(x), round(y)), 5, (80, 220, 80) if confidence >= 0.5 else (90, 90, 90), -1
            )
    cv2.imshow("gramline", picture)
    if cv2.waitKey(1) == 27:
        raise KeyboardInterrupt


def frames(source: str, layout: str, detect: Detector, args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    for t, picture in pictures(source, paced=args.save is None):
        people = detect(picture, t)
        yield {"t": t, "layout": layout, "people": people}
        if args.preview:
            show(picture, people)


def publish(layout: str, detect: Detector, args: argparse.Namespace) -> None:
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.linger = 1000
        socket.bind(args.to)
        print(f"waiting for gramline to connect to {args.to}", file=sys.stderr)
        socket.recv()  # Unlike PUB, XPUB tells of a subscriber, so a file's first frames are not lost.
        for frame in frames(args.source, layout, detect, args):
            socket.send_string(args.stream, zmq.SNDMORE)
            socket.send_json(frame)


def is_video(path: Path) -> bool:
    kind = mimetypes.guess_type(path)[0] or ""
    return (
        path.is_file()
        and not path.name.startswith(".")
        and (kind.startswith("video/") or path.suffix.lower() == ".mkv")
    )


def save(layout: str, detector: Callable[[], Detector], args: argparse.Namespace) -> None:
    """Subfolders are kept, so one for each label gives a data set. What was saved before is left as it is."""
    source = Path(args.source)
    videos = sorted(filter(is_video, source.rglob("*"))) if source.is_dir() else [source]
    if not videos or not source.exists():
        raise OSError(f"--save needs a video or a folder of videos, and {source} is neither")
    failed = 0
    for video in videos:
        target = args.save / f"{video.relative_to(source if source.is_dir() else source.parent)}.jsonl"
        if target.exists():
            print(f"{target} exists already", file=sys.stderr)
            continue
        try:
            text = "".join(
                json.dumps(frame) + "\n" for frame in frames(str(video.resolve()), layout, detector(), args)
            )
        except OSError as error:
            print(error, file=sys.stderr)
            failed += 1
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.part")
        partial.write_text(text)
        partial.replace(target)
        print(f"wrote {target}", file=sys.stderr)
    if failed:
        raise OSError(f"{failed} of {len(videos)} videos could not be read")


def run(layout: str, detector: Callable[[], Detector], args: argparse.Namespace) -> None:
    """`detector` makes a new one for each video, since it follows people from picture to picture."""
    try:
        with contextlib.suppress(KeyboardInterrupt):
            if args.save:
                save(layout, detector, args)
            else:
                publish(layout, detector(), args)
    except OSError as error:
        sys.exit(str(error))
