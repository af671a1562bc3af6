"""weight-stats.h5 opens at any moment of a run, and is whole up to its last step."""

import io

import h5py
import numpy as np
import pytest

from tests.support.fake_worker import ENVIRONMENT, LAYERS, log_point
from towerwatch.wire.reports import Histograms, LogPoint, Started

ROWS = {"means": 3, "norms": 3, "wtdiffnorms": 3, "wtdiffs": 3, "gradnorms": 3}
ROWS |= {"updateratios": 3, "activmeans": 2, "activzeros": 2, "activdead": 2}
AXES = ["steps", "histogram_steps", "param_names", "param_shapes", "activation_names"]
OF_HISTOGRAMS = ["weight_counts", "weight_ranges", "gradient_counts", "gradient_ranges"]


def download(api, run):
    return h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").raise_for_status().content))


def assert_holds(h5, steps):
    assert set(h5) == {*ROWS, *AXES, *OF_HISTOGRAMS}
    assert h5["steps"][:].tolist() == steps
    points = [log_point(step).statistics for step in steps]
    for name, rows in ROWS.items():
        assert (h5[name].shape, h5[name].dtype) == ((1, rows, len(steps)), np.float32)
        assert h5[name][0].T.tolist() == [point[name] for point in points]


def test_the_file_is_whole_before_during_and_after_a_kill(server, api, submit, worker):
    run = submit()
    assert download(api, run)["norms"].shape == (1, 0, 0)
    attempt = worker.claim().start()
    assert_holds(download(api, run), [])
    attempt.train(2).checkpoint().train(3)
    assert_holds(download(api, run), [2, 3])
    server.let_pass(31)
    assert_holds(download(api, run), [2, 3])
    worker.claim().start().finish()

    h5 = download(api, run)
    assert_holds(h5, [2, 4, 8, 12])
    assert h5["param_names"].asstr()[:].tolist() == LAYERS.param_names
    assert h5["param_shapes"].asstr()[:].tolist() == ["3x3x1x4", "4x3", "3"]
    assert h5["activation_names"].asstr()[:].tolist() == LAYERS.activation_names


def test_a_long_log_is_assembled_in_order_and_its_download_can_be_resumed(api, submit, worker):
    run, steps = submit(spec={"epochs": 999}), list(range(1, 521))
    worker.claim().start().report(*map(log_point, steps))
    assert_holds(download(api, run), steps)
    whole = api.get(f"{run}/weight-stats.h5")
    headers = {"Range": "bytes=1000-", "If-Range": whole.headers["ETag"]}
    assert api.get(f"{run}/weight-stats.h5", headers=headers).content == whole.content[1000:]


@pytest.mark.parametrize(("lacking", "kept"), [("param", "activmeans"), ("activation", "norms")])
def test_a_run_may_watch_no_tensor_or_no_activation(api, submit, worker, lacking, kept):
    run = submit()
    layers = LAYERS.model_copy(update={f"{lacking}_names": [], f"{lacking}_shapes": []})
    started = Started(environment=ENVIRONMENT, layers=layers, variables=[], inexact_reasons=[])
    some = [name for name in ROWS if ROWS[name] == ROWS[kept]]
    points = [
        LogPoint(step=step, statistics={name: log_point(step).statistics[name] for name in some})
        for step in (1, 2, 3)
    ]
    nothing = [Histograms(step=3, weights=[], gradients=[])] * (lacking == "param")
    worker.claim().report(started, *points, *nothing)

    h5, chart = download(api, run), api.read(f"{run}/weight-stats", max_points=2)
    assert h5[f"{lacking}_names"].shape == (0,)
    assert h5[kept][0].T.tolist() == [point.statistics[kept] for point in points]
    for name in ROWS:
        assert h5[name].shape == (1, ROWS[name] * (name in some), 3)
        assert len(chart["statistics"][name]) == ROWS[name] * (name in some)
    absent = next(name for name in ROWS if name not in some)
    assert api.read(f"{run}/weight-stats", statistic=absent, max_points=2)["steps"] == [1, 3]
