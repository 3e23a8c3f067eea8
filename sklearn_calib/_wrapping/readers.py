"""The one seam for classifiers whose X is their scores, in any layout."""

from collections.abc import Callable
from typing import Self, TypeAlias

from .._arrays.libraries import Array, ArrayLike
from .._inputs.layout import Layout
from .classifiers import Method
from .nesting import INSIDE_WRAPPERS, Classifier, final_model, thaw
from .sample import Sample, check_target

#: Puts a row or a value for each row back into the layout of X.
Restore: TypeAlias = Callable[[Array], Array]


class ScoreReader:
    """Base of a classifier that has nothing to learn but its classes."""

    @property
    def _method(self) -> Method:
        """The output that hands X back as it is."""
        raise NotImplementedError

    @property
    def _layout(self) -> Layout:
        """The keywords of its layout that are not at their defaults."""
        raise NotImplementedError

    def _labelled(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike, groups: ArrayLike
    ) -> tuple[Self, Sample]:
        """Return a reader that knows its classes, and the rows that are not ignored."""
        raise NotImplementedError

    def _require_classifier_output(self) -> None:
        """Refuse scores that may as well be the confidences of answers."""
        raise NotImplementedError

    def _to_rows(self, X: ArrayLike) -> tuple[ArrayLike, Restore]:
        """Return X as rows, which every method takes too, and the way back."""
        raise NotImplementedError

    def _scores(self, X: ArrayLike, method: Method) -> Array:
        """Return the output of `method` for rows, unchecked and perhaps lazy."""
        raise NotImplementedError


def reader_of(classifier: Classifier) -> ScoreReader | None:
    """Return the reader that gets the classifier's X as it is, if there is one."""
    model, transformers = final_model(classifier, INSIDE_WRAPPERS)
    return model if isinstance(model, ScoreReader) and not transformers else None


def read_sample(
    fitted: Classifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike,
    groups: ArrayLike,
) -> tuple[Classifier, Sample]:
    """Return the classifier, or a reader's fitted copy, and the checked rows."""
    reader = reader_of(fitted)
    if reader is None or y is None:
        return fitted, Sample.check(X, check_target(y), sample_weight, groups)
    ready, sample = reader._labelled(X, y, sample_weight, groups)
    return ready if reader is thaw(fitted) else fitted, sample


def to_rows(classifier: Classifier, X: ArrayLike) -> tuple[ArrayLike, Restore]:
    """Return X with a row for each prediction, and the way back to its layout."""
    reader = reader_of(classifier)
    return (X, unchanged) if reader is None else reader._to_rows(X)


def unchanged(output: Array) -> Array:
    """Restore the output for an X that was rows already."""
    return output
