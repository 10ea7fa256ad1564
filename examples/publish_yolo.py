"""Publishes or saves the people that Ultralytics YOLO pose finds in a webcam or in videos.

pip install ultralytics pyzmq
python examples/publish_yolo.py --preview
python examples/publish_yolo.py videos --save my-data
"""

from typing import Any

import video
from ultralytics import YOLO

# Under this confidence a joint is a guess. Older releases put it at 0, 0.
SEEN = 0.5


def detector(weights: str) -> video.Detector:
    model = YOLO(weights)

    def person(joints: list[list[float]]) -> video.Person:
        return {
            "joints": [[round(x, 2), round(y, 2)] for x, y, _ in joints],
            "confidence": [round(confidence, 3) if confidence >= SEEN else 0 for _, _, confidence in joints],
        }

    def detect(picture: Any, _t: float) -> list[video.Person]:
        keypoints = model.predict(picture, verbose=False)[0].keypoints
        if keypoints is None:
            raise SystemExit(f"{weights} is not a pose model")
        # With nobody in view, some releases give one person with no joints.
        return [person(joints) for joints in keypoints.data.tolist() if joints]

    return detect


def main() -> None:
    parser = video.parser("Publish the people that YOLO finds for gramline.")
    parser.add_argument("--model", default="yolo11n-pose.pt", help="the weights; Ultralytics fetches its own")
    args = parser.parse_args()
    video.run("coco-17", lambda: detector(args.model), args)


if __name__ == "__main__":
    main()
