"""A quick form of the simulation benchmark. Limits allow for its own noise."""

import numpy as np
import pytest

import sklearn_calib as sc
from tests.simulation import COMPARISONS, INTERVALS, TESTS, Cell

DRAWS = 300
SLACK = 2 * np.sqrt(0.05 * 0.95 / DRAWS)


@pytest.fixture(
    scope="module", params=[(200, 2), (500, 10), (200, 3, 4.0, True)], ids=str
)
def cells(request):
    n, k, *twist = request.param
    return {
        level: Cell(n, k, level, *twist)
        for level in ("none", "slight", "gross", "underconfident")
    }


@pytest.mark.parametrize("level", ["none", "slight", "gross"])
def test_intervals_hold_the_truth_without_being_wide(cells, level):
    cell = cells[level]
    for metric in INTERVALS:
        assert cell.coverage(metric, DRAWS) >= 0.93 - SLACK
    assert cell.weighted or cell.width_ratio(30) <= 2


@pytest.mark.parametrize("metric", TESTS)
def test_tests_keep_their_level(cells, metric):
    assert cells["none"].rejections(metric, DRAWS) <= 0.07 + SLACK


@pytest.mark.parametrize(
    "options",
    [{"strategy": "quantile"}, {"norm": "max"}, {"norm": "l2", "debias": True}],
)
@pytest.mark.parametrize("metric", ["ece", "classwise_ece"])
def test_tests_keep_their_level_with_options(metric, options):
    assert (
        0.01
        <= Cell(200, 3, "none").rejections(metric, DRAWS, **options)
        <= 0.07 + SLACK
    )


@pytest.mark.parametrize("metric", TESTS)
@pytest.mark.parametrize("level", ["gross", "underconfident"])
def test_tests_detect_both_directions(metric, level):
    assert Cell(500, 3, level).rejections(metric, 30) >= 0.9


@pytest.mark.parametrize("metric", COMPARISONS)
def test_comparisons(cells, metric):
    assert cells["gross"].comparison(metric, DRAWS)[0] >= 0.93 - SLACK
    assert (
        cells["slight"].comparison(metric, DRAWS, against_twin=True)[1] <= 0.07 + SLACK
    )


@pytest.mark.parametrize("metric", ["ece", "classwise_ece"])
@pytest.mark.parametrize(("n", "k"), [(200, 2), (500, 10)])
def test_debiasing(n, k, metric):
    _, plug_in, debiased = Cell(n, k, "none").mean_errors(DRAWS, metric)
    assert debiased <= 0.6 * plug_in
    truth, plug_in, debiased = Cell(n, k, "gross").mean_errors(DRAWS, metric)
    assert abs(debiased - truth) <= abs(plug_in - truth)


@pytest.mark.parametrize("level", ["none", "slight", "gross"])
@pytest.mark.parametrize(
    "bins", [{"strategy": "quantile"}, {"n_bins": 2}, {"n_bins": 100}], ids=str
)
def test_ece_intervals_hold_on_other_bins(level, bins):
    cell, covered = Cell(300, 2, level), []
    order = np.argsort(cell.stated[:, 1])
    stated = cell.stated[order, 1]
    running = np.append(0, np.cumsum(cell.true[order, 1] - stated)) / len(order)
    for rows, y, _ in cell.samples(DRAWS):
        if "n_bins" in bins:
            edges = np.linspace(0, 1, bins["n_bins"] + 1)[:-1]
        else:
            edges = sc.reliability_curve(y, cell.stated[rows], **bins).left_edge
        truth = np.abs(
            np.diff(running[np.append(stated.searchsorted(edges), -1)])
        ).sum()
        result = sc.calibration_interval(y, cell.stated[rows], **bins)
        covered.append(result.low <= truth <= result.high)
    assert np.mean(covered) >= 0.93 - SLACK
