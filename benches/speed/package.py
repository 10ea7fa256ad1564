"""The Python package. Like the peers, each function runs in a process of its own."""

from typing import Any

import gramline
import numpy as np

from .peers import ROWS, SIGMA, answer, best, gram


def frame(folder: str, people: str) -> float:
    """`Recognizer.push` of so many people side by side, with the built-in model."""
    data = gramline.load_dataset(folder)
    one = np.concatenate(data.clips)
    everyone = np.stack([np.roll(one, 90 * place, axis=0) for place in range(int(people))], axis=1)
    everyone[..., 0] += 1000 * np.arange(int(people), dtype=np.float32)[:, None]
    frames = list(everyone)

    def play() -> None:
        recognizer = gramline.Recognizer(layout=data.layout, raw=data.raw)
        for number, joints in enumerate(frames):
            recognizer.push(joints, number / data.fps)

    return best(play, 10) / len(frames)


def predict(taught: str, tested: str) -> tuple[float, float]:
    """One clip's label under JBLD, by gramline and then by pyRiemann."""
    from pyriemann.classification import MDM

    def matrix(clip: Any) -> Any:
        joints = np.nan_to_num(clip[:, 1:, :3] - clip[:, :1, :3]).astype(np.float64)
        return gram(np.diff(joints.reshape(len(clip), -1), axis=0))

    data, clips = gramline.load_dataset(taught), gramline.load_dataset(tested).clips
    ours = gramline.Classifier(
        data.layout, data.fps, "jbld", raw=data.raw, rows=ROWS, sigma=SIGMA, clips_only=True
    )
    ours.fit(data.clips, np.array(data.labels))
    # Its time to predict does not depend on which mean it has, and its own JBLD mean takes a minute.
    theirs = MDM(metric={"mean": "euclid", "distance": "logdet"})
    theirs.fit(np.stack([*map(matrix, data.clips)]), np.array(data.labels))
    return (
        best(lambda: ours.predict(clips), 5) / len(clips),
        best(lambda: theirs.predict(np.stack([*map(matrix, clips)])), 1) / len(clips),
    )


if __name__ == "__main__":
    answer(globals())
