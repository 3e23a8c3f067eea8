import base64
import json
import pickle
import pickletools
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

import sklearn_calib as sc
from tests.stored.test_formats import STORED
from tests.synthetic import make_proba

HOSTILE = "<img src=x> \x1b[2J\n$\\oops$ 東京"


@pytest.fixture(scope="module")
def full():
    """Return a report with every kind of finding."""
    y, proba = make_proba(4000, 8, temperature=3)
    X = np.random.default_rng(0).normal(size=(4000, 2))
    y[X[:, 0] > 1] = 0
    groups = np.array([HOSTILE, *(f"{'a long name ' * 5}{i}" for i in range(59))])
    codes = np.where(X[:, 0] > 1, 0, np.arange(4000) % 60)
    return sc.calibration_report(y, proba, groups=groups[codes], features=X, n_bins=40)


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def pictures(page):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return [ElementTree.fromstring(base64.b64decode(data)) for data in found]


def test_every_key_is_documented(full):
    found = json.loads(json.dumps(full.to_dict(), allow_nan=False))
    assert all(found[k] for k in ("groups", "subgroups", "worst_classes", "thin_bins"))
    page = (Path(__file__).parents[2] / "docs" / "report.md").read_text("utf-8")
    described = re.findall(r"^\| (`.*?) \|", page.split("## Keys")[1], re.MULTILINE)
    assert keys(found) == set(re.findall(r"`(\w+)`", " ".join(described)))


def test_the_text_fits_one_screen_and_is_safe_for_a_terminal(full):
    lines = str(full).split("\n")
    assert len(lines) <= 45
    assert max(map(len, lines)) <= 80
    assert all(line.isprintable() for line in lines)
    assert re.search(r"Groups, the worst \d+ of 60", str(full))
    assert full.to_dict()["groups"][0]["group"] == HOSTILE


def test_the_page_is_self_contained_and_names_stay_text(full, tmp_path):
    page = full.to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == page
    assert page.startswith("<!DOCTYPE html>")
    assert not re.search(r"https?:|<script|<link|<img src=x|\x1b", page)
    assert page.count('<td class="words">a long name') == 59
    whole, classes, groups = ("".join(svg.itertext()) for svg in pictures(page))
    assert "Confidence in the top label" in whole
    assert "O/E" in classes
    assert r"<img src=x> \x1b[2J\n$\oops$ 東京" in groups
    assert not plt.get_fignums()


def test_a_notebook_shows_the_page_and_so_does_a_stored_report():
    report = sc.calibration_report(*make_proba(200, 2))
    assert report._repr_html_() in pickle.loads(pickle.dumps(report)).to_html()


def test_without_matplotlib_the_page_has_no_picture(full, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    page = full.to_html()
    assert "<img" not in page
    assert "Miscalibrated" in page


def test_a_pickle_names_no_record(full):
    strings = {arg for _, arg, _ in pickletools.genops(pickle.dumps(full))}
    modules = {s for s in strings if str(s).startswith("sklearn_calib")}
    assert modules == {"sklearn_calib._report.report", "sklearn_calib._metrics.curve"}
    assert str(pickle.loads(pickle.dumps(full))) == str(full)


@pytest.mark.parametrize("case", [c for c in STORED if c.startswith("format_1/report")])
def test_a_report_of_the_first_format_prints_and_shows(case):
    _, data, expected = STORED[case]
    report = pickle.loads(data)
    found, page = report.to_dict(), report.to_html()
    assert (found["slope"], found["error_limit"]) == (None, None)
    assert found["verdict"] == expected["ece"]["verdict"]
    for text in (str(report), page):
        assert f"{expected['ece']['estimate']:.4f}" in text
        assert "None" not in text
    assert "<img" not in page
