import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from sklearn_calib import smooth_calibration_error
from tests.synthetic import make_proba


@pytest.mark.parametrize("decimals", [1, 12])
def test_against_the_definition(decimals):
    y, proba = make_proba(200, 2)
    p, grid = proba[:, 1].round(decimals), (np.arange(1000)[:, None] + 0.5) / 1000

    def error(width):
        kernel = sum(
            norm.pdf(grid, sign * p + shift, width)
            for sign in (1, -1)
            for shift in (-2, 0, 2)
        )
        return np.abs(kernel @ (y - p)).mean() / len(y)

    assert smooth_calibration_error(y, p) == pytest.approx(
        brentq(lambda w: error(w) - w, 0.01, 0.4), abs=3e-5
    )


@pytest.mark.parametrize(
    ("y", "p", "expected"),
    [([1, 0, 0, 0], [0.9] * 4, 0.65), ([0, 1], [0, 1], 0), ([0, 0], [1, 1], 1)],
)
def test_by_hand(y, p, expected):
    assert smooth_calibration_error(y, p) == pytest.approx(expected, abs=1e-9)


def test_published_figure(real):
    flares = real("solar_flares_c1")
    assert (
        round(smooth_calibration_error(flares["y_731"], flares["proba_731_DAFFS"]), 3)
        == 0.067
    )
