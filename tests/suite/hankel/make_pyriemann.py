"""Print pyriemann.json: seeded series, with pyRiemann's distances and means of their Gram matrices."""

import json

import numpy as np
import pyriemann
from numpy.typing import NDArray
from pyriemann.geometry import distance, mean

WIDTH, ROWS = 3, 4
# Samples in each series. The first set spans less than the whole space, and the second has more columns than rows.
CASES = [(0.01, [5, 6, 7]), (0.01, [9, 14, 30, 21]), (0.0001, [8, 12, 25])]


def gram(series: NDArray[np.float64], sigma: float) -> NDArray[np.float64]:
    hankel = np.stack([series[j : j + ROWS].ravel() for j in range(len(series) - ROWS + 1)], axis=1)
    outer = hankel @ hankel.T
    return np.asarray(outer / np.linalg.norm(outer) + sigma * np.eye(len(outer)))


def case(sigma: float, lengths: list[int], random: np.random.Generator) -> dict[str, object]:
    series = [random.normal(size=(length, WIDTH)).cumsum(axis=0).round(3) for length in lengths]
    grams = np.stack([gram(one, sigma) for one in series])
    means = {
        "jbld": (mean.mean_logdet(grams, tol=1e-12, maxiter=5000), distance.distance_logdet, 2),
        "airm": (mean.mean_riemann(grams, tol=1e-11, maxiter=5000), distance.distance_riemann, 2),
        "lerm": (mean.mean_logeuclid(grams), distance.distance_logeuclid, 2),
        "kldm": (mean.mean_kullback_sym(grams), distance.distance_kullback_sym, 1),
    }
    answers = [
        {
            "metric": metric,
            "mean": [float(f"{x:.10g}") for x in centre.ravel()],
            "from_mean": [between(x, centre) ** power for x in grams],
            "first_two": between(grams[0], grams[1]) ** power,
        }
        for metric, (centre, between, power) in means.items()
    ]
    return {
        "hankel": {"width": WIDTH, "rows": ROWS, "sigma": sigma},
        "series": [one.ravel().tolist() for one in series],
        "answers": answers,
    }


if __name__ == "__main__":
    generator = np.random.default_rng(2016)
    cases = [case(sigma, lengths, generator) for sigma, lengths in CASES]
    print(json.dumps({"pyriemann": pyriemann.__version__, "cases": cases}, separators=(",", ":")))
