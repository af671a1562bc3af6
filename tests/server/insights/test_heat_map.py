"""The heat map speaks for every log point, and hides no value that is not finite."""

import math
from statistics import median_high

import numpy as np
import pytest

from tests.support.fake_worker import log_point


@pytest.mark.parametrize(
    ("summary", "oracle"), [("median", median_high), ("peak", lambda some: max(some, key=abs))]
)
def test_each_cell_sums_up_all_of_its_log_points(api, submit, worker, summary, oracle):
    run, points = submit(), [log_point(2 * n) for n in range(1, 24)]
    means = np.random.default_rng(0).integers(-999, 999, (3, len(points))).tolist()
    for point, values in zip(points, zip(*means, strict=True), strict=True):
        point.statistics["means"] = list(values)
    worker.claim().start().report(*points)

    found = api.read(f"{run}/heat-map", statistic="means", summary=summary, max_points=4)
    spans = [(column["first_step"], column["last_step"]) for column in found["columns"]]
    assert (found["count"], spans) == (23, [(2, 12), (14, 24), (26, 36), (38, 46)])
    expected = [[oracle(row[at : at + 6]) for row in means] for at in (0, 6, 12, 18)]
    assert [column["values"] for column in found["columns"]] == expected
    recent = [median_high(row[-5:]) for row in means]
    assert found["recent"] == {"first_step": 38, "last_step": 46, "values": recent}


def test_the_first_value_that_is_not_finite_takes_its_cell(api, submit, worker):
    run, points = submit(), [log_point(step) for step in range(1, 11)]
    points[1].statistics["activmeans"] = [-math.inf, 0]
    points[2].statistics["activmeans"] = [math.nan, math.nan]
    worker.claim().start().report(*points)
    found = api.read(f"{run}/heat-map", statistic="activmeans", max_points=2)
    assert (found["names"], found["shapes"]) == (["stem/relu", "head/logits"], [[8, 8, 4], [3]])
    assert [column["values"] for column in found["columns"]] == [["-Infinity", "NaN"], [8060, 8061]]


def test_it_is_empty_without_log_points_and_names_what_a_script_sends(api):
    run = f"/runs/{api.write('/runs', {'name': 'script'})['id']}"
    empty = {"names": [], "shapes": [], "count": 0, "columns": [], "recent": None}
    assert api.read(f"{run}/heat-map") == empty

    point = {"step": 20, "tensors": {"out/kernel": [2, 2]}, "statistics": {"norms": [0.1]}}
    api.write(f"{run}/weight-stats", point, method="PUT")
    assert api.read(f"{run}/heat-map", statistic="norms")["recent"]["values"] == [0.1]
    assert api.read(f"{run}/heat-map", statistic="norms", to_step=19)["columns"] == []
    assert "only norms" in api.refused(f"{run}/heat-map", method="GET")["statistic"]
