"""Publishes or saves the bodies or the hands that MediaPipe finds in a webcam or in videos.

    pip install mediapipe==0.10.21 pyzmq
    python examples/publish_mediapipe.py --preview            # the first webcam
    python examples/publish_mediapipe.py --hands
    python examples/publish_mediapipe.py videos --save my-data

That wheel holds its own models. Current ones do not, and need --model: see docs/publishers.md.
"""

import sys
from collections.abc import Callable
from typing import Any

import cv2
import mediapipe as mp
import video

# From an RGB picture and its time in seconds to the landmarks of each body or hand.
Landmarker = Callable[[Any, float], list[Any]]


def bundled_landmarker(hands: bool, people: int) -> Landmarker:
    """With the models in the wheel, which find one body or several hands."""
    if not hasattr(mp, "solutions"):
        sys.exit("this MediaPipe holds no model: give --model, or install mediapipe==0.10.21")
    solution = mp.solutions.hands.Hands(max_num_hands=people) if hands else mp.solutions.pose.Pose()

    def find(picture: Any, _t: float) -> list[Any]:
        results = solution.process(picture)
        found = results.multi_hand_landmarks if hands else [results.pose_landmarks]
        return [one.landmark for one in found or [] if one]

    return find


def file_landmarker(hands: bool, people: int, model: str) -> Landmarker:
    """With a pose_landmarker.task or a hand_landmarker.task file."""
    vision = mp.tasks.vision
    common = mp.tasks.BaseOptions(model_asset_path=model), vision.RunningMode.VIDEO, people
    if hands:
        task = vision.HandLandmarker.create_from_options(vision.HandLandmarkerOptions(*common))
    else:
        task = vision.PoseLandmarker.create_from_options(vision.PoseLandmarkerOptions(*common))

    def find(picture: Any, t: float) -> list[Any]:
        results = task.detect_for_video(mp.Image(mp.ImageFormat.SRGB, picture), round(1000 * t))
        return list(results.hand_landmarks if hands else results.pose_landmarks)

    return find


def detector(hands: bool, people: int, model: str | None) -> video.Detector:
    find = file_landmarker(hands, people, model) if model else bundled_landmarker(hands, people)

    def person(landmarks: Any, height: int, width: int) -> video.Person:
        """In pixels: MediaPipe's own 0 to 1 along both axes would squeeze the body. Its z is a guess."""
        joints = {"joints": [[round(mark.x * width, 2), round(mark.y * height, 2)] for mark in landmarks]}
        return (
            joints if hands else {**joints, "confidence": [round(mark.visibility, 3) for mark in landmarks]}
        )

    def detect(picture: Any, t: float) -> list[video.Person]:
        return [person(one, *picture.shape[:2]) for one in find(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), t)]

    return detect


def main() -> None:
    parser = video.parser("Publish MediaPipe's bodies or hands for gramline.")
    parser.add_argument("--hands", action="store_true", help="find hands, and not bodies")
    parser.add_argument("--model", help="a pose_landmarker.task or hand_landmarker.task file")
    parser.add_argument("--people", type=int, default=1, help="the most bodies or hands to find")
    args = parser.parse_args()
    if args.people != 1 and not (args.model or args.hands):
        parser.error("--people needs --model or --hands")
    layout = "mediapipe-hand" if args.hands else "mediapipe-pose"
    video.run(layout, lambda: detector(args.hands, args.people, args.model), args)


if __name__ == "__main__":
    main()
