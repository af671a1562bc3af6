"""The tests and intervals, against SciPy and R, and how often the intervals hold the truth."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from towerwatch_server.comparisons import bootstrap, mcnemar

# Fixed, broken and all examples, and the limits from mcnemarExactDP of R's exact2x2 1.7.0.
FROM_R = [
    (0, 0, 20, -0.1684335, 0.1684335),
    (6, 0, 50, 0.007783358, 0.2430861),
    (5, 0, 50, -0.004450706, 0.2181319),
    (7, 1, 21, -0.02044939, 0.5454996),
    (16, 6, 161, -0.0006079654, 0.1268133),
    (20, 40, 160, -0.2229756, -0.02428815),
    (3, 9, 12, -0.8902515, 0.1437002),
    (12, 0, 12, 0.4233392, 1),
    (410, 350, 10000, 0.0005138047, 0.01150558),
    (0, 1, 1, -1, 0.949995),
]


def by_case(changes):
    return bootstrap.interval(np.asarray(changes, float), np.ones(len(changes), int))


def leaves_out_zero(interval):
    return not interval.low <= 0 <= interval.high


@pytest.mark.parametrize(("fixed", "broken", "examples", "low", "high"), FROM_R)
def test_the_melded_interval_is_rs(fixed, broken, examples, low, high):
    found = mcnemar.interval(fixed, broken, examples)
    assert (found.low, found.high) == pytest.approx((low, high), abs=5e-5)


def test_mcnemars_p_is_scipys_and_is_small_just_when_the_interval_leaves_out_zero():
    tables = [(fixed, broken, 30) for fixed in range(1, 16) for broken in (0, 1, 4)]
    for fixed, broken, examples in [*tables, (50_620, 50_000, 10**6), (50_625, 50_000, 10**6)]:
        found = mcnemar.interval(fixed, broken, examples)
        assert found.p_value == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)
        assert leaves_out_zero(found) == (found.p_value < 0.05)
        assert found.low < (fixed - broken) / examples < found.high


@pytest.mark.heavy
@pytest.mark.parametrize(("examples", "chances"), [(20, (0.2, 0.1)), (200, (0.03, 0.005))])
def test_the_melded_interval_holds_the_truth_at_least_95_times_in_100(examples, chances):
    tables = np.random.default_rng(0).multinomial(examples, [*chances, 1 - sum(chances)], 2000)
    interval, truth = cache(mcnemar.interval), chances[0] - chances[1]
    found = [interval(fixed, broken, examples) for fixed, broken, _ in tables.tolist()]
    assert 0.95 <= np.mean([one.low <= truth <= one.high for one in found]) < 1


@pytest.mark.parametrize("subjects", [12, 60, pytest.param(1001, marks=pytest.mark.heavy)])
def test_the_bootstrap_is_scipys_at_the_expanded_percentiles(subjects):
    random = np.random.default_rng(subjects)
    sizes = random.integers(1, 5, subjects)
    sums = sizes * (random.exponential(0.05, subjects) - 0.04)
    score = stats.t.ppf(0.975, subjects - 1) * np.sqrt(subjects / (subjects - 1))
    oracle = stats.bootstrap(
        (sums, sizes),
        lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        confidence_level=2 * stats.norm.cdf(score) - 1,
        batch=500,
        random_state=1,
    )
    found, noise = bootstrap.interval(sums, sizes), 0.15 * oracle.standard_error
    assert (found.low, found.high) == pytest.approx(oracle.confidence_interval, abs=noise)


@pytest.mark.parametrize(("cases", "within"), [(25, 0.015), (1500, 1e-9)])
def test_for_normal_changes_the_bootstraps_p_is_students(cases, within):
    changes = stats.zscore(np.random.default_rng(0).normal(size=cases)) + 1.8 / np.sqrt(cases)
    expected = stats.ttest_1samp(changes, 0).pvalue
    assert by_case(changes).p_value == pytest.approx(expected, abs=within)


def test_the_bootstrap_repeats_mirrors_and_agrees_with_its_p_at_the_very_edge():
    changes = np.random.default_rng(0).normal(0, 0.02, 9)
    found, mirrored = by_case(changes), by_case(-changes)
    assert by_case(changes) == found
    assert (mirrored.low, mirrored.high) == (-found.high, -found.low)
    assert mirrored.p_value == found.p_value
    below, above = (by_case(changes - found.low + nudge) for nudge in (-1e-9, 1e-9))
    assert (leaves_out_zero(below), leaves_out_zero(above)) == (False, True)
    assert below.p_value > 0.05 > above.p_value


@pytest.mark.parametrize("cases", [6, 1001])
def test_changes_that_are_all_alike_give_an_interval_of_one_point(cases):
    none, some = by_case([0] * cases), by_case([0.25] * cases)
    assert (none.low, none.high, none.p_value) == (0, 0, 1)
    assert some.low == some.high == 0.25
    assert some.p_value < 0.05


@pytest.mark.parametrize("cases", [50, 1001])
def test_cases_that_did_not_change_do_not_make_five_gains_clear(cases):
    five, six = (by_case([0.25] * gains + [0] * (cases - gains)) for gains in (5, 6))
    assert (five.low, five.p_value) == (0, stats.binomtest(5, 5).pvalue)
    assert leaves_out_zero(six)
    assert six.p_value < 0.05
    assert by_case([-0.25] * 5 + [0] * (cases - 5)).high == 0


def test_five_subjects_get_no_interval():
    assert by_case([0.1, 0.2, 0.3, 0.2, 0.1]) is None


@pytest.mark.heavy
def test_the_bootstrap_holds_the_truth_when_a_subjects_cases_move_together():
    random, trials, held = np.random.default_rng(0), 200, 0
    for _ in range(trials):
        changes = 0.01 + random.normal(0, 0.03, (12, 1)) + random.normal(0, 0.01, (12, 3))
        found = bootstrap.interval(changes.sum(axis=1), np.full(12, 3))
        held += found.low <= 0.01 <= found.high
    assert 0.92 <= held / trials <= 0.98
