"""What is logged is what is read, whatever its names, steps and values."""

import io
import json
import math
from collections import defaultdict

import numpy as np
import pytest

from towerwatch.wire.base import MAX_STEP
from towerwatch_server.db.database import Tx


@pytest.fixture(params=["pending", "sealed"])
def read(request, api):
    """Reads a series while its points wait in batches, or once the run's end has sealed them."""

    def read_series(run, name="loss", **params):
        if request.param == "sealed":
            api.write(f"{run}/finish")
        return api.read(f"{run}/series", name=name, **params)

    return read_series


def test_non_finite_values_round_trip_as_strict_json(api, track, read):
    run = track()
    values = [0.1, "Infinity", -0.0, "-Infinity", 5e-324, "NaN"]
    api.log(run, "loss", values)
    assert str(read(run)["values"]) == str(values)
    summary = {"last": "NaN", "min": 0.0, "max": 0.1, "count": 6}
    assert api.read(run)["summary"] == {"loss": summary}
    for path in (run, "/runs", f"{run}/series?name=loss&max_points=4"):
        json.loads(api.get(path).raise_for_status().text, parse_constant=pytest.fail)


def test_extreme_steps_and_fractional_times_are_kept(api, track, read):
    run = track()
    steps, times = [-MAX_STEP, -1, 2**31 + 1, MAX_STEP], [0.001, 1700000000.123, -5.5, 4e9]
    points = {"name": "loss", "steps": steps, "values": [1, 2, 3, 4], "times": times}
    api.write(f"{run}/metrics", {"series": [points]})
    assert read(run) == {**points, "count": 4}
    assert api.read(run)["step"] == MAX_STEP


def test_one_bad_point_refuses_its_batch_and_is_named(api, track):
    run = track()
    good = {"name": "loss", "steps": [1, 2], "values": [1, 2]}
    api.write(f"{run}/metrics", {"series": [good]})
    for change, field in (
        ({"steps": [3, 2**53]}, "series.1.steps.1"),
        ({"steps": [3.5, 4]}, "series.1.steps.0"),
        ({"values": [None, 1]}, "series.1.values.0"),
        ({"times": [1, "NaN"]}, "series.1.times.1"),
        ({"values": [1]}, "series.1"),
        ({"name": "a\0b"}, "series.1.name"),
    ):
        assert list(api.refused(f"{run}/metrics", {"series": [good, good | change]})) == [field]
    assert api.read(f"{run}/series", name="loss")["steps"] == [1, 2]


def test_late_points_come_in_step_order_and_ties_in_order_of_arrival(api, track, read):
    run = track()
    api.log(run, "loss", [1, 2, 3], steps=[30, 10, 30])
    api.log(run, "loss", [4, 5], steps=[10, 5])
    series = read(run)
    assert (series["steps"], series["values"]) == ([5, 10, 10, 30, 30], [5, 2, 4, 1, 3])
    assert api.read(run)["summary"]["loss"] == {"last": 3, "min": 1, "max": 5, "count": 5}
    assert read(run, from_step=6, to_step=10)["values"] == [2, 4]


def test_a_batch_sent_twice_is_stored_once_without_reading_the_history(api, track, monkeypatch):
    run, other = track(), track()
    assert api.log(run, "loss", [1, 2], batch_id="b") == 2
    assert api.log(other, "loss", [1, 2], batch_id="b") == 2
    statements, run_statement = [], Tx._run

    def noting(tx, statement, *values):
        statements.append(str(getattr(statement, "statement", statement)))
        return run_statement(tx, statement, *values)

    with monkeypatch.context() as patch:
        patch.setattr(Tx, "_run", noting)
        assert api.log(run, "loss", [1, 2], batch_id="b") == 0
    assert any("batch_ids" in text for text in statements)
    assert not any("chunks" in text or "pending_batches" in text for text in statements)
    assert api.read(f"{run}/series", name="loss")["count"] == 2


def test_odd_names_and_a_long_param_are_stored_whole(server, api, track):
    names = ["val/AR@100", "timing(s)/gen", "损失", "a/../b", "100%_'\"`", " ", "😀" * 500]
    run = track(params={"prompt": "é" * 12_000})
    for value, name in enumerate(names):
        api.log(run, name, [value])
    assert [api.read(f"{run}/series", name=name)["values"][0] for name in names] == [*range(7)]
    assert set(api.read(run)["summary"]) == set(names)
    assert api.read(run)["params"] == {"prompt": "é" * 12_000}
    assert server.stored_files() == []


def test_thirty_thousand_values_at_one_step_are_kept_and_their_chart_is_bounded(api, track, read):
    run = track()
    values = np.random.default_rng(0).normal(size=30_000).tolist()
    api.log(run, "loss", values, steps=[0] * 30_000)
    assert read(run)["values"] == values
    chart = read(run, max_points=100)
    assert chart["count"] == 30_000
    assert 50 < len(chart["values"]) <= 100
    assert {min(values), max(values), values[-1]} <= set(chart["values"])


def test_one_spike_and_one_nan_in_a_million_points_are_in_the_chart(api, track):
    run = track()
    values = np.arange(1_000_000) % 7 / 8
    values[[123_456, 654_321, 900_000]] = 99, math.nan, -99
    for start in range(0, 1_000_000, 250_000):
        steps = range(start, start + 250_000)
        api.log(run, "loss", values[start : steps.stop].tolist(), steps)
    chart = api.read(f"{run}/series", name="loss", max_points=500)
    assert chart["count"] == 1_000_000
    assert 250 < len(chart["steps"]) <= 500
    assert {0, 123_456, 654_321, 900_000, 999_999} <= set(chart["steps"])
    np.testing.assert_array_equal(list(map(float, chart["values"])), values[chart["steps"]])


def test_a_long_series_is_the_same_as_json_as_a_numpy_file_and_in_a_query(api, track):
    run, values = track(), np.random.default_rng(0).normal(size=70_000)
    values[[5, 6]] = math.nan, -math.inf
    api.log(run, "loss", values.tolist())
    run_id = api.read(run)["id"]
    for query, expected in (
        ({}, values),
        ({"from_step": 10**6}, []),
        ({"max_points": 1}, values[-1:]),
    ):
        whole = api.read(f"{run}/series", name="loss", **query)
        reply = api.get(f"{run}/series.npy", params={"name": "loss", **query})
        records = np.load(io.BytesIO(reply.content))
        np.testing.assert_array_equal(records["value"], expected)
        for field in ("step", "value", "time"):
            np.testing.assert_array_equal(records[field], list(map(float, whole[f"{field}s"])))
        asked = {"runs": [run_id, run_id], "names": ["loss"], **query}
        curve = whole | {"run": run_id, "xs": None, "restarts": []}
        assert api.write("/series/query", asked) == {"items": [curve, curve], "next": None}


def test_a_short_sparse_series_comes_back_whole(api, track, read):
    run, steps = track(), list(range(0, 300_000, 1000))
    api.log(run, "loss", [0.5] * 300, steps)
    assert read(run, max_points=300)["steps"] == steps


def test_a_zoomed_chart_keeps_its_ends_when_a_late_batch_spans_the_range(api, track):
    run, steps = track(), list(range(100_000, 104_096))
    api.log(run, "loss", [step % 7 for step in steps], steps)
    api.log(run, "loss", [0, 0], steps=[0, 1_000_000])
    api.write(f"{run}/finish")
    chart = api.read(f"{run}/series", name="loss", max_points=20, from_step=1, to_step=999_999)
    assert (chart["count"], chart["steps"][0], chart["steps"][-1]) == (4096, steps[0], steps[-1])


def test_one_query_reads_many_series_and_a_misspelt_name_gets_a_hint(api, track):
    first, second = track(), track()
    api.log(first, "loss", [1, 2, 3]), api.log(first, "gain", [4]), api.log(second, "loss", [5])
    ids = [api.read(run)["id"] for run in (first, second)]
    query = {"runs": ids, "names": ["loss", "gain"], "to_step": 2}
    found = [(s["run"], s["name"], s["values"]) for s in api.write("/series/query", query)["items"]]
    assert found == [(ids[0], "loss", [1, 2]), (ids[0], "gain", [4]), (ids[1], "loss", [5])]
    assert "Did you mean 'loss'?" in api.read(f"{first}/series", 404, name="los")["detail"]


@pytest.mark.parametrize("seed", range(3))
def test_summaries_follow_batches_of_several_series_in_any_order(api, track, seed):
    random, run, logged = np.random.default_rng(seed), track(), defaultdict(list)
    for _ in range(4):
        series = []
        for name in random.choice(list("abcde"), 6).tolist():  # Some come twice in one batch.
            steps = random.integers(-3, 3, random.integers(4)).tolist()
            values = random.choice([*random.normal(size=3), math.nan, -math.inf], len(steps))
            series.append({"name": name, "steps": steps, "values": list(map(str, values))})
            logged[name] += zip(steps, values.tolist(), strict=True)
        api.write(f"{run}/metrics", {"series": series})
    summaries = api.read(run)["summary"]
    assert set(summaries) == {name for name, points in logged.items() if points}
    for name, found in summaries.items():
        finite = [value for _, value in logged[name] if math.isfinite(value)]
        last = sorted(logged[name], key=lambda point: point[0])[-1][1]
        assert (found["min"], found["max"]) == (
            min(finite, default=None),
            max(finite, default=None),
        )
        assert (found["count"], str(float(found["last"]))) == (len(logged[name]), str(last))
