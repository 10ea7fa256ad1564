"""Puts arguments into the forms that the native module takes."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path = str | PathLike[str]
Layout = str | Mapping[str, Any]
"""A layout's name, or its `joints` and `axes` as a configuration file gives them."""
Camera = Mapping[str, Any]
"""Any of `mirror`, `rotate`, `aspect` and `min_confidence`."""
Strictness = float | Mapping[str, float]
"""One value for all labels, or values by label."""


def encode(**settings: object) -> str:
    """The settings that were given, as JSON."""

    def plain(value: object) -> object:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise TypeError(
            f"expected a number, a string or a dictionary as a setting, not {type(value).__name__}"
        )

    return json.dumps({key: value for key, value in settings.items() if value is not None}, default=plain)


def options(layout: Layout | None, **others: object) -> str:
    if isinstance(layout, Mapping):
        return encode(layout="custom", layouts={"custom": dict(layout)}, **others)
    return encode(layout=layout, **others)


def camera(settings: Camera | None) -> str:
    return encode(**(settings or {}))


def strictness(value: Strictness | None) -> dict[str, object]:
    return {"labels": dict(value)} if isinstance(value, Mapping) else {"all": value}


def numbers(values: ArrayLike, expected: str, dtype: type = np.float32) -> NDArray[Any]:
    """A contiguous array."""
    try:
        return np.ascontiguousarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise TypeError(f"expected {expected}: {error}") from None


def array(values: ArrayLike, axes: int, expected: str, dtype: type = np.float32) -> NDArray[Any]:
    """A contiguous array with so many axes."""
    found = numbers(values, expected, dtype)
    if found.ndim != axes:
        raise ValueError(f"expected {expected}, not an array of shape {found.shape}")
    return found


def clips(values: Iterable[ArrayLike]) -> list[NDArray[np.float32]]:
    expected = "an array of frames x joints x 2 to 4 numbers"
    if not isinstance(values, Iterable):
        raise TypeError(f"expected a list of clips, each {expected}, not {type(values).__name__}")
    return [array(clip, 3, f"clip {index} to be {expected}") for index, clip in enumerate(values)]


def rows(
    count: int, labels: Iterable[object], subjects: Iterable[object] | None
) -> list[tuple[str, str | None]]:
    """The label and the subject of each of so many clips."""
    names = [str(label) for label in labels]
    people = [None] * count if subjects is None else [None if one is None else str(one) for one in subjects]
    for what, given in (("labels", names), ("subjects", people)):
        if len(given) != count:
            raise ValueError(f"expected {count} {what}, one for each clip, not {len(given)}")
    return list(zip(names, people, strict=True))
