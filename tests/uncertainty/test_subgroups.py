"""The search names real groups, in rules that mean what they say."""

import pickle
import pickletools
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.special import expit, logit
from scipy.stats import norm

import sklearn_calib as sc
from sklearn_calib._metrics.rows import Event
from sklearn_calib._uncertainty.contrast import subgroup_pvalue
from sklearn_calib._uncertainty.rules import thresholds
from tests.subgroup_simulation import (
    clustered,
    five_classes,
    independent,
    patients,
    rates,
    sampled,
    wavy,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def planted(rng, group, X):
    """Search where the model says 20% for all, and is right but for `group`."""
    y = rng.random(len(group)) < np.where(group, 0.7, 0.2)
    return sc.find_subgroups(y, np.full(len(y), 0.2), X)


def by_pandas(rule, X):
    """Evaluate the text of a rule, with none of the package's code."""
    inside = np.ones(len(X), bool)
    for condition in rule.split(" and "):
        name, sign, value = re.match(
            r"(\w+) (is not|is|not in|in|[<>=!]+) (.*)", condition
        ).groups()
        column = X[name]
        if sign.startswith("is"):
            inside &= column.isna() == (sign == "is")
        elif sign in ("=", "in", "!=", "not in"):
            is_listed = column.astype(str).isin(value.strip("{}").split(", "))
            inside &= is_listed == (sign in ("=", "in"))
        else:
            value = pd.Timestamp(value) if column.dtype.kind == "M" else float(value)
            compare = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}[sign]
            inside &= getattr(column, compare)(value)
    return np.asarray(inside)


@pytest.mark.parametrize(
    "rule",
    [
        "site = east and age > 50",
        "site != west",
        "age > 40 and age <= 60",
        "income is missing",
        "smoker = True and income is not missing",
        "income > 20000",
        "ward in {2, 10, 33}",
        "seen >= 2023-01-01",
        "site in {east, west} and smoker = False and seen < 2022-01-01",
    ],
)
def test_a_plain_group_is_named_exactly(rng, rule):
    X, new = patients(rng, 12_000).X, patients(rng, 500).X
    (found,) = planted(rng, by_pandas(rule, X), X)
    assert (found.mask(X) == by_pandas(rule, X)).mean() > 0.99
    assert re.sub(r"[\d.-]+", "#", found.rule) == re.sub(r"[\d.-]+", "#", rule)
    assert found.n_rows == found.mask(X).sum() == by_pandas(found.rule, X).sum()
    new.loc[:50, "site"], new.loc[51:99, "site"] = "unseen", None
    assert_array_equal(found.mask(new.iloc[:, ::-1]), by_pandas(found.rule, new))
    assert found.observed == pytest.approx(0.7, abs=0.06)
    assert found.predicted == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("values", "rule"),
    [
        (np.float32([0.1, 0.2, 0.3, 0.4]), "a > 0.3"),
        (np.array([-3, -2, -0.5, 0.5]), "a > 0"),
        (np.array([1, 2, 3, np.inf]), "a > 3"),
        (np.array([1, 2, 3, 4]) * 1e-20, "a > 3e-20"),
        (np.array([0, 1, 127, 255], np.uint8), "a > 200"),
        (np.array([1, 6, 12, 18], "timedelta64[h]"), "a > 0.5 days"),
        (np.array([0, 10, 20, 30], "datetime64[m]"), "a >= 1970-01-01 00:30:00"),
        (np.array(["a", "b", "c", "R and D"]), "a = 'R and D'"),
        (np.array(["a", "b", "c", ""]), "a = ''"),
    ],
)
def test_how_rules_read(rng, values, rule):
    X = pd.DataFrame({"a": np.tile(values, 250)})
    group = np.arange(1000) % 4 == 3
    (found,) = planted(rng, group, X)
    assert found.rule == rule
    assert_array_equal(found.mask(X), group)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=False), max_size=30))
def test_a_threshold_separates_each_two_values(values):
    distinct = np.unique(values)
    cuts = thresholds({"kind": "number"}, np.array(values), 30)
    assert_array_equal(np.searchsorted(cuts, distinct), np.arange(len(distinct)))


def test_the_pvalue_is_that_of_the_mantel_haenszel_test():
    # In each stratum: members and their events, then the others and theirs.
    tables = {0.2: (500, 125, 1500, 300), 0.6: (1000, 640, 1000, 590)}
    excess = variance = 0
    rows = []
    for p, (n1, k1, n0, k0) in tables.items():
        n, k = n1 + n0, k1 + k0
        excess += k1 - n1 * k / n
        variance += n1 * n0 * k * (n - k) / (n * n * (n - 1))
        rows += [(p, i < k1, True) for i in range(n1)]
        rows += [(p, i < k0, False) for i in range(n0)]
    proba, y, members = map(np.array, zip(*rows, strict=True))
    event, left = Event(proba, y, None), np.ones(len(y), bool)
    z = norm.isf(subgroup_pvalue(event, members, left, 1))
    assert z == pytest.approx(excess / variance**0.5, rel=0.02)
    assert subgroup_pvalue(event, members, left, -1) == 1
    # The others differ just as much, but the model is nearly right about them.
    assert subgroup_pvalue(event, ~members, left, -1) > 0.2


@pytest.mark.parametrize(
    "population",
    [
        lambda rng: independent(rng, 1000),
        lambda rng: independent(rng, 2000, base=-4.5),
        lambda rng: sampled(rng, 1500, lambda d: np.where(d.y, 0.2, 1), base=-2.6),
        lambda rng: clustered(rng, [10] * 100, 0.9),
    ],
    ids=["plain", "rare events", "weights by label", "clusters"],
)
def test_false_alarms_are_rare(population):
    assert rates(population, 30)[0] <= 0.1


def test_clusters_are_what_prevents_those_alarms(rng):
    draws = [clustered(rng, [40] * 40, 0.9) for _ in range(5)]
    assert all(sc.find_subgroups(draw.y, draw.proba, draw.X) for draw in draws)
    assert not any(draw.search() for draw in draws)


@pytest.mark.parametrize("related", [0.9, 1])
@pytest.mark.parametrize("distort", [lambda z: z + 1, lambda z: 3 * z, wavy])
def test_overall_miscalibration_is_no_subgroup(rng, distort, related):
    draw = independent(rng, 20_000, distort=distort, related=related)
    assert draw.search(confidence_level=0.99) == []


@pytest.mark.parametrize(
    "population",
    [
        lambda rng: independent(rng, shift=1.0),
        lambda rng: independent(rng, shift=-1.2, distort=lambda z: 2 * z),
        lambda rng: five_classes(rng, sharpness=3),
    ],
)
def test_one_group_is_found_once(population):
    _, found, several = rates(population, 10)
    assert found >= 0.9
    assert several <= 0.1


def test_the_side_that_is_wrong_is_named(rng):
    X = pd.DataFrame({"site": rng.choice(["east", "west"], 2000)})
    for site in "east", "west":
        assert [g.rule for g in planted(rng, X.site == site, X)] == [f"site = {site}"]


def test_two_groups_come_worst_first(rng):
    X = patients(rng, 20_000).X
    shift = np.select([X.site == "east", X.income.isna()], [-0.6, 1.5])
    found = sc.find_subgroups(
        rng.random(len(X)) < expit(shift), np.full(len(X), 0.5), X
    )
    assert len(found) == 2
    assert found[0].rule == "site != east and income is missing"
    assert found[1].rule.startswith("site = east")
    assert found[0].pvalue <= found[1].pvalue < 1e-6


def test_no_condition_is_needless():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.integers(100, size=(3000, 2))
        group = (X[:, 0] > 80) & (X[:, 1] > 70)
        # As after a linear fit, each feature alone says nothing about the errors.
        risk = 0.4 + 0.5 * group - 0.15 * (X[:, 0] > 80) - 0.1 * (X[:, 1] > 70)
        for found in sc.find_subgroups(rng.random(3000) < risk, np.full(3000, 0.4), X):
            sides = [condition.split()[:2] for condition in found.rule.split(" and ")]
            assert len(sides) == len(set(map(tuple, sides))), found.rule


def test_a_later_rule_is_true_as_it_is_printed(rng):
    """The errors of the old and the young cancel in the east as a whole."""
    X = patients(rng, 20_000).X[["site", "age"]]
    risk = 0.5 + (X.site == "east") * np.where(X.age > 75, 0.32, -0.08)
    found = sc.find_subgroups(rng.random(len(X)) < risk, np.full(len(X), 0.5), X)
    assert [g.observed for g in found] == pytest.approx([0.82, 0.42], abs=0.04)


def test_all_rare_events_are_searched_in_a_large_table(rng):
    X = rng.integers(10, size=(400_000, 2))
    y = rng.random(len(X)) < np.where(X[:, 1] > 7, 0.0015, 0.0005)
    (found,) = sc.find_subgroups(y, np.full(len(X), 0.0005), X)
    assert found.rule == "x1 > 7"


def test_rates_are_weighted_and_come_from_the_judged_rows(rng):
    X = np.arange(4000) % 2
    y = rng.random(4000) < np.where(X, 0.5, 0.2)
    weights = np.where(X & y, 3.0, 1.0)
    (found,) = sc.find_subgroups(y, np.full(4000, 0.2), X, sample_weight=weights)
    assert (found.n_rows, found.n_judged) == (2000, pytest.approx(1000, abs=80))
    assert found.observed == pytest.approx(0.75, abs=0.04)


def test_forms_of_input_give_the_same_groups(rng):
    draw = patients(rng, shift=1.5)
    y, p, X = draw.y, draw.proba, draw.X[["site", "age", "income"]]
    names = np.where(y, "ill", "well")
    padded = np.append(y, [0] * 9), np.append(p, [0.5] * 9), pd.concat([X, X[:9]])
    (expected,) = sc.find_subgroups(y, p, X)
    for (found,) in (
        sc.find_subgroups(y, p, pl.DataFrame(X.to_dict("list"))),
        sc.find_subgroups(names, p, X, pos_label="ill"),
        sc.find_subgroups(
            names, np.c_[1 - p, p], X, labels=["well", "ill"], pos_label="ill"
        ),
        sc.find_subgroups(y, logit(p), X, from_logits=True),
        sc.find_subgroups(y, p, X, sample_weight=np.full(4000, 1e-100)),
        sc.find_subgroups(*padded, sample_weight=np.arange(4009) < 4000),
        sc.find_subgroups(np.append(y, [-1] * 9), *padded[1:], ignore_label=-1),
    ):
        assert (found.rule, found.n_rows) == (expected.rule, expected.n_rows)
        assert found.observed == pytest.approx(expected.observed)
        assert np.log(found.pvalue) == pytest.approx(np.log(expected.pvalue))


def test_features_of_items_or_of_each_label(rng):
    X = np.arange(200) % 2
    y = rng.random((200, 8)) < np.where(X, 0.6, 0.2)[:, None]
    for table in X, np.repeat(X, 8):
        (found,) = sc.find_subgroups(y, np.full(y.shape, 0.2), table, multilabel=True)
        assert (found.rule, found.n_rows) == ("x0 > 0", 800)


@pytest.mark.parametrize("n", [1, 50, 90, 500])
@pytest.mark.parametrize("proba", [0.0, 0.3, 1.0])
def test_too_little_to_tell(rng, n, proba):
    y, proba = np.zeros(n, int), np.full(n, proba)
    for X in rng.normal(size=(n, 2)), np.ones((n, 1)), np.full((n, 1), np.nan):
        assert sc.find_subgroups(y, proba, X, labels=[0, 1]) == []


def test_labels_that_were_drawn_with_our_seed():
    X = np.arange(2000) % 2
    y = np.random.default_rng(0).random(2000) < np.where(X, 0.5, 0.2)
    for seed in 0, np.random.RandomState(0), np.random.default_rng(1):
        (found,) = sc.find_subgroups(y, np.full(2000, 0.2), X, random_state=seed)
        assert found.observed == pytest.approx(0.5, abs=0.06)


def test_two_clusters_prove_nothing(rng):
    draw = independent(rng, shift=2)
    assert draw.search(clusters=np.arange(4000) % 2) == []


def test_bad_input_is_refused(rng):
    draw = patients(rng, 100)
    with pytest.raises(ValueError, match=r"X must have .* each of the 100 rows"):
        sc.find_subgroups(draw.y, draw.proba, draw.X[:99])
    with pytest.raises(ValueError, match="X has the index of the labels in another"):
        sc.find_subgroups(pd.Series(draw.y), draw.proba, draw.X[::-1])
    with pytest.raises(ValueError, match="confidence_level"):
        draw.search(confidence_level=95)


def test_a_subgroup_pickles_as_plain_data(rng):
    draw = patients(rng, shift=1.5)
    (found,) = draw.search()
    stored = pickle.dumps(found)
    assert pickle.loads(stored) == found
    assert_array_equal(pickle.loads(stored).mask(draw.X), found.mask(draw.X))
    assert sum("GLOBAL" in op.name for op, _, _ in pickletools.genops(stored)) == 1
