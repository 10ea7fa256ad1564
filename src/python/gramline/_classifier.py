"""A scikit-learn classifier of clips."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _arguments, _native
from ._arguments import Camera, Layout
from ._model import Model


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each clip its best label.

    A clip is an array of frames x joints x numbers, with NaN for a missing joint, and clips may differ in
    length. The parameters are the flags of `gramline train`, and what is `None` is chosen from the data.
    `model_` is the fitted `Model`. With `clips_only` it is fitted sooner, but finds nothing in a stream.
    """

    def __init__(
        self,
        layout: Layout = "kinect-v1",
        fps: float = 15,
        method: str = "auto",
        *,
        raw: str | None = None,
        camera: Camera | None = None,
        rows: int | None = None,
        sigma: float | None = None,
        smooth: float | None = None,
        means: bool = False,
        align: str | None = None,
        window: float | None = None,
        rate: float | None = None,
        clips_only: bool = False,
    ) -> None:
        self.layout, self.fps, self.method, self.raw, self.camera = layout, fps, method, raw, camera
        self.rows, self.sigma, self.smooth, self.means, self.align = rows, sigma, smooth, means, align
        self.window, self.rate, self.clips_only = window, rate, clips_only

    def fit(
        self, X: Iterable[ArrayLike], y: ArrayLike, groups: Iterable[object] | None = None
    ) -> "Classifier":
        """Trains on clips. `groups` names each clip's performer, which calibrates the model better for new people."""
        clips, labels = _arguments.clips(X), column_or_1d(y)
        check_classification_targets(labels)
        settings = self.get_params(deep=False)
        options = _arguments.options(settings.pop("layout"), fps=settings.pop("fps"), raw=settings.pop("raw"))
        camera, rows = _arguments.camera(settings.pop("camera")), _arguments.rows(len(clips), labels, groups)
        self.model_ = Model(
            _native.Model.of_clips(clips, rows, options, camera, _arguments.encode(**settings))
        )
        # The label `none` is background, and so is not among the model's.
        known = self.model_.labels
        self.classes_ = np.array(
            [label for label in np.unique(labels) if str(label) in known], dtype=labels.dtype
        )
        return self

    def _scores(self, X: Iterable[ArrayLike]) -> NDArray[np.float64]:
        check_is_fitted(self)
        scores = self.model_.scores(X, layout=self.layout, fps=self.fps, raw=self.raw, camera=self.camera)
        for index in np.flatnonzero(np.isnan(scores[:, 0]))[:1]:
            raise ValueError(
                f"clip {index} has no frame that shows the joints {', '.join(self.model_.joints)}"
            )
        known = self.model_.labels
        return scores[:, [known.index(str(label)) for label in self.classes_]]

    def decision_function(self, X: Iterable[ArrayLike]) -> NDArray[np.float64]:
        """Each clip's score for each class, or with two classes, by how much the second's is higher."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        """Each clip's best label."""
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
