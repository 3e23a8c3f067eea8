"""Send the arguments of a wrapper's `fit` to the classifier and to the splitter."""

from typing import Any

from sklearn import get_config
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import has_fit_parameter

from .._inputs.warn import warn
from .._inputs.weights import Weights
from .classifiers import Classifier


def route(
    wrapper: Any, weights: Weights, params: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments of the classifier's `fit` and the splitter's `split`."""
    if get_config()["enable_metadata_routing"]:
        given = params if weights is None else params | {"sample_weight": weights}
        routed = process_routing(wrapper, "fit", **given)
        return dict(routed["estimator"]["fit"]), dict(routed["splitter"]["split"])
    params = dict(params)
    to_splitter = {"groups": params.pop("groups")} if "groups" in params else {}
    if weights is not None and (name := weight_parameter(wrapper.estimator)):
        params.setdefault(name, weights)
    elif weights is not None:
        warn(
            f"{type(wrapper.estimator).__name__} takes no sample_weight, so it is "
            f"trained without; only {type(wrapper).__name__} itself uses the weights."
        )
    return params, to_splitter


def weight_parameter(classifier: Classifier) -> str | None:
    """Return the keyword by which `fit` takes weights when routing is off."""
    if isinstance(classifier, Pipeline):
        step, last = classifier.steps[-1]
        name = weight_parameter(last)
        return name and f"{step}__{name}"
    if isinstance(classifier, GridSearchCV | RandomizedSearchCV):
        return weight_parameter(classifier.estimator)
    if has_fit_parameter(classifier, "sample_weight"):
        return "sample_weight"
    return None
