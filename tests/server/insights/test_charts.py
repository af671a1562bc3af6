"""The statistics' JSON is small, reaches every point, and hides no spike or NaN."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.support.fake_worker import log_point
from towerwatch_server.insights.thinning import thin


def thinned(matrix, room, at_once=7):
    blocks = np.split(matrix, range(at_once, matrix.shape[1], at_once), axis=1)
    return thin(blocks, *matrix.shape, room)


def test_names_statistics_and_steps_narrow_the_reply(api, submit, worker):
    run = submit()
    worker.claim().start().report(*map(log_point, range(1, 10)))
    path, only = f"{run}/weight-stats", {"name": "head/bias", "statistic": ["norms", "activdead"]}
    chart = api.read(path, **only, from_step=3, to_step=5)
    assert (chart["count"], chart["steps"], chart["param_shapes"]) == (3, [3, 4, 5], [[3]])
    assert chart["statistics"] == {"norms": [[3012, 4012, 5012]], "activdead": []}
    assert api.read(path, max_points=1)["steps"] == [9]
    assert api.read(path, from_step=5, to_step=4)["statistics"]["activmeans"] == [[], []]
    assert "'head/bias'" in api.refused(f"{path}?name=head/bais", method="GET")["name"]
    assert "'norms'" in str(api.refused(f"{path}?statistic=norm", method="GET"))


def test_thinning_keeps_a_spike_and_a_nan_and_writes_no_false_digit(api, submit, worker):
    run, points = submit(spec={"epochs": 99}), [log_point(step) for step in range(1, 61)]
    points[22].statistics["gradnorms"][1] = 1e30
    points[36].statistics["activmeans"][0] = math.nan
    points[40].statistics["norms"][2] = 0.1
    worker.claim().start().report(*points)
    chart = api.read(f"{run}/weight-stats", max_points=5)
    place = chart["steps"].index
    assert (len(chart["steps"]), place(1), place(60)) == (5, 0, 4)
    assert chart["statistics"]["gradnorms"][1][place(23)] == 1e30
    assert chart["statistics"]["activmeans"][0][place(37)] == "NaN"
    assert chart["landmarks"]["norms"][2] == {"steps": [41], "values": [0.1]}

    marks = api.read(f"{run}/weight-stats", max_points=1)["landmarks"]
    assert marks["gradnorms"][1] == {"steps": [1, 23], "values": [1041, 1e30]}
    assert marks["activmeans"][0] == {"steps": [1, 37], "values": [1060, "NaN"]}


@pytest.mark.heavy
@settings(max_examples=150)
@given(
    arrays(np.float32, st.tuples(st.integers(1, 5), st.integers(1, 60))),
    st.integers(1, 40),
    st.integers(1, 20),
)
def test_every_row_keeps_its_extremes_and_each_sort_of_non_finite_value(matrix, room, at_once):
    found, count = thinned(matrix, room, at_once), matrix.shape[1]
    assert found.places == sorted(set(found.places))
    assert (len(found.places), found.places[-1]) == (min(room, count), count - 1)
    for row, marks in zip(matrix, found.landmarks, strict=True):
        np.testing.assert_array_equal(list(marks.values()), row[list(marks)])
        shown, finite = row[[*found.places, *marks]], row[np.isfinite(row)]
        if len(finite):
            assert {finite.min(), finite.max()} <= set(shown)
        for is_sort in (np.isnan, np.isposinf, np.isneginf):
            assert is_sort(shown).any() == is_sort(row).any()
    if len(matrix) == 1 and room >= 6:
        assert found.landmarks == [{}]


def test_a_spike_that_is_no_rows_extreme_is_kept_beside_noisy_rows_of_another_scale():
    matrix = np.random.default_rng(0).normal(0, 1000, (20, 3000)).astype(np.float32)
    matrix[7] = np.linspace(1, 0, 3000)
    matrix[7, [1234, 2345]] += [0.2, -0.2]
    matrix[3, [500, 2600]] = np.nan
    assert {500, 1234, 2345, 2600} <= set(thinned(matrix, 90, at_once=256).places)
