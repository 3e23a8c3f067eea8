"""Look inside pipelines, searches and frozen estimators for the final model."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing

from .._arrays.libraries import ArrayLike

#: Anything with `predict_proba` or `decision_function`; it need not be scikit-learn's.
Classifier: TypeAlias = Any
#: The attributes in which a search, and one of our own wrappers, hold their classifier.
INSIDE_WRAPPERS = ("best_estimator_", "_inner_classifier")


def thaw(classifier: Classifier) -> Classifier:
    """Return what is inside a FrozenEstimator."""
    while isinstance(classifier, FrozenEstimator):
        classifier = classifier.estimator
    return classifier


def final_model(
    classifier: Classifier, through: Sequence[str] = ("best_estimator_",)
) -> tuple[Classifier, list[Any]]:
    """Return the innermost fitted model, and the transformers that come before it.

    `through` names the attributes in which one estimator may hold the next.
    """
    transformers = []
    while True:
        classifier = thaw(classifier)
        if isinstance(classifier, Pipeline):
            *steps, classifier = (step for _, step in classifier.steps)
            # Samplers, which have no `transform`, act only in training.
            transformers += [step for step in steps if hasattr(step, "transform")]
        elif name := next((name for name in through if hasattr(classifier, name)), ""):
            classifier = getattr(classifier, name)
        else:
            return classifier, transformers


def fitted_steps(
    estimator: Any, before: Sequence[Any] = ()
) -> Iterator[tuple[Any, list[Any]]]:
    """Yield each step that was fitted on all rows, and the transformers before it."""
    model, transformers = final_model(estimator, INSIDE_WRAPPERS)
    for i, transformer in enumerate(transformers):
        yield from fitted_steps(transformer, [*before, *transformers[:i]])
    before, members = [*before, *transformers], []
    if isinstance(model, ColumnTransformer):
        for _, transformer, columns in model.transformers_:
            select = FunctionTransformer(
                partial(_safe_indexing, indices=columns, axis=1)
            )
            yield from fitted_steps(transformer, [*before, select])
    elif isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        members = [getattr(model, "estimator_", None)]
    elif isinstance(model, OneVsRestClassifier | MultiOutputClassifier):
        members = model.estimators_[:1]
    elif isinstance(model, VotingClassifier | StackingClassifier):
        members = model.estimators_
    else:
        yield model, list(before)
    for member in members:
        yield from fitted_steps(member, before)


def transformed(X: ArrayLike, transformers: Sequence[Any]) -> ArrayLike:
    """Return X as it reaches the step after these transformers."""
    for transformer in transformers:
        X = transformer.transform(X)
    return X


def parts_of(classifier: Classifier) -> list[Any]:
    """Return the classifier, and the values of its parameters at every depth."""
    if not hasattr(classifier, "get_params"):
        return [classifier]
    return [classifier, *classifier.get_params().values()]


def libraries_of(model: Classifier) -> set[str]:
    """Return the packages that the model's class and its bases come from."""
    return {cls.__module__.partition(".")[0] for cls in type(model).__mro__}
