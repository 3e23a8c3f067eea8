"""The code in the README, the manual and the gallery runs."""

import importlib.util
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in sorted(ROOT.glob("docs/*.md"))
    if BLOCK.search(page.read_text("utf-8"))
]


def run_blocks(page, names):
    for block in BLOCK.findall(page.read_text("utf-8")):
        for partner in re.findall(r"^(?:import|from) (torch|mapie)\b", block, re.M):
            pytest.importorskip(partner)
        exec(compile(block, str(page), "exec"), names)
    return names


def test_the_readme():
    X, y = load_digits(return_X_y=True)
    data = {
        "X": X,
        "y": y,
        "X_cal": X[1::3],
        "y_cal": y[1::3],
        "X_test": X[2::3],
        "y_test": y[2::3],
    }
    models = {
        "fitted_clf": GaussianNB().fit(X[::3], y[::3]),
        "clf": GaussianNB(),
        "grid": {"var_smoothing": [0.1]},
    }
    assert run_blocks(ROOT / "README.md", data | models)["scaler"].temperature_ > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual(page):
    assert any(
        str(getattr(value, "__module__", "")).startswith("sklearn_calib")
        for value in run_blocks(page, {}).values()
    )


@pytest.mark.parametrize(
    "example", sorted(ROOT.glob("examples/plot_*.py")), ids=lambda path: path.stem
)
def test_the_gallery(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: None)
    runpy.run_path(str(example), run_name="__main__")
    assert plt.get_fignums()


@pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs Dask")
def test_the_dask_example():
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/with_dask.py"], text=True
    )
    assert "total weight 1,000,000" in output
    assert "estimator__var_smoothing" in output
