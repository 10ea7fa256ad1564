"""Data sets as lists of arrays."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native
from ._arguments import Camera, Layout, Path


@dataclass(frozen=True)
class Clips:
    """The rows of a data set. `layout`, `fps` and `raw` are what a `Classifier` needs to be told of them."""

    clips: list[NDArray[np.float32]]
    times: list[NDArray[np.float64]]
    """The time of each clip's frames, on its recording's clock."""
    labels: list[str | None]
    subjects: list[str | None]
    layout: Layout
    fps: float
    """The usual frame rate."""
    raw: str


def load_dataset(
    path: Path,
    *,
    layout: Layout | None = None,
    fps: float | None = None,
    raw: str | None = None,
    time_unit: str | None = None,
) -> Clips:
    """Reads the performer's frames of each row of a data set, as they were recorded."""
    options = _arguments.options(layout, fps=fps, raw=raw, time_unit=time_unit)
    rows = sorted(_native.load_dataset(path, options), key=lambda row: row["line"])
    kinds = {(row["layout"], row["spec"], row["dims"]) for row in rows}
    if len(kinds) != 1:
        found = ", ".join(sorted(f"{name} in {dims}D" for name, _, dims in kinds)) or "no frames"
        raise ValueError(f"expected recordings of one layout in {path}, not {found}")
    name, encoded, dims = kinds.pop()
    spec = json.loads(encoded)
    clips = [
        np.frombuffer(row["numbers"], dtype=np.float32).reshape(-1, len(spec["joints"]), 4) for row in rows
    ]
    confident = any(np.isfinite(clip[..., 3]).any() for clip in clips)
    columns = [*range(dims), *[3] * confident]
    times = [np.array(row["times"], dtype=np.float64) for row in rows]
    steps = np.concatenate([np.diff(own) for own in times])
    return Clips(
        clips=[np.ascontiguousarray(clip[..., columns]) for clip in clips],
        times=times,
        labels=[row["label"] for row in rows],
        subjects=[row["subject"] for row in rows],
        layout=name if name in _native.LAYOUTS else spec,
        fps=float(1 / np.median(steps[steps > 0])),
        raw="".join("xyzc"[column] for column in columns),
    )


def save_dataset(
    path: Path,
    clips: Iterable[ArrayLike],
    labels: Iterable[object],
    subjects: Iterable[object] | None = None,
    *,
    layout: Layout,
    fps: float,
    raw: str | None = None,
    camera: Camera | None = None,
) -> None:
    """Adds clips to the data set in a folder, which is made if need be. Nothing in it is replaced."""
    arrays = _arguments.clips(clips)
    rows = _arguments.rows(len(arrays), labels, subjects)
    _native.save_clips(
        path, arrays, rows, _arguments.options(layout, fps=fps, raw=raw), _arguments.camera(camera)
    )
