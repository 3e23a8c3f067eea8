import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import binom
from sklearn.metrics import roc_auc_score

import sklearn_calib as sc
from sklearn_calib._report.verdicts import Standard
from tests.report import populations
from tests.report.populations import DESIGNED_FOR, HELD_OUT, on_log_odds, rare, risks
from tests.synthetic import draw_labels, make_logits, make_proba


def examine(draw, **options):
    return sc.calibration_report(**draw(np.random.default_rng(0)), **options).to_dict()


@pytest.mark.parametrize("case", DESIGNED_FOR + HELD_OUT, ids=lambda case: case.name)
def test_populations_in_a_few_draws(case):
    """Allow what a rate at its limit gives in 99% of runs. The benchmark has more."""
    n_draws = max(8 // case.cost, 1)
    fewest, most = binom.ppf([0.01, 0.99], n_draws, [case.low, case.high])
    assert fewest <= case.rate(n_draws) * n_draws <= most


@pytest.mark.parametrize(
    ("pvalue", "limit", "verdict"),
    [
        (0.05, 0.0051, "miscalibrated"),
        (0.05, 0.0049, "negligible"),
        (0.06, 0.0199, "calibrated"),
        (0.06, 0.0201, "unknown"),
    ],
)
@pytest.mark.parametrize(
    ("tolerance", "rate"), [("auto", 0.1), ("auto", 0.9), (0.02, 0.5)]
)
def test_the_four_verdicts(pvalue, limit, verdict, tolerance, rate):
    assert Standard(0.95, tolerance).verdict(pvalue, limit, rate) == verdict


def test_the_tolerance_is_the_users_or_follows_the_rate():
    draw = risks(5000, populations.balanced, on_log_odds(1.25))
    assert examine(draw)["tolerance"] == 0.05
    assert examine(draw)["verdict"] == "miscalibrated"
    assert examine(draw, tolerance=0.3)["verdict"] == "negligible"
    found = examine(risks(2000, rare(0.02)))
    assert found["tolerance"] == pytest.approx(found["n_events"] / 2000 / 5)
    with pytest.raises(ValueError, match="tolerance"):
        examine(draw, tolerance="tight")


def test_the_verdict_does_not_depend_on_the_bins():
    draw = risks(20_000, rare(0.01), lambda q, z: rare(0.01)(-z))
    first, second = examine(draw, n_bins=1), examine(draw, n_bins="cube_root")
    assert first["error_limit"] == second["error_limit"] > 5 * first["ece"]["estimate"]
    assert first["verdict"] == first["ece"]["verdict"] == "miscalibrated"
    assert (first["spread"], first["column_order"]) == ("backwards", None)
    assert second["n_bins"] == 28


def test_groups_take_half_of_the_error_probability():
    y, proba = make_proba(400, 2, temperature=1.4)
    alone = sc.calibration_test(y, proba, metric="combined").pvalue
    assert sc.calibration_report(y, proba).to_dict()["pvalue"] == pytest.approx(alone)
    found = sc.calibration_report(y, proba, groups=np.zeros(400)).to_dict()
    assert found["pvalue"] == pytest.approx(2 * alone)
    assert found["groups"][0]["pvalue"] == pytest.approx(2 * alone)


@pytest.mark.parametrize(("slope", "words"), [(1.5, "too extreme"), (0.6, "too timid")])
def test_two_classes_are_told_in_terms_of_risk(slope, words):
    data = risks(3000, populations.balanced, on_log_odds(slope))(
        np.random.default_rng(0)
    )
    report = sc.calibration_report(**data)
    text = str(report)
    assert words in text
    assert "SplineScaler" in text
    assert not any(word in text for word in ("confident", "top label", "AURC"))
    order = ["rows", "events", "Observed / expected", "Slope", "Intercept", "AUC"]
    order += ["Brier", "NLL", "\nECE  ", "Accuracy (0.5 cut-off)"]
    assert sorted(order, key=text.index) == order


def test_the_figures_of_a_risk_model():
    y, proba = make_proba(600, 2)
    p, weights = proba[:, 1].round(1).clip(0.05, 0.95), 1 + np.arange(600) % 3
    groups = np.arange(600) % 2
    found = sc.calibration_report(y, p, sample_weight=weights, groups=groups).to_dict()
    for metric in ("oe_ratio", "slope", "intercept"):
        interval = sc.calibration_interval(y, p, metric=metric, sample_weight=weights)
        assert found[metric] == pytest.approx(vars(interval))
    assert found["auc"] == pytest.approx(roc_auc_score(y, p, sample_weight=weights))
    y, p, weights, odd = y[1::2], p[1::2], weights[1::2], found["groups"][1]
    assert odd["n_events"] == y.sum()
    assert odd["predicted"] == pytest.approx(np.average(p, weights=weights))
    assert odd["oe_ratio"] == pytest.approx((weights @ y) / (weights @ p))
    assert odd["brier"] == pytest.approx(sc.brier_loss(y, p, sample_weight=weights))
    assert odd["ece"]["estimate"] == pytest.approx(
        sc.expected_calibration_error(y, p, sample_weight=weights)
    )


def test_small_rates_keep_their_digits():
    text = str(sc.calibration_report(np.arange(30_000) < 4, np.full(30_000, 0.000123)))
    assert "4 events (0.0133%)" in text
    assert "0.000133" in text


def test_a_rare_negative_class_keeps_its_digits_and_gets_a_hint():
    text = str(sc.calibration_report(np.arange(30_000) >= 4, np.full(30_000, 0.999)))
    assert "events (99.987%)" in text
    assert "pass it as pos_label" in text


def test_too_few_events_or_clusters_are_named():
    assert "too few events" in examine(populations.no_event)["verdicts"][0]
    found = examine(populations.clustered(3, 500, 0.3))
    assert (found["verdict"], found["n_clusters"]) == ("unknown", 3)
    assert "too few clusters" in found["verdicts"][0]


def test_a_class_that_the_top_label_hides_decides_the_verdict():
    rng = np.random.default_rng(0)
    q = np.column_stack((np.full(5000, 0.8), *(0.2 * rng.dirichlet([1, 1], 5000)).T))
    found = sc.calibration_report(draw_labels(q, rng), q[:, [0, 2, 1]]).to_dict()
    assert (found["pooled_verdict"], found["verdict"]) == (
        "calibrated",
        "miscalibrated",
    )
    assert "in some classes" in found["verdicts"][0]


def test_the_second_choice_is_judged_too():
    proba = np.tile([0.2, 0.5, 0.3], (500, 1))
    proba = np.array([np.roll(row, i) for i, row in enumerate(proba)])
    y = (np.repeat([0, 1, 2], [200, 250, 50]) + np.arange(500)) % 3
    found = sc.calibration_report(y, proba).to_dict()
    second = found["runner_up"]
    assert (second["predicted"], second["observed"]) == pytest.approx((0.3, 0.1))
    found = examine(populations.classes(1000, 10, populations.runners_up_swapped))
    assert "miscalibrated in its second choice" in found["verdicts"][0]


@pytest.mark.parametrize("temperature", [1, 4])
@pytest.mark.parametrize("order", [[1, 0], [2, 0, 1], [*range(1, 30), 0]])
def test_columns_in_another_order_are_noticed(order, temperature):
    y, proba = make_proba(1000, len(order), temperature=temperature)
    found = sc.calibration_report(y, proba[:, order]).to_dict()
    assert found["column_order"] == order
    assert "labels=" in found["verdicts"][1]
    repaired = sc.calibration_report(y, proba[:, order], labels=order).to_dict()
    assert repaired["column_order"] is None


@pytest.mark.parametrize("k", [2, 50])
def test_no_order_is_suggested_for_a_model_that_guesses(k):
    rng = np.random.default_rng(0)
    proba = softmax(rng.normal(size=(300, k)), axis=1)
    found = sc.calibration_report(rng.integers(k, size=300), proba, labels=range(k))
    assert found.to_dict()["brier"]["low"] > found.to_dict()["base_rate_brier"]
    assert found.to_dict()["column_order"] is None


def test_a_doubtful_answer_is_not_a_sure_no():
    right, confidence = np.arange(1000) % 10 < 3, np.full(1000, 0.05)
    report = sc.calibration_report(right, confidence_score=confidence)
    assert report.to_dict()["accuracy"]["estimate"] == pytest.approx(0.3)
    assert "underconfident in its answer" in str(report)
    assert "class" not in str(report).lower()


def test_real_answers(real):
    data = real("cifar100_densenet40")
    report = sc.calibration_report(data["correct"], confidence_score=data["confidence"])
    found = report.to_dict()
    assert found["accuracy"]["estimate"] == pytest.approx(0.700, abs=5e-4)
    assert found["aurc"] == pytest.approx(0.099411, abs=5e-7)
    assert found["direction"] == "overconfident"


def test_the_worst_label_is_named():
    draw = populations.tags(2000, 4, lambda q: q / [1, 1, 2, 1])
    found = examine(draw, labels=list("abcd"), groups=np.arange(2000) % 2)
    assert [entry["label"] for entry in found["worst_classes"]] == ["c"]
    assert (found["n_rows"], found["n_clusters"], found["n_classes"]) == (8000, 2000, 4)


def test_logits_of_tokens_are_clustered_by_sequence():
    y, logits = make_logits(600, 4)
    y[::7] = -100
    found = sc.calibration_report(
        y.reshape(60, 10),
        logits.reshape(60, 10, 4),
        from_logits=True,
        ignore_label=-100,
    ).to_dict()
    kept = np.flatnonzero(y >= 0)
    flat = sc.calibration_report(
        y[kept], softmax(logits[kept], axis=1), clusters=kept // 10
    ).to_dict()
    assert found["ece"] == pytest.approx(flat["ece"])
    assert found["verdicts"] == flat["verdicts"]


def test_features_are_searched():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    y = rng.random(6000) < expit(X[:, 0] + np.where(X[:, 2] > 1, 1.2, -0.2))
    report = sc.calibration_report(y, expit(X[:, 0]), features=X)
    worst = report.to_dict()["subgroups"][0]
    assert worst["rule"].startswith("x2 > ")
    assert worst["direction"] == "under-predicts"
    assert worst["rule"] in str(report)
    assert "SubgroupScaler" in str(report)


def test_a_label_that_is_never_given_is_left_alone():
    data = populations.tags(300, 3)(np.random.default_rng(0))
    data["y_true"] = np.where([True, False, True], data["y_true"], -1)
    assert sc.calibration_report(**data, ignore_label=-1).to_dict()["n_rows"] == 600
    drawn = sc.ReliabilityDisplay.from_predictions(**data, ignore_label=-1, classwise=3)
    assert {curve.pos_label for curve in drawn.curves} == {0, 2}
