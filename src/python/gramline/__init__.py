"""Turns skeleton streams into gesture labels. See docs/python.md."""

from typing import TYPE_CHECKING

from . import geometry
from ._dataset import Clips, load_dataset, save_dataset
from ._model import Model, load_model, train
from ._recognizer import Recognizer

if TYPE_CHECKING:
    from ._classifier import Classifier

__all__ = [
    "Classifier",
    "Clips",
    "Model",
    "Recognizer",
    "geometry",
    "load_dataset",
    "load_model",
    "save_dataset",
    "train",
]


def __getattr__(name: str) -> object:
    # scikit-learn takes a second to load, which the command and a webcam's loop should not wait for.
    if name == "Classifier":
        from ._classifier import Classifier

        return Classifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
