"""The peers. `python -m speed.peers FUNCTION ARGUMENT...` runs one in a process of its own, and prints its answer."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ROWS, SIGMA, TOLERANCE = 9, 0.01, 1e-6
PYRIEMANN_NAMES = {"jbld": "logdet", "airm": "riemann", "lerm": "logeuclid", "kldm": "kullback_sym"}
RANDOM = np.random.default_rng(1)


def best(work: Callable[[], object], times: int) -> float:
    """The quickest of so many calls, so that compiling and cold caches do not count."""

    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(times))


def gram(velocities: Any) -> Any:
    hankel = np.stack([velocities[at : at + ROWS].ravel() for at in range(len(velocities) - ROWS + 1)], 1)
    product = hankel @ hankel.T
    return product / np.linalg.norm(product) + SIGMA * np.eye(len(product))


def decision(method: str) -> float:
    """One window's matrix, already made, against 20 class means."""
    from pyriemann.classification import MDM

    means = np.stack([np.mean([*map(gram, RANDOM.normal(size=(14, 39, 57)))], 0) for _ in range(20)])
    classifier = MDM(metric={"mean": "euclid", "distance": PYRIEMANN_NAMES[method]}).fit(means, np.arange(20))
    window = gram(RANDOM.normal(size=(39, 57)))[None]
    return best(lambda: classifier.predict(window), 2)


def mean(method: str, folder: str) -> tuple[float, float]:
    """The seconds for the mean that the kernels' benchmark found, and how far the two means differ."""
    from pyriemann.geometry import mean as means

    clips = np.array(json.loads(Path(folder, "velocities.json").read_text()))
    grams, find = np.stack([*map(gram, clips)]), getattr(means, f"mean_{PYRIEMANN_NAMES[method]}")
    began = time.perf_counter()
    theirs = find(grams, tol=TOLERANCE, maxiter=500)
    seconds = time.perf_counter() - began
    ours = np.reshape(json.loads(Path(folder, f"mean-{method}.json").read_text()), theirs.shape)
    return seconds, float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))


def gak() -> float:
    """A clip of 32 frames against 200."""
    from tslearn.metrics import cdist_gak

    clips = RANDOM.normal(size=(201, 32, 60)) * 0.05
    return best(lambda: cdist_gak(clips[:1], clips[1:], sigma=1.0), 20)


def minirocket() -> float:
    """The features alone of one window of 57 channels and 32 frames."""
    from aeon.transformations.collection.convolution_based import MiniRocket

    windows = RANDOM.normal(size=(37, 57, 32)).astype(np.float32)
    transformer = MiniRocket(random_state=1).fit(windows[1:])
    return best(lambda: transformer.transform(windows[:1]), 200)


def blas() -> str:
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own)
    from threadpoolctl import threadpool_info

    found = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return ", ".join(
        sorted({f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')})" for pool in found})
    )


def answer(functions: dict[str, Any]) -> None:
    print(json.dumps(functions[sys.argv[1]](*sys.argv[2:])))


if __name__ == "__main__":
    answer(globals())
