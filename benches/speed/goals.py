"""The table of goals: gramline beside its peers."""

from collections.abc import Callable
from functools import partial

from . import live
from .commands import classify, play
from .figures import cost, digits, duration, verdict
from .messages import RATE, Feed
from .rig import Data, Rig

HEADER = ["Work", "gramline", "Beside", "Goal", "Result"]
ZHANG = Data(classes=20, subjects=14, take=40 / RATE, rest=0)
CLIPS = Data(classes=10, subjects=20, take=32 / RATE, rest=0)
HOUR = Data(subjects=50, take=3, rest=3)


def faster(work: str, ours: float, peer: str, theirs: float, goal: int, note: str = "") -> list[str]:
    result = verdict(f"{digits(theirs / ours)} times{note}", theirs >= goal * ours)
    return [work, duration(ours), f"{peer}: {duration(theirs)}", f"{goal} times as fast", result]


def within_twice(
    work: str, ours: float, peer: str, theirs: float, tails: tuple[str, str] = ("", "")
) -> list[str]:
    result = verdict(f"{ours / theirs:.2f} times as long", ours <= 2 * theirs)
    beside = f"{peer}: {duration(theirs)}{tails[1]}"
    return [work, duration(ours) + tails[0], beside, "at most twice as long", result]


def hankel_seconds(rig: Rig, method: str) -> float:
    model, _ = rig.trained(ZHANG, f"--method={method}", "--rows=9", f"--window={40 / RATE}")
    return play(rig, model, Feed()).decision


def hankel(method: str, goal: int, rig: Rig) -> list[str]:
    ours, theirs = hankel_seconds(rig, method), rig.peer("decision", method)
    return faster(f"{method.upper()} decision", ours, "pyRiemann `MDM.predict`", theirs, goal)


def floor(rig: Rig) -> list[str]:
    ours, theirs = hankel_seconds(rig, "jbld"), rig.kernel("hankel/floor")
    return within_twice("JBLD decision", ours, "reading the class factors once", theirs)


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
    return faster("Default recogniser decision", ours, "aeon MiniRocket", rig.peer("minirocket"), 10)


def latency(rig: Rig) -> list[str]:
    (ours, our_tail), (theirs, their_tail) = live.latency(rig)
    tails = (f", p99 {duration(our_tail)}", f", p99 {duration(their_tail)}")
    return within_twice("Frame sent to `scores` received", ours, "a pyzmq relay", theirs, tails)


def streams(rig: Rig) -> list[str]:
    frame, shed = live.crowd(rig, 500)
    result = verdict(f"{shed} shed, {frame.megabytes:.0f} MB", not shed and (frame.megabytes or 0) < 200)
    load = f"{frame.seconds * 500 * RATE:.0%} of a core"
    return ["500 streams at 30 Hz, two cores", load, "", "nothing shed, under 200 MB", result]


def rest(rig: Rig) -> list[str]:
    share = live.rest(rig)
    return ["No input", f"{share:.2%} of a core", "", "under 1%", verdict(f"{share:.2%}", share < 0.01)]


def training(work: str, data: Data, goal: int, rig: Rig) -> list[str]:
    _, spent = rig.trained(data, "--method=auto")
    result = verdict(duration(spent.seconds), spent.seconds < goal)
    return [f"Training on {work}, two cores", cost(spent), "", f"under {goal} s", result]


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
    "latency": latency,
    "streams": streams,
    "rest": rest,
    "train-hour": partial(training, "an hour of recordings", HOUR, 20),
    "train-takes": partial(training, "three takes of twelve gestures", Data(), 2),
}
