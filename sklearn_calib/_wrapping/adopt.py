"""Find out which class, or label, each column of a classifier's output is for."""

from dataclasses import replace

import numpy as np

from .._inputs.frames import column_names
from .._inputs.labels import Classes, resolve_classes
from .._inputs.probabilities import as_scores
from .classifiers import available_methods, classes_of
from .multilabel import is_multilabel, label_names
from .nesting import Classifier
from .sample import Sample
from .scores import raw_output


def learn_classes(fitted: Classifier, sample: Sample) -> tuple[Classes, bool, Sample]:
    """Return the classes, whether they are multilabel, and the sample to match.

    In that sample, one-hot labels have become the classes that they stand for.
    """
    if sample.is_matrix and is_multilabel(fitted, sample.X, sample.y):
        return label_names(fitted, sample.y.shape[1]), True, sample
    classes = classes_of(fitted)
    if sample.is_matrix:
        width = sample.y.shape[1]
        classes = np.arange(width) if classes is None else classes
        if len(classes) != width:
            raise ValueError(
                f"y is one-hot with {width} columns, but the classifier has "
                f"{len(classes)} classes, and is not multilabel."
            )
        sample = replace(sample, y=classes[sample.y.argmax(axis=1)])
    elif classes is None:
        output = raw_output(fitted, available_methods(fitted)[0], sample.X)
        shape = tuple(as_scores(output, "The classifier's output").shape)
        classes, _ = resolve_classes(
            sample.y, shape, keyword="classes_", names=column_names(output)
        )
    return classes, False, sample
