"""Writes tslearn_values.json: random trajectories, and tslearn 0.11's GAK and DTW between them.

pip install tslearn==0.11.0 && python tests/suite/fixed_rank/tslearn_values.py
"""

import json
from pathlib import Path

import numpy as np
from tslearn.metrics import dtw, dtw_path_from_metric, unnormalized_gak
from tslearn.metrics._gak import _njit_log_gak_from_gram_matrix

WIDTH = 12
DIMS = {"shape2": 2, "shape3": 3}


def shape_costs(a, b, dims):
    """Squared quotient distances between all frames, by singular values."""
    a, b = a.reshape(len(a), -1, dims), b.reshape(len(b), -1, dims)
    nuclear = np.linalg.svd(np.einsum("inp,jnq->ijpq", a, b), compute_uv=False).sum(-1)
    return np.maximum((a**2).sum((1, 2))[:, None] + (b**2).sum((1, 2)) - 2 * nuclear, 0)


def cost(a, b, metric, sigma):
    """Minus the logarithm of GAK or, without a bandwidth, DTW's sum of squared distances."""
    if metric == "euclidean":
        # tslearn divides by 2 sigma^2, and the paper by sigma^2.
        return -np.log(unnormalized_gak(a, b, sigma / np.sqrt(2))) if sigma else dtw(a, b) ** 2
    squared = shape_costs(a, b, DIMS[metric])
    if not sigma:
        return dtw_path_from_metric(squared, metric="precomputed")[1]
    half = np.exp(-squared / sigma**2) / 2
    return -_njit_log_gak_from_gram_matrix(np.log(half / (1 - half)))


def main():
    random = np.random.default_rng(2019)
    start = random.uniform(-0.5, 0.5, WIDTH)
    walks = [(start + random.normal(0, 0.05, (n, WIDTH)).cumsum(0)).round(3) for n in (1, 7, 18, 33)]
    cases = [
        {
            "metric": metric,
            "alignment": {"gak": {"sigma": sigma}} if sigma else "dtw",
            "costs": [[round(float(cost(a, b, metric, sigma)), 8) for b in walks] for a in walks],
        }
        for metric in ("euclidean", *DIMS)
        for sigma in (None, 0.3, 2.0)
    ]
    values = {"trajectories": [walk.tolist() for walk in walks], "cases": cases}
    Path(__file__).with_suffix(".json").write_text(json.dumps(values, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
