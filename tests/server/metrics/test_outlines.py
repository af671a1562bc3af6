"""A chart that is drawn from outlines keeps the promises of one drawn from every point."""

import numpy as np
import pytest

from towerwatch.wire.runs import NewRun
from towerwatch_server.metrics import history, ingest, outlining, reading, sampling, sealing
from towerwatch_server.metrics.codec import POINT, decode_chunk, join
from towerwatch_server.metrics.selection import Period, Selection
from towerwatch_server.metrics.tables import outlines
from towerwatch_server.runs import submission
from towerwatch_server.runs.lookup import find_run


@pytest.fixture
def tx(server):
    with server.backend.db.write() as tx:
        yield tx


@pytest.fixture
def miniature(monkeypatch):
    """A few thousand points then make a tree of several levels."""
    sizes = {"CHUNK_POINTS": 16, "CHUNKS_EACH": 4, "OUTLINE_POINTS": 16, "_OUTLINES_EACH": 3}
    for name, size in (sizes | {"_CHUNKS_AT_ONCE": 5, "_LEAST_BLOCK": 100}).items():
        for module in (outlining, reading, sampling, sealing):
            if hasattr(module, name):
                monkeypatch.setattr(module, name, size)


@pytest.fixture
def decoded(monkeypatch):
    """The lengths of the chunks and outlines that charts have opened."""
    lengths = []

    def decode(data):
        lengths.append(len(points := decode_chunk(data)))
        return points

    monkeypatch.setattr(sampling, "decode_chunk", decode)
    return lengths


def new_run(tx):
    return find_run(tx, submission.submit(tx, NewRun()))


def log(tx, run, steps, times, values, attempt=0):
    points = np.empty(len(steps), POINT)
    points["step"], points["time"], points["value"] = steps, times, values
    ingest.append(tx, run, attempt, {"loss": points}, 0)
    return points


def seconds(times):
    return times / 1000


def landmarks(points):
    values = points["value"]
    finite, others = values[np.isfinite(values)], set(map(str, values[~np.isfinite(values)]))
    extremes = (finite.min(), finite.max()) if len(finite) else None
    return points[:1].tobytes(), points[-1:].tobytes(), extremes, others


def check(tx, run, arrived, random, attempt=None):
    """Charts of random ranges against `arrived`, which is all that they are to be of."""
    by_step = arrived[np.argsort(arrived["step"], kind="stable")]
    for trial in range(9):
        low, high = sorted(random.integers(-500, 6000, 2).tolist()) if trial > 1 else (-9, 10**9)
        most = int(random.choice([7, 20, 100, 10_000]))
        if trial % 2:
            selection = Selection(most, attempt=attempt, period=Period(seconds, low, high))
            expected = by_step[np.argsort(by_step["time"], kind="stable")]
            places = seconds(expected["time"])
        else:
            selection = Selection(most, low, high, attempt)
            expected, places = by_step, by_step["step"]
        expected = expected[(low <= places) & (places <= high)]
        count, chart = reading.read_thinned(tx, run.id, "loss", selection)
        assert count == len(expected)
        assert len(chart) <= most
        assert len(chart) == count or count > most
        assert landmarks(chart) == landmarks(expected)
        remaining = iter(expected.view("V24").tolist())
        assert all(point in remaining for point in chart.view("V24").tolist())
        if not selection.period:
            assert join(reading.read_blocks(tx, run.id, "loss", selection)).tobytes() == (
                expected.tobytes()
            )


@pytest.mark.heavy
@pytest.mark.parametrize("order", ["rising", "ties", "late", "one step", "clock goes back"])
def test_charts_and_whole_reads_agree_with_the_points_through_resumes_and_a_fork(
    tx, miniature, order
):
    random = np.random.default_rng(len(order))
    run, curve, written, step, time = new_run(tx), np.empty(0, POINT), {}, 0, 0
    for attempt in (1, 2, 3):
        batches = []
        for count in random.integers(1, 400, 6):
            rises = {"ties": random.integers(0, 2, count), "one step": 0}.get(order, 1)
            steps = step + np.cumsum(np.broadcast_to(rises, count))
            step = int(steps[-1])
            if order == "late" and count % 2:
                steps = random.integers(0, step + 1, count)
            times = time + np.cumsum(random.integers(-500 * ("back" in order), 2000, count))
            time = times[-1]
            odd = random.choice([np.nan, np.inf, -np.inf], count)
            values = np.where(random.random(count) < 0.003, odd, random.normal(size=count))
            batches.append(log(tx, run, steps, times, values, attempt))
            if count % 3:
                sealing.seal(tx, run.id)
        written[attempt], curve = join(batches), join([curve, *batches])
        check(tx, run, curve, random)
        step = step * 4 // 5
        history.supersede_after(tx, run.id, step)
        curve = curve[curve["step"] <= step]
    check(tx, run, curve, random)
    check(tx, run, written[2], random, attempt=2)
    history.inherit(tx, run.id, (fork := new_run(tx)).id, step // 2)
    check(tx, fork, curve[curve["step"] <= step // 2], random)
    assert max(row.level for row in tx.all(outlines.select())) >= 3


@pytest.mark.parametrize("diverged", [False, True])
def test_a_chart_opens_little_of_a_long_series_and_has_its_lesser_spikes(tx, decoded, diverged):
    run, steps = new_run(tx), np.arange(600_000)
    values, spikes = steps % 7 / 8, steps[2500:300_000:5000]
    values[spikes] = np.arange(len(spikes)) + 2
    if diverged:
        values[300_000:] = np.nan
    log(tx, run, steps, steps * 40, values)
    for selection in (
        Selection(2000),
        Selection(1000, from_step=1000, to_step=500_000),
        Selection(1000, attempt=0),
        Selection(1000, period=Period(seconds, 0, 10**6)),
    ):
        decoded.clear()
        _, chart = reading.read_thinned(tx, run.id, "loss", selection)
        assert set(spikes) <= set(chart["step"])
        assert len(chart) > selection.max_points / 3
        assert sum(decoded) < len(steps) / 8


def test_a_whole_read_holds_little_at_once_though_a_late_batch_spans_the_series(tx):
    run, steps = new_run(tx), np.arange(300_000)
    log(tx, run, steps, 0, 0.5)
    log(tx, run, [0, 300_000], 0, 0.5)
    sealing.seal(tx, run.id)
    lengths = list(map(len, reading.read_blocks(tx, run.id, "loss", Selection())))
    assert sum(lengths) == 300_002
    assert max(lengths) < 70_000


def test_a_chart_that_no_outline_serves_holds_few_points_at_once(tx, miniature):
    run, steps = new_run(tx), np.arange(8000)
    log(tx, run, steps, steps[::-1], np.where(steps == 4321, 9, 0))
    by_time = Selection(20, period=Period(seconds, 0, 8))
    series_id = tx.scalar(history.series_of(run.id))
    count, held = sampling.sample(tx, series_id, np.empty(0, POINT), by_time, outlined=True)
    assert count == 8000 > 3 * len(held)
    assert 4321 in held["step"]
