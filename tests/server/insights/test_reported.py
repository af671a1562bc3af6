"""The confusion matrices and weight statistics that a tracked run sends."""

import io

import h5py

MATRIX = {"step": 10, "classes": ["cat", "dog"], "matrix": [[3, 1], [0, 4]]}
TENSORS = {"z/kernel": [2, 3], "a/bias": [3]}
HISTOGRAM = {"low": -1, "high": 1, "counts": [3] + [0] * 63}


def point(step, **fields):
    statistics = {"norms": [step, "NaN"], "wtdiffs": [0.5, 0]}
    return {"step": step, "tensors": TENSORS, "statistics": statistics, **fields}


def test_a_matrix_replaces_that_of_its_step_or_epoch(api, track):
    run = track()
    for changes in ({}, {}, {"step": 20}, {"step": 30, "epoch": 2, "classes": ["a", "b"]}):
        api.write(f"{run}/confusion", MATRIX | changes, 204, "PUT")
    assert [(row["epoch"], row["step"]) for row in api.items(f"{run}/epochs")] == [(1, 10), (2, 30)]
    assert api.read(f"{run}/confusion")["classes"] == ["a", "b"]
    cat = api.read(f"{run}/confusion", epoch=1)["per_class"][0]
    assert (cat["name"], cat["precision"], cat["recall"]) == ("cat", 1, 0.75)
    for other in ("examples", "examples/0/image", "class-losses", "epochs.csv", "findings"):
        assert api.get(f"{run}/{other}").status_code < 500, other


def test_only_the_statistics_that_were_sent_are_read_back(api, track):
    run = track()
    for step in (1, 2, 2, 3):
        api.write(f"{run}/weight-stats", point(step, weights=[HISTOGRAM] * 2), 204, "PUT")
    stats = api.read(f"{run}/weight-stats")
    assert stats["param_names"] == ["z/kernel", "a/bias"]
    assert stats["statistics"] == {
        "norms": [[1, 2, 3], ["NaN"] * 3],
        "wtdiffs": [[0.5] * 3, [0] * 3],
    }
    assert api.read(f"{run}/weight-stats", statistic="gradnorms")["statistics"] == {}
    histograms = api.read(f"{run}/histograms", name="a/bias", max_points=2)
    assert (histograms["weights"], histograms["gradients"]) == ([HISTOGRAM] * 2, [])
    with h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").content)) as log:
        assert log["norms"][0, 0].tolist() == [1, 2, 3]
        assert log["weight_counts"].shape == (2, 3, 64)
        assert not {"gradnorms", "means", "gradient_counts"} & set(log)


def test_what_does_not_fit_is_refused(api, track, submit):
    run, queued = track(), submit()
    api.write(f"{run}/weight-stats", point(1), 204, "PUT")
    for path, body, status, words in [
        (f"{run}/weight-stats", point(2, tensors={"z/kernel": [2, 3], "b": []}), 409, "has b []"),
        (f"{run}/weight-stats", point(2, statistics={"norms": [1, 1]}), 409, "norms, wtdiffs"),
        (f"{run}/weight-stats", point(2, statistics={"norms": [1]}), 422, "2 tensors but 1"),
        (f"{run}/weight-stats", point(2, statistics={"activdead": [1, 1]}), 422, "activations"),
        (f"{run}/weight-stats", point(2, gradients=[HISTOGRAM] * 2), 422, "only if"),
        (f"{run}/weight-stats", point(2, weights=[HISTOGRAM | {"low": 2}] * 2), 422, "in order"),
        (f"{run}/confusion", MATRIX | {"matrix": [[1, 2]]}, 422, "2 by 2"),
        (f"{queued}/confusion", MATRIX, 409, "its worker"),
        (f"{queued}/weight-stats", point(1), 409, "its worker"),
    ]:
        assert words in api.write(path, body, status, "PUT")["detail"]
    assert api.read(f"{run}/weight-stats")["steps"] == [1]


def test_a_tracked_run_may_bring_its_own_id(api):
    assert api.write("/runs", {"id": "a" * 32}, 201)["id"] == "a" * 32
    api.write("/runs", {"id": "a" * 32}, 409)
    api.write("/runs", {"id": "b" * 32, "spec": {"dataset": "shapes"}}, 422)
