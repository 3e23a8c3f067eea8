import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import sklearn_calib as sc
from tests import naive
from tests.displays.test_reliability import draw, legend
from tests.naive import case_a
from tests.synthetic import make_logits, make_proba

RNG = np.random.default_rng(0)
Z = RNG.normal(size=100_000)
RISK = expit(Z - 6)
EVENTS = RNG.random(len(Z)) < RISK


def test_a_rare_event_ranked_backwards_falls_across_log_axes():
    p = expit(-Z - 6)
    display = draw(EVENTS, p)
    assert (display.ax_.get_xscale(), display.ax_.get_yscale()) == ("log", "log")
    assert len(display.prob_pred) == 15
    assert display.prob_pred[-1] > 20 * display.prob_pred[0]
    assert display.prob_true[0] > 10 * display.prob_true[-1]
    assert f"O/E {EVENTS.sum() / p.sum():.2f}" in legend(display)[1]
    assert display.count_ax_.get_visible()


@pytest.mark.parametrize("kind", ["line", "bar"])
@pytest.mark.parametrize("factor", [0, 1e-30, 1, 10])
@pytest.mark.parametrize("n", [30, 2000])
def test_every_point_of_a_rare_event_is_in_view(n, factor, kind):
    display = draw(EVENTS[:n], factor * RISK[:n], kind=kind, show_band=True)
    x, y = display.line_.get_xydata().T
    for values, (low, high) in (x, display.ax_.get_xlim()), (y, display.ax_.get_ylim()):
        assert ((low < values) & (values < high)).all()
    assert display.count_ax_.get_visible()


def test_bins_without_events_are_marked():
    display = draw(EVENTS[:500], RISK[:500])
    assert legend(display)[-1].startswith("No events")
    assert len(display.ax_.lines[-1].get_xdata()) == (display.prob_true == 0).sum() > 0


def test_the_first_curve_chooses_the_scales():
    linear = draw(*case_a()).ax_
    assert draw(EVENTS, RISK, ax=linear).ax_.get_yscale() == "linear"
    ax = draw(EVENTS, RISK).ax_
    lower = draw(EVENTS, RISK / 30, ax=ax)
    assert ax.get_xlim()[0] < lower.prob_pred[0]
    assert ax.lines[0].get_xdata()[0] < lower.prob_pred[0]
    assert draw(EVENTS, RISK, strategy="uniform").ax_.get_yscale() == "linear"


def test_the_smooth_curve_covers_a_rare_events_range():
    curve = sc.reliability_curve(EVENTS, RISK / 2, strategy="smooth")
    low, high = np.quantile(RISK / 2, [0.1, 0.95])
    assert curve.prob_pred[0] < low < high < curve.prob_pred[-1]
    assert np.median(curve.prob_true / curve.prob_pred) == pytest.approx(2, rel=0.15)
    assert curve.oe_ratio == pytest.approx(2 * EVENTS.sum() / RISK.sum())


def test_each_of_a_few_values_gets_a_point():
    stated = np.repeat([0.9, 0.95, np.float32(0.95), 1], 10)
    display = draw(np.arange(40) % 4 > 0, confidence_score=stated)
    assert_allclose(display.prob_pred, [0.9, 0.95, 1])
    assert_allclose(display.curve.count, [10, 20, 10])
    assert legend(display)[1].endswith("accuracy 0.750")
    assert display.ax_.get_xlabel() == "Confidence in the answer"


@pytest.mark.parametrize("n", [10, 1000])
def test_other_input_keeps_equal_widths(n):
    y, proba = make_proba(n, 2)
    assert_allclose(draw(y, proba).prob_true, sc.reliability_curve(y, proba).prob_true)


@given(naive.predictions(classes=(2, 3)))
def test_automatic_bins_hold_every_row(data):
    y, proba, weights = data
    options = {"labels": range(proba.shape[1]), "sample_weight": weights}
    curve = sc.reliability_curve(y, proba, strategy="auto", n_bins=4, **options)
    uniform = sc.reliability_curve(y, proba, **options)
    assert len(curve.count) <= 4
    assert curve.count.sum() == pytest.approx(uniform.count.sum())


@pytest.mark.parametrize(("n", "n_bins"), [(1000, 10), (1001, 11)])
def test_the_cube_root_rule(n, n_bins):
    p = np.linspace(0, 1, n)
    assert len(draw(p > 0.5, p, n_bins="cube_root").prob_pred) == n_bins


def test_several_models_counts_are_lines():
    ax = plt.subplots()[1]
    displays = [draw(*make_proba(500, k), ax=ax) for k in (2, 3, 4)]
    strip = displays[0].count_ax_
    assert not strip.collections
    for line, display in zip(strip.lines, displays, strict=True):
        assert line.get_visible()
        assert line.get_color() == display.line_.get_color()
        assert_allclose(10 ** line.get_ydata(), display.curve.count)


@pytest.mark.parametrize("display", [sc.ReliabilityDisplay, sc.RiskCoverageDisplay])
@pytest.mark.parametrize("fonts", ["axes.labelsize", "ytick.labelsize"])
def test_a_new_figure_fits_its_labels_and_takes_a_layout(display, fonts):
    with plt.rc_context({fonts: 20}):
        drawn = display.from_predictions(EVENTS, RISK, pos_label=True)
        figure, box = drawn.figure_, drawn.ax_.get_tightbbox()
        assert figure.bbox.contains(*box.min)
        assert figure.bbox.contains(*box.max)
        figure.tight_layout()


@pytest.mark.parametrize("display", [sc.ReliabilityDisplay, sc.RiskCoverageDisplay])
def test_logits_of_tokens_give_the_curve_of_their_rows(display):
    y, logits = make_logits(200, 4)
    y[150:] = -100
    curve = display.from_predictions(
        y.reshape(20, 10),
        logits.reshape(20, 10, 4),
        from_logits=True,
        ignore_label=-100,
    ).line_
    flat = display.from_predictions(y[:150], softmax(logits[:150], axis=1)).line_
    assert_allclose(curve.get_xydata(), flat.get_xydata())


def test_labels_are_pooled_or_drawn_worst_first():
    rng = np.random.default_rng(0)
    p = rng.random((1000, 4))
    y = rng.random(p.shape) < p ** [1, 1, 3, 1]
    options = {"multilabel": True, "labels": list("abcd")}
    pooled = draw(y, p, **options)
    assert pooled.ece == pytest.approx(draw(y.ravel(), p.ravel()).ece)
    assert pooled.ax_.get_xlabel() == "Predicted probability of each class"
    worst = draw(y, p, classwise=True, **options)
    assert worst.curve.pos_label == "c"
    assert worst.ece > 3 * pooled.ece


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_proba": [0.2, 0.7]}, "either"),
        ({"pos_label": 0}, "no meaning"),
        ({"classwise": True}, "no classes"),
    ],
)
def test_what_answers_do_not_take(options, message):
    with pytest.raises(ValueError, match=message):
        draw([0, 1], confidence_score=[0.2, 0.7], **options)


def test_a_multilabel_classifier_needs_no_keyword():
    X, y = make_multilabel_classification(200, n_classes=4, random_state=0)
    model = OneVsRestClassifier(LogisticRegression()).fit(X, y)
    display = sc.ReliabilityDisplay.from_estimator(model, X, y, classwise=2)
    saved = draw(y, model.predict_proba(X), multilabel=True, classwise=2)
    assert [c.pos_label for c in display.curves] == [c.pos_label for c in saved.curves]
    assert_allclose(display.prob_true, saved.prob_true)
