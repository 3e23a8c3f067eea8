"""Send the arguments of a wrapper's `fit` to the classifier and to the splitter."""

from typing import Any

from sklearn import get_config
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, RFECV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import has_fit_parameter

from .._inputs.warn import warn
from .._inputs.weights import Weights
from .nesting import Classifier


def route(
    wrapper: Any, classifier: Classifier, weights: Weights, params: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments of the classifier's `fit` and the splitter's `split`."""
    if get_config()["enable_metadata_routing"]:
        given = params if weights is None else params | {"sample_weight": weights}
        routed = process_routing(wrapper, "fit", **given)
        to_classifier = routed.get("estimator", {"fit": {}})["fit"]
        return dict(to_classifier), dict(routed["splitter"]["split"])
    params = dict(params)
    to_splitter = {"groups": params.pop("groups")} if "groups" in params else {}
    if weights is not None:
        try:
            params.setdefault(_weight_keyword(classifier), weights)
        except _UnweightedError as reason:
            warn(
                f"{reason}, so the classifier is trained without weights; only "
                f"{type(wrapper).__name__} itself uses them."
            )
    return params, to_splitter


class _UnweightedError(Exception):
    """Says why weights cannot reach a classifier."""


def _weight_keyword(classifier: Classifier) -> str:
    """Return the keyword by which `fit` takes weights when routing is off."""
    name = type(classifier).__name__
    if isinstance(classifier, Pipeline):
        for _, step in classifier.steps:
            if hasattr(step, "fit_resample"):
                raise _UnweightedError(
                    f"{type(step).__name__} changes the rows, and sample_weight cannot "
                    "follow them"
                )
        step, last = classifier.steps[-1]
        return f"{step}__{_weight_keyword(last)}"
    is_search = hasattr(classifier, "error_score") and hasattr(classifier, "estimator")
    if is_search or (isinstance(classifier, RFE) and not isinstance(classifier, RFECV)):
        return _weight_keyword(classifier.estimator)
    if isinstance(classifier, VotingClassifier | StackingClassifier):
        members = [member for _, member in classifier.estimators if member != "drop"]
        members.append(getattr(classifier, "final_estimator", None))
        for member in members:
            if member is not None and _weight_keyword(member) != "sample_weight":
                raise _UnweightedError(
                    f"{name} passes sample_weight into a pipeline only with metadata "
                    "routing on"
                )
    elif not has_fit_parameter(classifier, "sample_weight"):
        raise _UnweightedError(f"{name} takes no sample_weight")
    return "sample_weight"
