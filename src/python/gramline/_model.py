"""Models: the same files that the command trains and runs."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native
from ._arguments import Camera, Layout, Path, Strictness


class Model:
    """What was learned. It comes from `load_model`, `train` or a `Classifier`, and can be pickled."""

    def __init__(self, native: _native.Model) -> None:
        self._native = native

    @property
    def labels(self) -> list[str]:
        """The gestures, in the order of every list of scores."""
        return self._native.labels

    @property
    def joints(self) -> list[str]:
        """The joints that it needs."""
        return self._native.joints

    @property
    def settings(self) -> dict[str, Any]:
        """What it was trained with. `None` is a setting that training chose."""
        return dict(json.loads(self._native.settings))

    def save(self, path: Path) -> None:
        """Writes the model's file in one step. It refuses to replace a file of another kind."""
        self._native.save(path)

    def scores(
        self,
        clips: Iterable[ArrayLike],
        *,
        layout: Layout,
        fps: float,
        raw: str | None = None,
        camera: Camera | None = None,
    ) -> NDArray[np.float64]:
        """Clips x labels, where higher is better. The row of a clip with no usable frame is NaN."""
        options = _arguments.options(layout, fps=fps, raw=raw)
        rows = self._native.classify(_arguments.clips(clips), options, _arguments.camera(camera))
        count = len(self.labels)
        return np.array([row or [np.nan] * count for row in rows], dtype=np.float64).reshape(-1, count)

    def __repr__(self) -> str:
        return f"<gramline.Model of {', '.join(self.labels)}>"


def load_model(name: Path = "builtin:uav") -> Model:
    """Opens a model file, `builtin:uav` or `builtin:falls`."""
    return Model(_native.Model.open(name))


def train(
    dataset: Path,
    *,
    method: str | None = None,
    strictness: Strictness | None = None,
    layout: Layout | None = None,
    fps: float | None = None,
    raw: str | None = None,
    time_unit: str | None = None,
    camera: Camera | None = None,
    **settings: object,
) -> Model:
    """Trains on a data set, as `gramline train` does. Its warnings go to `logging`.

    `settings` are that command's other flags: `rows`, `sigma`, `smooth`, `means`, `align`, `window` and `rate`.
    """
    options = _arguments.options(layout, fps=fps, raw=raw, time_unit=time_unit)
    chosen = _arguments.encode(method=method, strictness=_arguments.strictness(strictness), **settings)
    return Model(
        _native.Model.of_dataset(dataset, options, _arguments.camera(camera), chosen, method is not None)
    )
