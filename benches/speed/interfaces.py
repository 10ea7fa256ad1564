"""The table of interfaces: every way in, with the built-in model."""

from collections.abc import Callable
from functools import partial

from . import live, studio
from .commands import import_msr, play, python_frame, start_up
from .messages import Feed
from .rig import Cost, Data, Rig

HEADER = ["Work", "Time and peak memory"]
FEEDS = {
    "json-3d": ("JSON, 3D", Feed()),
    "json-2d": ("JSON, 2D", Feed(flat=True)),
    "openpose": ("OpenPose, 2D", Feed(True, "openpose")),
    "msgpack-3d": ("MessagePack, 3D", Feed(False, "msgpack")),
    "msgpack-2d": ("MessagePack, 2D", Feed(True, "msgpack")),
    "people": ("JSON, 2D, ten people", Feed(flat=True, people=10)),
}
CALLS = {
    "decode/json-3d": "`Decoder::decode`: JSON, 3D",
    "decode/json-2d": "`Decoder::decode`: JSON, 2D",
    "decode/openpose-2d": "`Decoder::decode`: OpenPose, 2D",
    "decode/msgpack-3d": "`Decoder::decode`: MessagePack, 3D",
    "builtin/decision-3d": "`Recognizer::push`, the two frames of a decision: 3D",
    "builtin/decision-2d": "`Recognizer::push`, the two frames of a decision: 2D",
    "builtin/classify": "`Model::classify`, a clip of 3 s",
    "builtin/load": "`model_from_bytes`",
}


def from_file(feed: Feed, rig: Rig) -> Cost:
    return play(rig, None, feed).frame


def in_python(people: int, rig: Rig) -> Cost:
    return Cost(python_frame(rig, people))


def call(name: str, rig: Rig) -> Cost:
    return Cost(rig.kernel(name))


ROWS: dict[str, tuple[str, Callable[[Rig], Cost]]] = {
    **{
        f"file-{name}": (f"`run`, a frame from a file: {title}", partial(from_file, feed))
        for name, (title, feed) in FEEDS.items()
        if feed.form != "msgpack"
    },
    **{
        f"zeromq-{name}": (f"`run`, a frame over ZeroMQ: {title}", partial(live.frame_cost, feed=feed))
        for name, (title, feed) in FEEDS.items()
    },
    "websocket": (
        "`run`, a frame over WebSocket: JSON, 2D",
        partial(live.frame_cost, feed=Feed(flat=True), websocket=True),
    ),
    "websocket-people": (
        "`run`, a frame over WebSocket: JSON, 2D, ten people",
        partial(live.frame_cost, feed=FEEDS["people"][1], websocket=True),
    ),
    "python": ("`Recognizer.push` in Python, a frame: 2D", partial(in_python, 1)),
    "python-people": ("`Recognizer.push` in Python, a frame: 2D, ten people", partial(in_python, 10)),
    "studio": (
        "The studio, from the end of a take to a model: 36 takes",
        partial(studio.lesson, data=Data()),
    ),
    "studio-data": (
        "The studio, from the end of a take to a model: 360 takes",
        partial(studio.lesson, data=Data(subjects=30)),
    ),
    "start": ("Start-up", partial(start_up, model=None)),
    "import": ("`import`, 560 clips of 40 frames", partial(import_msr, count=560)),
    "import-data": ("`import`, 5,600 clips", partial(import_msr, count=5600)),
    **{f"library-{name.replace('/', '-')}": (title, partial(call, name)) for name, title in CALLS.items()},
}
