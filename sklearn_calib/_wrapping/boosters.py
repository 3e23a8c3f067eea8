"""Get raw margins from boosters whose `predict_proba` gives no probabilities."""

from typing import Any

from .._arrays.libraries import ArrayLike
from .nesting import Classifier, final_model, libraries_of, transformed

#: For each library: the keyword that makes `predict` give margins, and the objectives
#: under which its probabilities are margins, or do not sum to 1.
_LIBRARIES: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "xgboost": ({"output_margin": True}, ("binary:logitraw", "binary:hinge")),
    "lightgbm": (
        {"raw_score": True},
        ("custom", "multiclassova", "multiclass_ova", "ova", "ovr"),
    ),
    "catboost": ({"prediction_type": "RawFormulaVal"}, ("MultiClassOneVsAll",)),
}


def has_only_margins(classifier: Classifier) -> bool:
    """Tell a booster with an objective under which `predict_proba` is misnamed."""
    model, _ = final_model(classifier)
    for library in libraries_of(model) & _LIBRARIES.keys():
        params = model.get_params() if library == "catboost" else vars(model)
        objective = params.get("objective") or params.get("loss_function")
        if callable(objective):
            objective = "custom"
        return objective in _LIBRARIES[library][1]
    return False


def raw_margins(classifier: Classifier, X: ArrayLike) -> ArrayLike:
    """Return the margins of a booster, alone or inside a pipeline or a search."""
    model, transformers = final_model(classifier)
    (library,) = libraries_of(model) & _LIBRARIES.keys()
    return model.predict(transformed(X, transformers), **_LIBRARIES[library][0])
