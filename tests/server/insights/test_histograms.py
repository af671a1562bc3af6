"""Histograms are read by tensor or as HDF5, and rewind and fork with the rest of a run."""

import io

import h5py
import pytest

from tests.support.fake_worker import ENVIRONMENT, LAYERS
from towerwatch.wire.reports import Histograms, Started
from towerwatch.wire.weight_stats import Histogram


def histograms(step):
    """Each tells where it belongs: its bin is the step's, and its range the tensor's and side's."""

    def side(sign):
        return [
            Histogram(
                low=sign * (row + 1) - 0.1,
                high=sign * (row + 1),
                counts=[size * (place == step) for place in range(64)],
            )
            for row, size in enumerate([36, 12, 3])
        ]

    return Histograms(step=step, weights=side(1), gradients=side(-1))


def download(api, run):
    return h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").raise_for_status().content))


def steps_of(api, run):
    steps = api.read(f"{run}/histograms", name="head/bias")["steps"]
    assert download(api, run)["histogram_steps"][:].tolist() == steps
    return steps


def test_both_routes_give_what_was_reported(api, submit, worker):
    run, reports = submit(spec={"epochs": 99}), [histograms(step) for step in range(2, 42, 2)]
    attempt = worker.claim().start()
    assert steps_of(api, run) == []
    attempt.report(*reports)

    found, h5 = api.read(f"{run}/histograms", name="head/kernel", from_step=3), download(api, run)
    assert (found["shape"], found["count"], found["steps"][0]) == ([4, 3], 19, 4)
    for side in ("weight", "gradient"):
        sent = [getattr(report, f"{side}s")[1] for report in reports]
        assert found[f"{side}s"] == [one.model_dump() for one in sent[1:]]
        assert h5[f"{side}_counts"].shape == (3, 20, 64)
        assert h5[f"{side}_counts"][1].tolist() == [one.counts for one in sent]
        assert h5[f"{side}_ranges"][1, -1] == pytest.approx([sent[-1].low, sent[-1].high])

    for name, hint in {"head/bais": "'head/bias'", "stem/relu": "an activation"}.items():
        assert hint in api.refused(f"{run}/histograms?name={name}", method="GET")["name"]


def test_thinning_keeps_the_widest_range_and_values_that_were_not_finite(api, submit, worker):
    run, reports = submit(spec={"epochs": 99}), [histograms(step) for step in range(1, 31)]
    reports[10].gradients[2] = reports[10].gradients[2].model_copy(update={"high": 1e6})
    reports[17].weights[2].counts[18] -= 1
    worker.claim().start().report(*reports)
    assert api.read(f"{run}/histograms", name="head/bias", max_points=3)["steps"] == [11, 18, 30]


def test_a_resume_drops_those_past_its_checkpoint(server, api, submit, worker):
    run, attempt = submit(), worker.claim().start()
    attempt.report(histograms(2))
    attempt.train(2).checkpoint().report(histograms(3))
    assert steps_of(api, run) == [2, 3]
    server.let_pass(31)
    worker.claim().start().report(histograms(4))
    assert steps_of(api, run) == [2, 4]


def test_a_fork_inherits_the_log_unless_it_watches_other_layers(api, submit, worker):
    run, attempt = submit(), worker.claim().start()
    attempt.report(histograms(4))
    attempt.epoch(0.1).report(histograms(8))
    attempt.finish(0.5, 0.5)
    same, other = (
        "/runs/" + api.write(f"{run}/fork", {"checkpoint": "best", "spec": changes})["id"]
        for changes in ({}, {"watch": {"layers": ["head"]}})
    )
    assert (steps_of(api, same), api.read(f"{same}/weight-stats")["steps"]) == ([4], [4])
    assert (steps_of(api, other), api.read(f"{other}/weight-stats")["steps"]) == ([], [])
    assert download(api, other)["norms"].shape == (1, len(LAYERS.param_names), 0)
    assert steps_of(api, run) == [4, 8]


@pytest.mark.parametrize("kind", ["param", "activation"])
def test_a_log_of_other_layers_than_the_model_now_has_is_dropped(api, submit, worker, kind):
    """A plugin's code may change between a run and its fork, or between two attempts."""
    run, attempt = submit(), worker.claim().start()
    attempt.report(histograms(4))
    attempt.finish(0.1, 0.5, 0.5)
    fork = "/runs/" + api.write(f"{run}/fork", {"checkpoint": "best", "spec": {}})["id"]
    layers = LAYERS.model_dump()
    layers[f"{kind}_names"].insert(0, "new")
    layers[f"{kind}_shapes"].insert(0, [2])
    started = Started(environment=ENVIRONMENT, inexact_reasons=[], layers=layers, variables=[])
    worker.claim().report(started)
    assert steps_of(api, fork) == ([] if kind == "param" else [4])
    assert api.read(f"{fork}/weight-stats")["steps"] == []
    assert api.read(f"{run}/weight-stats")["steps"] == [4, 8, 12]
