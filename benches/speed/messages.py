"""Endless streams of messages, from a simulated person whom no model was trained on."""

import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgpack

from .rig import Data, Rig

RATE = 30


@dataclass(frozen=True)
class Feed:
    """What a camera sends. The form is json, openpose or msgpack."""

    flat: bool = False
    form: str = "json"
    people: int = 1


@cache
def frames(rig: Rig, flat: bool) -> list[dict[str, Any]]:
    recording = rig.dataset(Data(flat, subjects=1, first=1000)) / "1000.jsonl"
    return [json.loads(line) for line in recording.read_text().splitlines()]


def aside(person: dict[str, Any], place: int) -> dict[str, Any]:
    """The same person, standing further along: in metres, or in pixels."""
    step = {3: 2, 2: 1000}
    joints = [
        joint and [round(joint[0] + place * step[len(joint)], 4), *joint[1:]] for joint in person["joints"]
    ]
    return person | {"joints": joints} if place else person


def keypoints(person: dict[str, Any]) -> dict[str, Any]:
    numbers = [
        number for joint in person["joints"] for number in ([*joint, 0.873512] if joint else [0, 0, 0])
    ]
    return {"person_id": [-1], "pose_keypoints_2d": numbers}


@cache
def stream(rig: Rig, feed: Feed) -> Callable[[int], bytes]:
    """The message of each frame number. Only its time is encoded when it is asked for."""
    source, tails = frames(rig, feed.flat), []
    for number, frame in enumerate(source):
        people = [aside(source[number - 90 * place]["people"][0], place) for place in range(feed.people)]
        message = {"t": 0.0, "layout": frame["layout"], "people": people}
        if feed.form == "openpose":
            message = {"t": 0.0, "version": 1.3, "people": [keypoints(person) for person in people]}
        if feed.form == "msgpack":
            tails.append(msgpack.packb(message)[12:])
        else:
            tails.append(json.dumps(message, separators=(",", ":")).encode().removeprefix(b'{"t":0.0'))

    def encode(number: int) -> bytes:
        t = number / RATE
        head = b"\x83\xa1t\xcb" + struct.pack(">d", t) if feed.form == "msgpack" else b'{"t":%.6f' % t
        return head + bytes(tails[number % len(tails)])

    return encode


@cache
def recording(rig: Rig, feed: Feed, count: int) -> Path:
    path, message = rig.path(".jsonl"), stream(rig, feed)
    path.write_bytes(b"".join(message(number) + b"\n" for number in range(count)))
    return path
