"""Series are placed by epoch and by time of training, whatever the run has been through."""

import math

import pytest


@pytest.fixture
def curve(api):
    def read(run, axis, name="train/loss", **query):
        body = {"runs": [run.removeprefix("/runs/")], "names": [name], "axis": axis, **query}
        (found,) = api.write("/series/query", body)["items"]
        return found

    return read


def fork_of(api, run, **spec):
    return f"/runs/{api.write(f'{run}/fork', {'spec': spec})['id']}"


@pytest.mark.parametrize(("batch_size", "steps"), [(32, 4), (16, 8), (50, 3)])
def test_epochs_follow_the_batch_size_before_any_validation(
    submit, worker, curve, batch_size, steps
):
    run = submit(spec={"epochs": 9, "batch_size": batch_size})
    worker.claim().start().train(20)
    assert curve(run, "epoch")["xs"] == pytest.approx([n / steps for n in range(1, 21)])
    zoomed = curve(run, "epoch", from_x=1, to_x=2)
    assert zoomed["steps"] == list(range(steps, 2 * steps + 1))


def test_a_fork_with_another_batch_size_goes_on_from_its_parents_epoch(api, submit, worker, curve):
    parent = submit(spec={"epochs": 9, "batch_size": 32})
    worker.claim().start().epoch(1).train(6).checkpoint().end("failed", "Stopped.")
    fork = fork_of(api, parent, batch_size=16)
    worker.claim().start().train(14)
    api.write(parent, method="DELETE", params={"purge": True})

    found = curve(fork, "epoch")
    assert found["xs"] == [n / 4 for n in range(1, 7)] + [1.5 + n / 8 for n in range(1, 9)]
    assert (found["restarts"], curve(fork, "step")["restarts"]) == ([1.5], [6])
    assert curve(fork, "time")["xs"][0] == 0


def test_time_leaves_out_waits_and_counts_a_parents_training(server, api, submit, worker, curve):
    def train(attempt, until):
        server.skip(10)
        return attempt.train(until)

    run = submit(spec={"epochs": 9})
    train(train(worker.claim().start(), 1).checkpoint(), 2).end("crashed")
    server.skip(5000)
    train(train(worker.claim().start(), 2).checkpoint(), 3).end("failed", "Stopped.")
    server.skip(5000)
    fork = fork_of(api, run)
    train(worker.claim().start(), 3)

    def tens(seconds):
        return [math.floor(each / 10) for each in seconds]

    assert tens(curve(run, "time")["xs"]) == [1, 3, 4]
    assert tens(curve(run, "time", attempt=1)["xs"]) == [1, 2]
    assert tens(curve(fork, "time")["xs"]) == [1, 3, 4]
    assert tens(curve(fork, "time")["restarts"]) == [2, 3]
    assert curve(run, "epoch")["restarts"] == [0.25]


def test_time_orders_zooms_and_thins_points_that_share_a_step(api, track, curve):
    run = track(started_at="1970-01-01T00:16:40Z")
    times = list(range(2000, 1000, -1))
    values = ["NaN" if time == 1333 else time for time in times]
    series = {"name": "loss", "steps": [0] * 1000, "values": values, "times": times}
    api.write(f"{run}/metrics", {"series": [series]})

    found = curve(run, "time", "loss", from_x=300, to_x=500, max_points=20)
    assert (found["count"], found["xs"][0], found["xs"][-1]) == (201, 300, 500)
    assert len(found["xs"]) <= 20
    assert found["values"] == ["NaN" if x == 333 else x + 1000 for x in found["xs"]]
    assert "NaN" in found["values"]
    assert curve(run, "time", "loss", from_x=5, to_x=1)["xs"] == []


@pytest.mark.parametrize(
    ("name", "steps", "values"),
    [
        ("epoch", range(1, 26), [n // 10 for n in range(25)]),
        ("epoch", [10, 20], [0, 1]),
        ("epoch", [10, 20], [1, 2]),
        ("train/epoch", [5, 15, 16], [0.5, 1.5, math.nan]),
    ],
)
def test_a_script_counts_epochs_with_a_series(api, track, curve, name, steps, values):
    run = track()
    api.log(run, "loss", [3, 2, 1], [5, 10, 25])
    api.log(run, name, values, steps)
    assert curve(run, "epoch", "loss")["xs"] == [0.5, 1, 2.5]


def test_a_script_has_epochs_by_its_matrices_or_not_at_all(api, track, curve):
    run = track()
    api.log(run, "loss", [3, 2], [5, 10])
    assert curve(run, "epoch", "loss")["xs"] is None
    matrix = {"step": 10, "classes": ["a", "b"], "matrix": [[1, 0], [0, 1]]}
    api.write(f"{run}/confusion", matrix, method="PUT")
    assert curve(run, "epoch", "loss")["xs"] == [0.5, 1]
    api.log(run, "epoch", [1, 2, 1, 2])
    assert curve(run, "epoch", "loss")["xs"] is None


def test_an_only_epoch_has_no_length_until_the_script_ends(api, track, curve):
    run = track()
    api.log(run, "epoch", [0, 0])
    assert curve(run, "epoch", "epoch")["xs"] is None
    api.write(f"{run}/finish")
    assert curve(run, "epoch", "epoch")["xs"] == [0.5, 1]


def test_names_come_with_how_many_runs_have_them(api, track):
    first, second, other = track(), track(), track()
    for run, name in ((first, "loss"), (first, "gain"), (second, "loss"), (other, "else")):
        api.log(run, name, [1])
    body = {"runs": [run.removeprefix("/runs/") for run in (first, second)]}
    assert api.write("/series/names", body) == {"run_counts": {"gain": 1, "loss": 2}}
