"""weight-stats.h5 opens at any moment of a run, and is whole up to its last step."""

import io
import math

import h5py
import numpy as np

from tests.support.fake_worker import LAYERS, log_point

ROWS = {"means": 3, "norms": 3, "wtdiffnorms": 3, "wtdiffs": 3, "gradnorms": 3}
ROWS |= {"updateratios": 3, "activmeans": 2, "activzeros": 2, "activdead": 2}


def download(api, run):
    return h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").raise_for_status().content))


def assert_holds(h5, steps):
    assert set(h5) == {*ROWS, "steps", "param_names", "param_shapes", "activation_names"}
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


def test_charts_get_chosen_tensors_at_even_steps_with_non_finite_values(api, submit, worker):
    run, points = submit(), [log_point(step) for step in range(1, 10)]
    points[-1].statistics["norms"][2] = math.nan
    worker.claim().start().report(*points)
    chart = api.read(f"{run}/weight-stats", max_points=3, name="head/bias")
    assert (chart["count"], chart["steps"], chart["param_shapes"]) == (9, [1, 5, 9], [[3]])
    assert chart["statistics"]["norms"] == [[1012, 5012, "NaN"]]
    assert chart["statistics"]["activmeans"] == []
    assert api.read(f"{run}/weight-stats", max_points=1)["steps"] == [9]
    assert "'head/bias'" in api.refused(f"{run}/weight-stats?name=head/bais", method="GET")["name"]
