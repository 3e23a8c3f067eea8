import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_validate

import sklearn_calib as sc
from tests.displays.test_reliability import X, Y, legend

RIGHT, SCORE = [1, 0, 1, 1], [4, 3, 2, 1]


def test_the_picture():
    display = sc.RiskCoverageDisplay.from_predictions(
        RIGHT, confidence_score=SCORE, name="$m$", threshold=1.5
    )
    model, best, level, point = (line.get_xydata() for line in display.ax_.lines)
    assert_allclose(model, [[0.25, 0], [0.5, 0.5], [0.75, 1 / 3], [1, 0.25]])
    assert_allclose(np.interp([0.5, 0.75, 0.9, 1], *best.T), [0, 0, 1 / 6, 0.25])
    assert_allclose(level[:, 1], 0.25)
    assert_allclose(point, [[0.75, 1 / 3]])
    assert legend(display)[0] == "$m$ (AURC 0.2708, E-AURC 0.2083)"
    assert legend(display)[-1] == "Threshold 1.5: 75.0% accepted at 33.3% error"


def test_a_second_model_leaves_the_first_in_view():
    first = sc.RiskCoverageDisplay.from_predictions(RIGHT, confidence_score=SCORE)
    sc.RiskCoverageDisplay.from_predictions(
        [1, 1],
        confidence_score=[0.9, 0.8],
        ax=first.ax_,
        threshold=np.inf,
        ref_line=False,
    )
    assert first.ax_.get_ylim()[1] > 0.5
    assert "Nothing accepted" in legend(first)[-1]


@pytest.mark.parametrize("score", [None, X[:, 0]])
def test_from_an_estimator_and_from_folds(score):
    model, cv = LogisticRegression().fit(X, Y), KFold(3, shuffle=True, random_state=0)
    display = sc.RiskCoverageDisplay.from_estimator(model, X, Y, confidence_score=score)
    assert display.aurc == sc.aurc(Y, model.predict_proba(X), confidence_score=score)
    results = cross_validate(
        model, X, Y, cv=cv, return_estimator=True, return_indices=True
    )
    proba = cross_val_predict(model, X, Y, cv=cv, method="predict_proba")
    pooled = sc.RiskCoverageDisplay.from_cv_results(
        results, X, Y, confidence_score=score
    )
    assert pooled.aurc == pytest.approx(sc.aurc(Y, proba, confidence_score=score))


def test_a_score_of_another_length_is_refused():
    results = cross_validate(
        LogisticRegression(), X, Y, return_estimator=True, return_indices=True
    )
    for n_scores in (199, 201):
        with pytest.raises(ValueError, match=r"confidence_score.*200 rows"):
            sc.RiskCoverageDisplay.from_cv_results(
                results, X, Y, confidence_score=np.arange(n_scores)
            )


def test_one_column_with_labels_of_0_and_1_is_ambiguous():
    with pytest.raises(ValueError, match="confidence_score"):
        sc.RiskCoverageDisplay.from_predictions(RIGHT, [0.9, 0.8, 0.3, 0.1])
