from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_calib import augrc, aurc, excess_aurc, risk_coverage_curve
from tests.synthetic import make_proba


@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from([-np.inf, -1, 0, 2])),
        min_size=1,
        max_size=6,
    )
)
def test_areas_are_means_over_the_orders_of_ties(rows):
    right, score = map(np.array, zip(*rows, strict=True))
    n = len(rows)
    orders = [
        list(o)
        for o in permutations(range(n))
        if list(score[list(o)]) == sorted(score, reverse=True)
    ]
    errors = np.cumsum(~right[orders], axis=1)
    area = np.mean(errors / np.arange(1, n + 1))
    best = np.mean(np.cumsum(np.sort(~right)) / np.arange(1, n + 1))
    assert aurc(right, confidence_score=score) == pytest.approx(area)
    assert excess_aurc(right, confidence_score=score) == pytest.approx(area - best)
    trapezoids = np.trapezoid(np.append(0, errors.mean(axis=0)) / n, dx=1 / n)
    assert augrc(right, confidence_score=score) == pytest.approx(trapezoids)


def test_by_hand():
    for right in set(permutations([1, 1, 0, 0])):
        assert aurc(right, confidence_score=[0.7] * 4) == pytest.approx(0.5)
    y, proba = [1, 0, 0, 1], [0.9, 0.2, 0.7, 0.4]
    assert aurc(y, proba, pos_label=1) == pytest.approx(0.208333, abs=1e-6)
    assert excess_aurc(y, proba, pos_label=1) == 0
    assert aurc(y, proba, confidence_score=[0] * 4) == pytest.approx(0.5)


def test_curve_has_a_point_for_each_distinct_confidence_that_counts():
    curve = risk_coverage_curve(
        [1, 0, 1, 0], confidence_score=[2, 2, 1, 3], sample_weight=[3, 1, 4, 0]
    )
    np.testing.assert_allclose(
        [curve.thresholds, curve.coverage, curve.risk],
        [[2, 1], [0.5, 1], [0.25, 0.125]],
    )


def test_small_weights_are_scaled_up_to_their_effective_size():
    y, proba = make_proba(100, 3)
    assert aurc(y, proba, sample_weight=np.full(100, 0.01)) == pytest.approx(
        aurc(y, proba)
    )
    weights = np.random.default_rng(0).random(100) ** 8
    assert aurc(
        np.zeros(100), confidence_score=proba[:, 0], sample_weight=weights
    ) == pytest.approx(1)


@pytest.mark.parametrize(
    ("y", "score", "message"),
    [
        ([0, 1], None, "confidence_score"),
        ([0, 2], [1, 2], "which rows were right"),
        ([0, 1], [1, np.nan], "row 1"),
    ],
)
def test_refusals(y, score, message):
    with pytest.raises(ValueError, match=message):
        aurc(y, confidence_score=score)


def test_real_ties_in_any_row_order(real):
    data = real("cifar100_densenet40")
    for order in (
        np.arange(10_000),
        np.argsort(data["correct"]),
        np.argsort(data["correct"])[::-1],
    ):
        curve = risk_coverage_curve(
            data["correct"][order], confidence_score=data["confidence"][order]
        )
        assert (round(curve.aurc, 6), round(curve.excess_aurc, 6)) == (
            0.099411,
            0.049069,
        )


@pytest.mark.parametrize("function", [aurc, excess_aurc, augrc, risk_coverage_curve])
@pytest.mark.parametrize("y", [[1, 0], [True, False], [1.0, 1.0]])
def test_one_column_with_labels_of_0_and_1_is_ambiguous(function, y):
    with pytest.raises(ValueError, match=r"pos_label=1.*confidence_score="):
        function(y, [0.6, 0.05])


def test_both_readings_of_one_column():
    y, scores = [1, 0], [0.6, 0.05]
    assert aurc(y, scores, pos_label=1) == aurc(y, scores, labels=[0, 1]) == 0
    assert aurc(y, confidence_score=scores) == pytest.approx(0.25)
    assert aurc([1, -1], scores) == 0


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("spread", ["exp(40 z)", "halving"])
def test_weights_of_any_spread(spread, seed):
    rng = np.random.default_rng(seed)
    right, score = rng.random(300) < 0.6, rng.random(300)
    weights = np.exp(40 * rng.normal(size=300))
    if spread == "halving":
        weights = 0.5 ** (rng.permutation(300) * 3.5) * 1e30
    # With this much weight, the mean over k is an integral of errors over accepted.
    area = accepted = wrong = 0.0
    for i in np.argsort(-score):
        if accepted:
            steps = np.log(accepted + weights[i]) - np.log(accepted)
            area += (wrong - accepted * ~right[i]) * steps
        area += weights[i] * ~right[i]
        accepted, wrong = accepted + weights[i], wrong + weights[i] * ~right[i]
    options = {"confidence_score": score, "sample_weight": weights}
    curve = risk_coverage_curve(right, **options)
    assert aurc(right, **options) == pytest.approx(area / accepted, abs=1e-9)
    assert 0 <= curve.excess_aurc <= curve.aurc
    assert np.isfinite(curve.risk).all()
