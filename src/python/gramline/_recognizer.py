"""Frames in, events out, with no socket."""

import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Camera, Layout, Path, Strictness
from ._model import Model, load_model

Event = dict[str, Any]

_EXPECTED = "an array of joints x 2 to 4 numbers, or of people x joints x 2 to 4 numbers"
_NOBODY = np.zeros((0, 0, 0), dtype=np.float32)
# These describe a message, and here there is none.
_ENVELOPE = ("stream", "seq", "sent")


def _decode(events: list[bytes]) -> list[Event]:
    return [
        {key: value for key, value in json.loads(event).items() if key not in _ENVELOPE} for event in events
    ]


class Recognizer:
    """Follows the people in one stream, and says when each starts and ends a gesture.

    `raw` says what a joint's numbers are where three could be either: `"xyc"` or `"xyz"`.
    With `scores`, each decision also gives an event with every label's score.
    """

    def __init__(
        self,
        model: Model | Path = "builtin:uav",
        *,
        layout: Layout,
        raw: str | None = None,
        camera: Camera | None = None,
        strictness: Strictness | None = None,
        scores: bool = False,
    ) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        options, levels = (
            _arguments.options(layout, raw=raw),
            _arguments.encode(**_arguments.strictness(strictness)),
        )
        self._native = _native.Recognizer(
            self.model._native, options, _arguments.camera(camera), levels, scores
        )

    def push(
        self, joints: ArrayLike | None, t: float | None = None, ids: Sequence[int | str] | None = None
    ) -> list[Event]:
        """Takes one frame, and gives the events that it decides, as the daemon would publish them.

        `joints` is one person or several, with NaN for a missing joint, or `None` if nobody is in view.
        `t` is in seconds, and is by default the time of the call. Without `ids`, people are tracked by position.
        """
        people = _NOBODY if joints is None else _arguments.numbers(joints, _EXPECTED)
        if not people.size:
            people = _NOBODY
        elif people.ndim == 2:
            people = people[None]
        elif people.ndim != 3:
            raise ValueError(f"expected {_EXPECTED}, not an array of shape {people.shape}")
        if ids is not None and len(ids) != len(people):
            raise ValueError(f"expected {len(people)} ids, one for each person, not {len(ids)}")
        events = self._native.push(people, time.monotonic() if t is None else t, () if ids is None else ids)
        return _decode(events) if events else []

    def close(self) -> list[Event]:
        """Ends the stream, and gives the `end` of each active gesture. Frames may follow, on any clock."""
        return _decode(self._native.close())
