"""Publishes the poses that MediaPipe finds in a webcam or a video file.

    pip install mediapipe==0.10.21 pyzmq
    python examples/publish_mediapipe.py            # the first webcam
    python examples/publish_mediapipe.py walk.mp4

That wheel holds its own model. Current ones do not, and need --model: see docs/publishers.md.
"""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import mediapipe as mp
import zmq

# From an RGB picture and its time in seconds to each person's landmarks.
Detector = Callable[[Any, float], list[Any]]


def bundled_detector() -> Detector:
    """Finds one person, with the model in the wheel."""
    if not hasattr(mp, "solutions"):
        sys.exit("this MediaPipe holds no model: give --model, or install mediapipe==0.10.21")
    pose = mp.solutions.pose.Pose()

    def detect(picture: Any, _t: float) -> list[Any]:
        found = pose.process(picture).pose_landmarks
        return [found.landmark] if found else []

    return detect


def file_detector(model: str, people: int) -> Detector:
    """Finds several people, with a pose_landmarker.task file."""
    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        mp.tasks.BaseOptions(model_asset_path=model), vision.RunningMode.VIDEO, num_poses=people
    )
    landmarker = vision.PoseLandmarker.create_from_options(options)

    def detect(picture: Any, t: float) -> list[Any]:
        image = mp.Image(mp.ImageFormat.SRGB, picture)
        return list(landmarker.detect_for_video(image, round(1000 * t)).pose_landmarks)

    return detect


def pictures(source: str) -> Iterator[tuple[float, Any]]:
    """Each picture in RGB, with its time. A file is played no faster than life."""
    live = source.isdecimal()
    capture = cv2.VideoCapture(int(source)) if live else cv2.VideoCapture(source)
    if not capture.isOpened():
        sys.exit(f"cannot open {'camera' if live else 'the video'} {source}")
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # A picture that has queued gives a late label.
    start, last = time.monotonic(), -1.0
    while capture.grab():
        t = time.monotonic() - start if live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        whole, picture = capture.retrieve()
        if whole and t > last + 0.001:
            time.sleep(max(start + t - time.monotonic(), 0))
            yield t, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
            last = t
    if live:
        sys.exit(f"camera {source} has stopped")


def person(landmarks: Any, width: int, height: int) -> dict[str, Any]:
    """In pixels: MediaPipe's own 0 to 1 along both axes would squeeze the body. Its z is a guess."""
    return {
        "joints": [[round(mark.x * width, 2), round(mark.y * height, 2)] for mark in landmarks],
        "confidence": [round(mark.visibility, 3) for mark in landmarks],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Publish MediaPipe's poses for gramline.")
    parser.add_argument("source", nargs="?", default="0", help="a camera's number, or a video file")
    parser.add_argument("--to", default="tcp://127.0.0.1:5555", help="the endpoint to publish on")
    parser.add_argument("--stream", default="cam0", help="the stream's name")
    parser.add_argument("--model", help="a pose_landmarker.task file")
    parser.add_argument("--people", type=int, default=1, help="the most people to find; needs --model")
    args = parser.parse_args()
    if args.people != 1 and not args.model:
        parser.error("--people needs --model")

    detect = file_detector(args.model, args.people) if args.model else bundled_detector()
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.linger = 1000
        socket.bind(args.to)
        print(f"waiting for gramline to connect to {args.to}", file=sys.stderr)
        socket.recv()  # Unlike PUB, XPUB tells of a subscriber, so a file's first frames are not lost.
        for t, picture in pictures(args.source):
            height, width = picture.shape[:2]
            people = [person(landmarks, width, height) for landmarks in detect(picture, t)]
            socket.send_string(args.stream, zmq.SNDMORE)
            socket.send_json({"t": t, "layout": "mediapipe-pose", "people": people})


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
