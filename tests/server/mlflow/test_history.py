"""A metric's history: its order, its pages, and the memory that it takes."""

import math
import tracemalloc

import numpy as np
import pytest

from towerwatch_server.http import spools
from towerwatch_server.metrics import reading
from towerwatch_server.metrics.codec import POINT
from towerwatch_server.mlflow import time_order


def ordered(blocks, folder, after=b"", enough=None):
    return np.concatenate(list(time_order.in_time_order(blocks, after, enough, folder)))


def test_any_blocks_come_out_by_time_step_and_value_each_point_once(tmp_path, monkeypatch):
    monkeypatch.setattr(time_order, "_PIECE", 5)
    random, points = np.random.default_rng(0), np.empty(3000, POINT)
    points["time"] = random.choice([0, 1, 255, 256, 10**14], len(points))
    points["step"] = random.choice([1 - 2**53, *range(-9, 9), 256, 2**53 - 1], len(points))
    values = [-math.inf, -2.5, -1, -5e-324, 0, 1, 2.5, math.inf, math.nan]
    points["value"] = random.choice(values, len(points))
    once = np.unique(points.view("V24")).view(POINT)
    expected = once[np.lexsort((once["value"], once["step"], once["time"]))]

    blocks = np.array_split(points, 7)
    keys = ordered(blocks, tmp_path)
    assert time_order.points_of(keys).tobytes() == expected.tobytes()
    for start in range(1, len(keys), 97):
        page = ordered(blocks, tmp_path, keys[start - 1 : start].tobytes(), 50)
        assert page[:50].tobytes() == keys[start : start + 50].tobytes()


def test_little_is_held_even_if_every_block_spans_the_whole_time(tmp_path, monkeypatch):
    monkeypatch.setattr(spools, "_IN_MEMORY_BYTES", 1)

    def blocks():
        for number in range(20):
            points = np.zeros(20_000, POINT)
            points["time"] = np.arange(len(points)) * 20 + number
            yield points

    tracemalloc.start()
    try:
        count = sum(map(len, time_order.in_time_order(blocks(), b"", None, tmp_path)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 400_000
    assert peak < count * POINT.itemsize / 2


def test_chunks_are_taken_one_by_one_even_if_steps_begin_again(api, mlflow, start, monkeypatch):
    run, times, sizes = start(), list(range(1, 3073)), []
    series = {"name": "a", "steps": [time % 7 for time in times], "values": times, "times": times}
    api.write(f"/runs/{run}/metrics", {"series": [series]})
    sort = time_order._keys_of
    monkeypatch.setattr(reading, "_CHUNKS_AT_ONCE", 1)
    monkeypatch.setattr(time_order, "_keys_of", lambda some: sizes.append(len(some)) or sort(some))
    history = mlflow.read("/metrics/get-history", run_id=run, metric_key="a")["metrics"]
    assert [point["value"] for point in history] == times
    assert max(sizes) == 1024


@pytest.mark.parametrize("size", [1, 3, 4])
def test_pages_follow_on_and_a_late_point_shifts_nothing(api, mlflow, start, size):
    run = start()

    def log(*times):
        series = {"name": "a", "steps": [0] * len(times), "values": times, "times": times}
        api.write(f"/runs/{run}/metrics", {"series": [series]})

    log(5, 3, 4, 2, 3, 6, 7)
    query, pages = {"run_id": run, "metric_key": "a", "max_results": size, "page_token": ""}, []
    while query["page_token"] is not None:
        page = mlflow.read("/metrics/get-history", **query)
        pages.append([point["value"] for point in page["metrics"]])
        query["page_token"] = page.get("next_page_token")
        log(1)
    assert pages == [[2, 3, 4, 5, 6, 7][at : at + size] for at in range(0, 6, size)]
    refusal = mlflow.read("/metrics/get-history", 400, **query | {"page_token": "ab"})
    assert refusal["message"].startswith("page_token: ")
