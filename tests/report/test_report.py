import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.special import softmax

import sklearn_calib as sc
from tests import naive
from tests.synthetic import draw_labels, make_logits, make_proba


@pytest.mark.parametrize(
    ("n", "temperature", "verdict", "of_risk", "of_top_label"),
    [
        (3000, 3, "is miscalibrated", "too extreme", "overconfident by"),
        (3000, 0.4, "is miscalibrated", "too timid", "It is underconfident"),
        (10_000, 1, "consistent with calibration", "tolerance", "No single class"),
        (40, 1, "not enough data to tell", "too thin", "too thin"),
    ],
)
@pytest.mark.parametrize("k", [2, 5])
def test_verdicts(n, temperature, verdict, of_risk, of_top_label, k):
    report = sc.calibration_report(*make_proba(n, k, temperature=temperature, seed=1))
    sentences = report.to_dict()["verdicts"]
    assert verdict in sentences[0]
    assert (of_risk if k == 2 else of_top_label) in " ".join(sentences)
    lines = str(report).splitlines()
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 80
    assert ("positive class" if k == 2 else "top label") in lines[1]


def test_figures_are_those_of_the_functions():
    y, proba = make_proba(500, 4)
    options = {"n_bins": 7, "strategy": "quantile", "sample_weight": y + 1}
    report = sc.calibration_report(y, proba, **options)
    found, test = report.to_dict(), sc.calibration_test(y, proba, **options)
    assert (found["ece"]["estimate"], found["ece"]["noise_floor"]) == (
        test.statistic,
        test.noise_floor,
    )
    assert found["ece"]["low"] == sc.calibration_interval(y, proba, **options).low
    assert found["classwise_ece"] == pytest.approx(
        sc.classwise_calibration_error(y, proba, **options)
    )
    assert found["aurc"] == sc.aurc(y, proba, sample_weight=y + 1)
    assert "7 equal-mass bins" in str(report)


def test_the_base_rate_model_is_called_out():
    assert "no better than that of always" in " ".join(
        sc.calibration_report([0, 0, 0, 1] * 50, [0.25] * 200).to_dict()["verdicts"]
    )


def test_a_rare_class_is_named_first():
    _, logits = make_logits(20_000, 5, temperature=1)
    logits[:, 3] -= 5
    y = draw_labels(softmax(logits, axis=1), np.random.default_rng(1))
    logits[:, 3] -= 2
    logits[:, 0] += 0.2
    found = sc.calibration_report(y, softmax(logits, axis=1)).to_dict()
    assert found["worst_classes"][0]["label"] == 3
    assert found["worst_classes"][0]["ece"] < found["worst_classes"][1]["ece"]


def test_false_alarms_allow_for_the_number_of_classes_and_groups():
    alarms = []
    for seed in range(60):
        y, proba = make_proba(1000, 30, temperature=1, seed=seed)
        found = sc.calibration_report(
            y[2:],
            proba[2:],
            labels=range(30),
            groups=np.arange(998) % 8,
            n_resamples=199,
        ).to_dict()
        alarms.append(
            (
                bool(found["worst_classes"]),
                any(g["ece"]["verdict"] == "miscalibrated" for g in found["groups"]),
            )
        )
    assert (np.mean(alarms, axis=0) <= 0.1).all()


def test_each_group_is_judged_against_its_own_noise():
    y, logits = make_logits(9040, 3, temperature=1)
    groups = np.repeat(["large", "shifted", "small"], [8000, 1000, 40])
    logits[groups == "shifted"] *= 2
    large, shifted, small = sc.calibration_report(
        y, softmax(logits, axis=1), groups=groups
    ).to_dict()["groups"]
    assert [g["ece"]["verdict"] for g in (large, shifted, small)] == [
        "calibrated",
        "miscalibrated",
        "unknown",
    ]
    assert small["ece"]["noise_floor"] > 5 * large["ece"]["noise_floor"]
    assert shifted["direction"] == "overconfident"


def test_one_bad_group_among_many_is_still_found():
    y, logits = make_logits(10_000, 3, temperature=1)
    logits[:100] *= -1
    report = sc.calibration_report(
        y, softmax(logits, axis=1), groups=np.arange(10_000) // 100
    )
    assert "own noise: 0." in " ".join(report.to_dict()["verdicts"])


@pytest.mark.parametrize(
    "months",
    [
        pd.period_range("2026-01", periods=2, freq="M"),
        pd.to_datetime(["2026-01-01", "2026-02-01"]),
    ],
)
def test_months_as_groups(months):
    report = sc.calibration_report(
        *make_proba(100, 2), groups=pd.Series(months.repeat(50))
    )
    assert [g["group"][:7] for g in report.to_dict()["groups"]] == [
        "2026-01",
        "2026-02",
    ]


def test_names_stay_text():
    y, proba = make_proba(2000, 2, temperature=4)
    names = np.array(["$5 & $6", "<script>"])
    report = sc.calibration_report(names[y], proba, groups=names[y])
    html = report._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html
    assert "$5 &amp; $6" in html
    assert all(name in str(report) for name in names)


@given(naive.predictions(classes=(2, 5)))
def test_any_input_gives_a_report_that_json_takes(data):
    y, proba, weights = data
    report = sc.calibration_report(
        y,
        proba,
        labels=range(proba.shape[1]),
        sample_weight=weights,
        groups=y,
        n_resamples=19,
    )
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["n_rows"] == len(y)
    assert "nan" not in str(report)


@pytest.mark.parametrize(
    ("groups", "message"), [(np.arange(1001), "1,000"), ([0, 1], "1001 rows")]
)
def test_bad_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        sc.calibration_report(*make_proba(1001, 2), groups=groups)


def test_rounded_exports_raise_no_false_alarms():
    alarms = 0
    for seed in range(20):
        y, proba = make_proba(3000, 3, temperature=1, seed=seed)
        proba = proba.round(2)
        proba[5] = np.eye(3)[(y[5] + 1) % 3]
        alarms += bool(
            sc.calibration_report(y, proba, n_resamples=19).to_dict()["worst_classes"]
        )
    assert alarms <= 2


def test_a_model_trained_on_balanced_classes_is_told_its_bias():
    y = np.where(np.arange(1000) < 20, "fraud", "ok")
    found = sc.calibration_report(y, np.full(1000, 0.34), pos_label="fraud").to_dict()
    assert [entry["label"] for entry in found["worst_classes"]] == ["fraud"]
    assert (
        "over-predicts class fraud: 34% on average, against a true 2%"
        in found["verdicts"][1]
    )
    assert "worse than that of always" in " ".join(found["verdicts"])
