"""The table of goals: gramline beside its peers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from . import growth, live
from .commands import classify, play, python_frame
from .figures import cost, digits, duration, verdict
from .messages import RATE, Feed
from .rig import Cost, Data, Rig

HEADER = ["Work", "gramline", "Beside", "Goal", "Result"]
WINDOWS = ("3d", "window")
ZHANG = Data(classes=20, subjects=14, take=40 / RATE, rest=0)
CLIPS = Data(classes=10, subjects=20, take=32 / RATE, rest=0)
HOUR = Data(subjects=50, take=3, rest=3)


def faster(work: str, ours: float, peer: str, theirs: float, goal: int, note: str = "") -> list[str]:
    result = verdict(f"{digits(theirs / ours)} times{note}", theirs >= goal * ours)
    return [work, duration(ours), f"{peer}: {duration(theirs)}", f"{goal} times as fast", result]


def within(
    work: str, ours: float, peer: str, theirs: float, goal: float, tails: tuple[str, str] = ("", "")
) -> list[str]:
    result = verdict(f"{digits(ours / theirs)} times as long", ours <= goal * theirs)
    beside = f"{peer}: {duration(theirs)}{tails[1]}"
    return [work, duration(ours) + tails[0], beside, f"at most {goal} times as long", result]


def hankel_seconds(rig: Rig, method: str) -> float:
    model, _ = rig.trained(ZHANG, f"--method={method}", "--rows=9", f"--window={40 / RATE}")
    return play(rig, model, Feed()).decision


def hankel(method: str, goal: int, rig: Rig) -> list[str]:
    ours, theirs = hankel_seconds(rig, method), rig.peer("decision", method)
    return faster(f"{method.upper()} decision", ours, "pyRiemann `MDM.predict`", theirs, goal)


def floor(rig: Rig) -> list[str]:
    ours, theirs = hankel_seconds(rig, "jbld"), rig.kernel("hankel/floor")
    return within("JBLD decision", ours, "reading the class factors once", theirs, 2)


def mean(method: str, goal: int, rig: Rig) -> list[str]:
    ours = rig.kernel(f"mean/{method}", "--quick")
    theirs, apart = rig.peer("mean", method, str(rig.folder))
    return faster(f"{method.upper()} class mean", ours, "pyRiemann", theirs, goal, f"; equal to {apart:.0e}")


def gak(work: str, seconds: Callable[[Rig], float], rig: Rig) -> list[str]:
    return faster(f"GAK clip against 200: {work}", seconds(rig), "tslearn `cdist_gak`", rig.peer("gak"), 20)


def gak_command(rig: Rig) -> float:
    return classify(rig, rig.trained(CLIPS, "--method=gak")[0], CLIPS).seconds


def default(rig: Rig) -> list[str]:
    ours = play(rig, rig.trained(Data(), "--method=auto")[0], Feed()).decision
    return faster("Default decision", ours, "aeon `MiniRocket.transform`", rig.peer("minirocket"), 25)


def latency(rig: Rig) -> list[str]:
    (ours, our_tail), (theirs, their_tail) = live.latency(rig)
    tails = (f", p99 {duration(our_tail)}", f", p99 {duration(their_tail)}")
    return within("Frame sent to `scores` received", ours, "a pyzmq relay", theirs, 2, tails)


def long_window(method: str, rig: Rig) -> list[str]:
    usual, long = (growth.run(growth.SIZES[size], rig, method).seconds for size in WINDOWS)
    return within(f"{method.upper()} frame at ten times the window", long, "the usual window", usual, 15)


def streams(rig: Rig) -> list[str]:
    count, frame = live.most_streams(rig, 2000)
    load = f"{frame.seconds * count * RATE:.0%} of the core, {frame.megabytes:.0f} MB"
    return ["Streams at 30 Hz with nothing shed", load, "", "2,000", verdict(f"{count:,}", count >= 2000)]


def over_zeromq(rig: Rig, baseline: Rig) -> list[str]:
    ours, theirs = (live.frame_cost(build, Feed(flat=True)).seconds for build in (rig, baseline))
    return within("A frame over ZeroMQ", ours, "the baseline", theirs, 0.5)


def through_python(rig: Rig) -> list[str]:
    return within(
        "A frame through Python", python_frame(rig), "Rust", rig.kernel("builtin/decision-2d") / 2, 1.5
    )


def python_predict(rig: Rig) -> list[str]:
    ours, theirs = rig.package(
        "predict", rig.dataset(ZHANG), rig.dataset(replace(ZHANG, subjects=1, first=1000))
    )
    return faster("JBLD `predict` in Python, a clip", ours, "pyRiemann", theirs, 300)


def rest(rig: Rig) -> list[str]:
    share = live.rest(rig)
    return ["No input", f"{share:.2%} of a core", "", "under 1%", verdict(f"{share:.2%}", share < 0.01)]


def training(work: str, data: Data, goal: Cost, rig: Rig) -> list[str]:
    _, spent = rig.trained(data, "--method=auto")
    result = verdict(duration(spent.seconds), spent.seconds <= goal.seconds)
    if goal.megabytes and spent.megabytes:
        result += ", " + verdict(f"{spent.megabytes:.0f} MB", spent.megabytes <= goal.megabytes)
    return [f"Training on {work}, two cores", cost(spent), "", cost(goal), result]


ROWS: dict[str, Callable[[Rig], list[str]]] = {
    "jbld": partial(hankel, "jbld", 500),
    "kldm": partial(hankel, "kldm", 1000),
    "lerm": partial(hankel, "lerm", 1000),
    "airm": partial(hankel, "airm", 200),
    "floor": floor,
    "mean-jbld": partial(mean, "jbld", 10),
    "mean-airm": partial(mean, "airm", 3),
    "gak-kernel": partial(gak, "the kernel", lambda rig: rig.kernel("align/gak-3d")),
    "gak-avx2": partial(gak, "the kernel, held to AVX2", lambda rig: rig.kernel("align/gak-3d-avx2")),
    "gak-classify": partial(gak, "`classify`, with reading and the SVM", gak_command),
    "default": default,
    **{f"window-{method}": partial(long_window, method) for method in ("jbld", "airm", "lerm", "kldm")},
    "python-frame": through_python,
    "python-predict": python_predict,
    "latency": latency,
    "streams": streams,
    "rest": rest,
    "train-hour": partial(training, "an hour of recordings", HOUR, Cost(20)),
    "train-takes": partial(training, "three takes of twelve gestures", Data(), Cost(1, 80)),
}
