"""A mock of Ultralytics 8.4's pose model, written from its source. It finds a person with level arms."""

from types import SimpleNamespace

import numpy as np

FACE = [(0, 100), (8, 92), (-8, 92), (18, 96), (-18, 96)]
LEFT = [(45, 160), (125, 160), (200, 160), (28, 310), (30, 420)]
BODY = [(640 + x, y, 0.9) for x, y in FACE + [(side * x, y) for x, y in LEFT for side in (1, -1)]]
HIDDEN_ANKLES = [(0, 0, 0.3)] * 2


class YOLO:
    def __init__(self, weights):
        self.pictures = 0

    def predict(self, source, verbose=True):
        self.pictures += 1
        people = np.array([BODY + HIDDEN_ANKLES], np.float32)
        people[0, :15, :2] += np.random.default_rng(self.pictures).normal(0, 0.5, (15, 2))
        data = people if self.pictures > 2 else np.zeros((1, 0, 51), np.float32)
        return [SimpleNamespace(keypoints=SimpleNamespace(data=data))]
