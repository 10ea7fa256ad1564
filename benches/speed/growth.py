"""The table of methods: each command at the usual size, and at ten times one thing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .commands import classify, play, start_up
from .messages import RATE, Feed
from .rig import TWO_CORES, Cost, Data, Rig

METHODS = ["auto", "jbld", "airm", "lerm", "kldm", "gak", "dtw"]
WINDOW = 0.8


@dataclass(frozen=True)
class Size:
    title: str
    data: Data = Data()
    people: int = 1
    window: float = WINDOW

    def flags(self, method: str) -> list[str]:
        """The default recogniser chooses its own windows, unless a long one is being timed."""
        chosen = method == "auto" and self.window == WINDOW
        return [f"--method={method}", *([] if chosen else [f"--window={self.window}"])]

    def model(self, rig: Rig, method: str) -> Path:
        return rig.trained(self.data, *self.flags(method))[0]


SIZES = {
    "3d": Size("3D"),
    "2d": Size("2D", Data(flat=True)),
    "classes": Size("classes × 10", Data(classes=120)),
    "window": Size("window × 10", window=10 * WINDOW),
    "people": Size("people × 10", people=10),
    "length": Size("clip length × 10", Data(take=20)),
    "data": Size("training data × 10", Data(subjects=30)),
}


def train(size: Size, rig: Rig, method: str) -> Cost:
    return rig.trained(size.data, *size.flags(method))[1]


def run(size: Size, rig: Rig, method: str) -> Cost:
    return play(
        rig,
        size.model(rig, method),
        Feed(size.data.flat, people=size.people),
        round((size.window + 1) * RATE),
    ).frame


def clip(size: Size, rig: Rig, method: str) -> Cost:
    return classify(rig, size.model(rig, method), size.data)


def start(size: Size, rig: Rig, method: str) -> Cost:
    return start_up(rig, size.model(rig, method))


def evaluate(flags: list[str], size: Size, rig: Rig, method: str) -> Cost:
    return rig.best("eval", rig.dataset(size.data), "--folds=3", *flags, *size.flags(method), cores=TWO_CORES)


COMMANDS: list[tuple[str, str, Callable[[Size, Rig, str], Cost], str]] = [
    ("train", "`train`", train, "3d 2d classes window length data"),
    ("run", "`run`, a frame", run, "3d 2d classes window people data"),
    ("classify", "`classify`, a clip", clip, "3d 2d classes length data"),
    ("eval", "`eval`", partial(evaluate, []), "3d 2d data"),
    ("eval-stream", "`eval --stream`", partial(evaluate, ["--stream"]), "3d"),
    ("start", "Start-up", start, "3d classes"),
]

ROWS = {
    f"{name}-{size}": (f"{title}: {SIZES[size].title}", partial(measure, SIZES[size]))
    for name, title, measure, sizes in COMMANDS
    for size in sizes.split()
}
