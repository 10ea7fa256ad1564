"""The papers' distances and means. docs/hankel.md and docs/trajectories.md have the formulas."""

import json
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native

__all__ = ["Gram", "divergence", "dtw", "hankel_gram", "log_gak", "mean", "shape_distance", "trajectory_mean"]


class Gram:
    """A regularised Gram matrix, held in low-rank form. `numpy.asarray` gives the matrix itself."""

    def __init__(self, native: _native.Gram, sigma: float) -> None:
        self._native, self.sigma = native, sigma

    def __array__(self, dtype: type | None = None, copy: bool | None = None) -> NDArray[np.float64]:
        entries = self.sigma * self._native.dense()
        return np.asarray(entries.reshape(math.isqrt(entries.size), -1), dtype=dtype)


def _positive(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 < value < math.inf:
            raise ValueError(f"expected {name} above 0, not {value}")


def _natives(grams: Sequence[Gram]) -> list[_native.Gram]:
    if not all(isinstance(gram, Gram) for gram in grams):
        raise TypeError("expected the matrices that hankel_gram and mean give")
    if len({gram.sigma for gram in grams}) > 1:
        raise ValueError("expected matrices of one sigma")
    return [gram._native for gram in grams]


def hankel_gram(series: ArrayLike, rows: int = 9, sigma: float = 0.01) -> Gram:
    """H H' / |H H'| + sigma I, for the block Hankel matrix H of a series of samples x numbers (Zhang et al. 2016)."""
    samples = _arguments.array(series, 2, "an array of samples x numbers", np.float64)
    _positive(rows=rows, sigma=sigma, numbers=samples.shape[1])
    return Gram(_native.Gram(samples, rows, sigma), sigma)


def divergence(one: Gram, other: Gram, metric: str = "jbld") -> float:
    """`jbld`, `kldm`, or the square of the distance `airm` or `lerm`."""
    first, second = _natives([one, other])
    return first.divergence(second, json.dumps(metric))


def mean(grams: Sequence[Gram], metric: str = "jbld") -> Gram:
    """The matrix with the least sum of divergences from these."""
    return Gram(_native.Gram.mean(_natives(grams), json.dumps(metric)), grams[0].sigma)


def _shapes(
    trajectories: Iterable[ArrayLike], reflect: bool
) -> tuple[list[NDArray[np.float32]], str, tuple[int, ...]]:
    """Each as centred shapes with a row for each frame, their metric, and the joints and dimensions of a frame."""
    expected = "an array of frames x joints x 2 or 3 finite numbers"
    arrays = [_arguments.array(one, 3, expected) for one in trajectories]
    sizes = {one.shape[1:] for one in arrays}
    if len(sizes) != 1:
        raise ValueError(f"expected trajectories with the same joints, not with frames of {sorted(sizes)}")
    size = sizes.pop()
    if size[1] not in (2, 3) or not all(one.size and np.isfinite(one).all() for one in arrays):
        raise ValueError(f"expected each trajectory to be {expected}")
    if size[1] == 3 and not reflect:
        raise ValueError("expected reflect=True for joints in 3D")
    metric = "shape3" if size[1] == 3 else "shape2" if reflect else "rotation2"
    return (
        [(one - one.mean(axis=1, keepdims=True)).reshape(len(one), -1) for one in arrays],
        json.dumps(metric),
        size,
    )


def shape_distance(one: ArrayLike, other: ArrayLike, reflect: bool = True) -> float:
    """The distance between two centred frames on the fixed-rank manifold (Szczapa et al. 2019).

    Without `reflect`, frames in 2D are only rotated on to each other.
    """
    frames = [
        _arguments.array(frame, 2, "an array of joints x 2 or 3 numbers")[None] for frame in (one, other)
    ]
    (first, second), metric, _ = _shapes(frames, reflect)
    return _native.shape_distance(first[0], second[0], metric)


def _costs(
    X: Sequence[ArrayLike], Y: Sequence[ArrayLike] | None, reflect: bool, sigma: float | None
) -> NDArray[np.float64]:
    shapes, metric, _ = _shapes([*X, *([] if Y is None else Y)], reflect)
    _positive(trajectories=min(len(X), len(X if Y is None else Y)))
    return np.array(
        _native.alignment_costs(shapes[: len(X)], shapes if Y is None else shapes[len(X) :], metric, sigma)
    )


def log_gak(
    X: Sequence[ArrayLike], Y: Sequence[ArrayLike] | None = None, sigma: float = 0.3, reflect: bool = True
) -> NDArray[np.float64]:
    """The logarithm of the Global Alignment Kernel, not normalised, between each of `X` and each of `Y` or `X`."""
    _positive(sigma=sigma)
    return -_costs(X, Y, reflect, sigma)


def dtw(
    X: Sequence[ArrayLike], Y: Sequence[ArrayLike] | None = None, reflect: bool = True
) -> NDArray[np.float64]:
    """The least sum of squared shape distances along any alignment, between each of `X` and each of `Y` or `X`."""
    return _costs(X, Y, reflect, None)


def trajectory_mean(X: Sequence[ArrayLike], frames: int, reflect: bool = True) -> NDArray[np.float32]:
    """The trajectory of so many frames whose DTW costs to these have a locally least sum."""
    _positive(frames=frames)
    shapes, metric, size = _shapes(X, reflect)
    return np.array(_native.trajectory_mean(shapes, metric, frames), dtype=np.float32).reshape(frames, *size)
