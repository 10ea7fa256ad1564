"""The cost of one more frame or clip through the command line or Python, start-up apart."""

import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from .messages import Feed, frames, recording
from .rig import Cost, Data, Rig

# A long run lasts at least this much longer than a short one.
APART = 0.2


@dataclass(frozen=True)
class Playing:
    """The cost of a frame, and the decisions that a frame brings."""

    frame: Cost
    decisions: float

    @property
    def decision(self) -> float:
        return self.frame.seconds / self.decisions


def using(model: Path | None) -> list[object]:
    return ["--model", model] if model else []


@cache
def play(rig: Rig, model: Path | None, feed: Feed, lead: int = 60) -> Playing:
    """`run --scores` on a file: a long one less its first `lead` frames, which fill the window."""
    events = rig.folder / "events.jsonl"

    def run(count: int) -> tuple[Cost, int]:
        args = ["run", *using(model), "--scores", "--input", recording(rig, feed, count), "--output"]
        events.unlink(missing_ok=True)
        first = rig.once(*args, events)
        decisions = events.read_bytes().count(b'"type":"scores"')
        return (first if first.seconds > 1 else min(first, rig.once(*args, events))), decisions

    (short, before), count = run(lead), 128
    enough = max(APART, short.seconds / 2)
    while True:
        long, after = run(lead + count)
        apart = long.seconds - short.seconds
        if apart > enough:
            return Playing(Cost(apart / count, long.megabytes), (after - before) / count)
        count *= 2 if apart > enough / 2 else 4 if apart > enough / 4 else 8


@cache
def clips(rig: Rig, data: Data, repeats: int) -> Path:
    """A data set of one new subject's takes, so many times over. Each repeat is read anew."""
    source, folder = rig.dataset(replace(data, subjects=1, first=1000, rest=0)), rig.path()
    header, *rows = (source / "labels.csv").read_text().splitlines()
    folder.mkdir()
    for repeat in range(repeats):
        (folder / f"{repeat}-1000.jsonl").hardlink_to(source / "1000.jsonl")
    lines = [header, *(f"{repeat}-{row}" for repeat in range(repeats) for row in rows)]
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@cache
def classify(rig: Rig, model: Path, data: Data) -> Cost:
    """`classify` of one more clip, reading included."""
    data = replace(data, classes=min(data.classes, 12), subjects=1)

    def run(repeats: int) -> Cost:
        return min(rig.once("classify", "--model", model, clips(rig, data, repeats)) for _ in range(2))

    short, repeats = run(1), 1
    while True:
        long = run(1 + repeats)
        apart = long.seconds - short.seconds
        if apart > APART / 2:
            return Cost(apart / (repeats * data.classes), long.megabytes)
        repeats *= 4


def python_frame(rig: Rig, people: int = 1) -> float:
    """The seconds of a frame through the Python package."""
    return float(
        rig.package("frame", rig.dataset(Data(flat=True, subjects=1, first=1000, take=5, rest=0)), people)
    )


def start_up(rig: Rig, model: Path | None) -> Cost:
    """From the call to the end of half a second of frames."""
    return rig.best("run", *using(model), "--input", recording(rig, Feed(), 15), "--output", "-")


def import_msr(rig: Rig, count: int) -> Cost:
    """`import` of so many clips of 40 frames, in the form of MSR Action3D."""
    joints = [
        joint or [0, 0, 0] for frame in frames(rig, False)[:40] for joint in frame["people"][0]["joints"]
    ]
    text, download = "".join(f"{x:.6f} {y:.6f} {z:.6f} 1\n" for x, y, z in joints), rig.path()
    download.mkdir()
    for clip in range(count):
        (download / f"a{clip % 20 + 1:02}_s{clip // 20 + 11}_e01_skeleton3D.txt").write_text(text)
    cost = rig.once("import", "msr-action3d", download, "-o", rig.path())
    shutil.rmtree(download)
    return cost
