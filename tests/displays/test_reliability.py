import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_validate

import sklearn_calib as sc
from tests.naive import case_a
from tests.synthetic import make_logits, make_proba

draw = sc.ReliabilityDisplay.from_predictions
X, Y = make_classification(200, random_state=0)


def legend(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def only(ax, kind):
    (collection,) = [c for c in ax.collections if isinstance(c, kind)]
    return collection


def test_the_default_picture():
    display = draw(*case_a(), name="A")
    curve = display.curve
    assert_allclose(display.line_.get_xydata(), [[0.1, 0.2], [0.9, 0.8]])
    assert_allclose(
        np.array(only(display.ax_, LineCollection).get_segments())[:, :, 1].T,
        [curve.low, curve.high],
    )
    assert legend(display) == ["Perfectly calibrated", "A (ECE 0.100, O/E 1.00)"]
    assert "positive class (1)" in display.ax_.get_xlabel()
    heights = [
        path.vertices[:, 1].max()
        for path in display.count_ax_.collections[0].get_paths()
    ]
    assert_allclose(10 ** np.array(heights), [20, 20])
    assert "top label" in draw(*make_proba(50, 3)).ax_.get_xlabel()


@pytest.mark.parametrize("kind", ["line", "bar"])
def test_nothing_is_drawn_in_empty_bins(kind):
    display = draw([0, 0, 1, 1], [0.05, 0.05, 0.95, 0.95], n_bins=5, kind=kind)
    xs = [
        *display.line_.get_xdata(),
        *(bar.get_center()[0] for bar in display.ax_.patches),
    ]
    xs += [
        segment[0, 0] for segment in only(display.ax_, LineCollection).get_segments()
    ]
    assert len(xs) == (8 if kind == "bar" else 4)
    assert not any(0.2 < x < 0.8 for x in xs)


def test_bars_show_the_frequency_and_the_gap():
    bars = draw(*case_a(), kind="bar").ax_.patches
    assert_allclose([bar.get_height() for bar in bars], [0.2, 0.8, -0.1, 0.1])


def test_sparse_bins_look_weaker():
    points = only(draw([0] * 300 + [1], [0.1] * 300 + [0.9]).ax_, PathCollection)
    assert points.get_sizes()[0] > 2 * points.get_sizes()[1]
    assert points.get_facecolors()[0, 3] > 2 * points.get_facecolors()[1, 3]


@pytest.mark.parametrize("kind", ["line", "bar"])
def test_models_share_one_of_the_users_subplots(kind):
    figure, (ax, other) = plt.subplots(1, 2)
    position = ax.get_position().bounds
    displays = [
        draw(*make_proba(200, k), ax=ax, name=str(k), kind=kind) for k in (2, 3, 4)
    ]
    figure.canvas.draw()
    assert figure.axes == [ax, other]
    assert ax.get_position().bounds == position
    assert not other.has_data()
    assert len({d.line_.get_color() for d in displays}) == 3
    assert len({d.count_ax_ for d in displays}) == 1
    assert legend(displays[0]).count("Perfectly calibrated") == 1
    assert ax.get_xlabel() == "Predicted probability"


def test_options():
    curve = sc.reliability_curve(*case_a())
    display = sc.ReliabilityDisplay(curve, name="stored")
    assert not hasattr(display, "ax_")
    style = {"c": "red", "lw": 3, "marker": "x"}
    assert (
        display.plot(
            name="given",
            ref_line=False,
            show_counts=False,
            despine=True,
            curve_kwargs=style,
        )
        is display
    )
    assert (display.line_.get_color(), display.line_.get_linewidth()) == ("red", 3)
    assert legend(display) == ["given (ECE 0.100, O/E 1.00)"]
    assert display.count_ax_ is None
    assert not display.ax_.spines["top"].get_visible()
    assert style == {"c": "red", "lw": 3, "marker": "x"}
    with plt.style.context("ggplot"):
        assert (
            display.plot().line_.get_color()
            == plt.rcParams["axes.prop_cycle"].by_key()["color"][0]
        )


@pytest.mark.parametrize("strategy", ["uniform", "quantile", "isotonic", "smooth"])
@pytest.mark.parametrize(
    "data",
    [([1], [1.0]), ([0, 1], [0.5, 0.5]), make_proba(5000, 3)],
    ids=["one", "tied", "many"],
)
def test_every_strategy_draws_with_its_band(strategy, data):
    display = draw(*data, strategy=strategy, show_band=True)
    display.figure_.canvas.draw()
    assert "Range if calibrated (95%)" in legend(display)
    assert np.isfinite(display.line_.get_xydata()).all()


def test_the_classwise_view_shows_the_worst_few():
    y, logits = make_logits(10_000, 100, temperature=1)
    logits[:, [7, 42]] += [-3, 1]
    display = draw(y, softmax(logits, axis=1), classwise=True)
    assert [curve.pos_label for curve in display.curves][:2] == [7, 42]
    assert len(legend(display)) == 4
    with pytest.raises(ValueError, match="top label"):
        draw(*case_a(), classwise=2, confidence="top_label")


def test_names_are_drawn_as_typed():
    name = r"_a $\oops$ <b> & c"
    display = draw([name, "z"], [0.2, 0.7], pos_label=name, name=name)
    draw([name, "z"], [0.4, 0.7], pos_label=name, ax=display.ax_)
    display.figure_.canvas.draw()  # As mathematics, the name would not parse.
    assert name in legend(display)[1]
    assert name in display.ax_.get_xlabel()


def test_from_an_estimator_and_from_an_accumulator():
    model = LogisticRegression().fit(X, Y)
    display = sc.ReliabilityDisplay.from_estimator(
        model, X, Y, n_bins=4, pos_label=0, kind="bar"
    )
    assert display.name == "LogisticRegression"
    accumulator = sc.CalibrationAccumulator([0, 1], n_bins=4, pos_label=0).update(
        Y, model.predict_proba(X)
    )
    assert_allclose(
        sc.ReliabilityDisplay(accumulator.reliability_curve()).plot().prob_true,
        display.prob_true,
    )


@pytest.mark.parametrize("strategy", ["uniform", "isotonic"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_folds_are_pooled_and_repeats_add_no_certainty(repeats, strategy):
    cv = list(KFold(3).split(X))
    results = cross_validate(
        LogisticRegression(),
        X,
        Y,
        cv=cv * repeats,
        return_estimator=True,
        return_indices=True,
    )
    curve = sc.ReliabilityDisplay.from_cv_results(
        results, X, Y, strategy=strategy
    ).curve
    proba = cross_val_predict(LogisticRegression(), X, Y, cv=cv, method="predict_proba")
    expected = sc.reliability_curve(Y, proba, strategy=strategy)
    assert_allclose([curve.count, curve.low], [expected.count, expected.low])
    assert_allclose(curve.band, expected.band)
    with pytest.raises(ValueError, match="return_indices"):
        sc.ReliabilityDisplay.from_cv_results({"estimator": []}, X, Y)


def test_repeated_folds_in_clusters_are_not_discounted_twice():
    cv, clusters = list(KFold(3).split(X)), np.arange(200) // 2
    once, thrice = (
        sc.ReliabilityDisplay.from_cv_results(
            cross_validate(
                LogisticRegression(),
                X,
                Y,
                cv=splits,
                return_estimator=True,
                return_indices=True,
            ),
            X,
            Y,
            clusters=clusters,
            n_bins=2,
        ).curve
        for splits in (cv, cv * 3)
    )
    assert_allclose(thrice.count, once.count)
    assert_allclose(thrice.effective_count, once.effective_count, rtol=0.05)


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        draw(*case_a())


def test_zooming_moves_the_ticks_and_hides_the_strip():
    display = draw(*make_proba(500, 2))
    ax = display.ax_
    assert display.count_ax_.get_visible()
    assert min(ax.get_yticks()) == 0
    ax.set(xlim=(0, 0.1), ylim=(0, 0.1))
    assert not display.count_ax_.get_visible()
    assert np.count_nonzero(ax.get_yticks() <= 0.1) > 3
    assert draw(*case_a(), ax=ax).ax_.get_xlim() == (0, 0.1)


def test_log_scales_fit_the_data():
    display = draw(*make_proba(5000, 2), strategy="quantile")
    display.ax_.set(xscale="log", yscale="log")
    display.figure_.canvas.draw()
    assert 1e-5 < display.ax_.get_xlim()[0] < display.prob_pred[0]
    assert not display.count_ax_.get_visible()


def test_the_legend_fits_a_small_subplot_with_large_fonts():
    with plt.rc_context({"font.size": 18}):
        ax = plt.subplots(1, 3, figsize=(12, 4))[1][0]
        draw(*case_a(), name="Naive Bayes", ax=ax)
    assert ax.get_legend().get_window_extent().width < ax.bbox.width


def test_an_unknown_option_points_to_the_right_ones():
    with pytest.raises(TypeError, match="curve_kwargs"):
        draw(*case_a(), color="red")


def test_bins_without_events_stay_on_the_lower_edge_of_log_axes():
    rng = np.random.default_rng(0)
    risk = np.exp(rng.normal(-5, 1.5, 3000)).clip(max=0.9)
    y = rng.random(3000) < risk
    first = draw(y, risk**0.3)
    assert (first.prob_true == 0).any()
    second = draw(y, risk / 10, ax=first.ax_)
    lowest = first.ax_.lines[0].get_ydata()[0]
    assert first.line_.get_ydata().min() == lowest < second.prob_pred.min()
