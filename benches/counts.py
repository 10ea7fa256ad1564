"""Compares the built-in model's counts on UAV-Gesture with the peaks of the wrists' height.

    python benches/counts.py DATA/uav-gesture

Nobody has counted these clips, so the truth here is model-labelled. GRAMLINE names the binary. It needs NumPy and SciPy.
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

UNCOUNTED = {"hover", "land", "all_clear", "not_clear"}


def peaks(recording: Path) -> int:
    """Of the wrist that moves most: tops that stand out by a third of its range."""
    table = np.genfromtxt(recording, delimiter=",", names=True)
    heights = [table["neck_y"] - table[f"{side}_wrist_y"] for side in ("left", "right")]
    height = max((median_filter(one[np.isfinite(one)], 5) for one in heights), key=np.std)
    low, high = np.percentile(height, [2, 98])
    return len(find_peaks(height, prominence=(high - low) / 3)[0])


def main() -> None:
    folder = Path(sys.argv[1])
    with (folder / "labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] not in UNCOUNTED]
    right = 0
    for row in rows:
        recording = folder / row["recording"]
        command = [os.environ.get("GRAMLINE", "gramline"), "run", "--input", str(recording), "--output", "-"]
        events = map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines())
        count = sum(event.get("count", 0) for event in events if event["label"] == row["label"])
        right += abs(count - peaks(recording)) <= 1
    print(f"{right} of {len(rows)} clips are counted to within one")


if __name__ == "__main__":
    main()
