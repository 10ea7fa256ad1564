"""Long recordings joined from msrc12's, and the keys of a user who judges suggestions by its labels.

Run as a script, it measures Suggest for every subject, through the studio's own requests:

    python tests/python/long_recording.py target/release/gramline ../shared/data
"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
import urllib.request
from collections import Counter
from pathlib import Path

NAME = "long.csv"


def rows_of(folder):
    with (folder / "labels.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(folder, rows):
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)


def join(data, subject, folder, labels=12):
    """Joins a subject's first recording of each gesture, marks three spans of each, and returns the rest."""
    rows = [row for row in rows_of(data / "msrc12") if row["subject"] == subject]
    first = {}
    for row in rows:
        first.setdefault(row["label"], row["recording"])
    folder.mkdir()
    marked, rest, offset = [], [], 0
    with (folder / NAME).open("w") as joined:
        for recording in list(first.values())[:labels]:
            with gzip.open(data / "msrc12" / recording, "rt") as file:
                header, *lines = file
            joined.write("" if offset else header)
            for line in lines:
                t, joints = line.split(",", 1)
                joined.write(f"{offset + float(t):.4f},{joints}")
            spans = [
                {
                    "label": row["label"],
                    **{edge: round(offset + float(row[edge]), 3) for edge in ("start", "end")},
                }
                for row in rows
                if row["recording"] == recording
            ]
            marked += spans[:3]
            rest += spans[3:]
            offset += float(t) + 1 / 30
    write_rows(folder, [{"recording": NAME, **span} for span in marked])
    return rest


def overlap(one, other):
    """Intersection over union."""
    starts, ends = ([float(span[edge]) for span in (one, other)] for edge in ("start", "end"))
    return max(min(ends) - max(starts), 0) / (max(ends) - min(starts))


def verdict(suggestion, rest):
    """The label of the performance that a suggestion lies on, which leaves `rest`, or else `none`."""
    best = max(rest, key=lambda span: overlap(span, suggestion), default=None)
    if best is None or overlap(best, suggestion) < 1 / 3:
        return "none"
    rest.remove(best)
    return best["label"]


def measure(binary, data, subject, folder):
    rest = join(data, subject, folder)
    counts = Counter(rest=len(rest))
    command = [binary, "studio", folder, "--http", "127.0.0.1:0", "--input", f"ipc://{folder}.camera"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as studio:
        url = studio.stdout.readline().strip()

        def post(path, value):
            request = urllib.request.Request(url + path, json.dumps(value).encode(), {"Origin": url[:-1]})
            with urllib.request.urlopen(request) as response:
                return json.load(response)

        try:
            for round_ in (1, 2):
                edits = []
                for span in post("suggest", {"recording": NAME}):
                    label = verdict(span, rest)
                    counts[
                        "accepted"
                        if label == span["label"]
                        else "rejected"
                        if label == "none"
                        else "corrected"
                    ] += 1
                    edits.append({"after": {**span, "recording": NAME, "label": label}})
                post("edit", {"title": "Judge", "edits": edits})
                counts["keys"] += 1 + len(edits)
                counts[f"after round {round_}"] = counts["rest"] - len(rest)
        finally:
            studio.terminate()
    return counts


if __name__ == "__main__":
    binary, data, *subjects = sys.argv[1:]
    total = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for subject in subjects or sorted({row["subject"] for row in rows_of(Path(data) / "msrc12")}):
            counts = measure(binary, Path(data), subject, Path(scratch) / subject)
            print(subject, dict(counts), flush=True)
            total += counts
    print("all", dict(total))
