"""What else a run on two machines must do as one does. test_towers.py has the update itself."""

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, resumed, store, train_job
from tests.worker.training import oracle
from tests.worker.training.runs import (
    assert_same_figures,
    last_checkpoint,
    run_with_spy,
    succeed,
    weights,
)
from towerwatch.wire.protocol import InitFile

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("machines")]

TRAIN = 50
PIXELS, LABELS = noisy_patterns(TRAIN + 21, classes=4)
SPEC = {"model": {**oracle.MODEL, "width": 8, "dropout": 0.3}, "batch_size": 8, "epochs": 3}


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, PIXELS, LABELS, TRAIN)


@pytest.mark.parametrize(
    "changes",
    [
        {"batch_norm": "per_tower", "xla": True},
        {"optimizer": {"accumulate_steps": 3}, "watch": {"print_layers": ["head"]}},
        {"loss": {"name": "focal"}, "precision": "mixed_bfloat16"},
    ],
    ids=["per tower", "accumulated", "focal"],
)
def test_two_machines_give_the_figures_of_two_towers(bench, dataset, changes):
    one = succeed(bench, train_job(dataset, towers=2, **SPEC, **changes))
    two = succeed(bench, train_job(dataset, machines=2, **SPEC, **changes))
    assert_same_figures(two, one, atol=1e-4)


def test_a_stop_on_one_machine_stops_both_and_changes_no_bit(bench, dataset, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")  # Which the peers must not ask.
    job = train_job(dataset, machines=2, **SPEC | {"batch_size": 4, "epochs": 1})
    stopped = run_with_spy(bench, job, "sigterm_in_step_7_of_the_last_machine")
    assert [child.outcome.outcome for child in (stopped, *stopped.partners)] == ["interrupted"] * 2
    assert last_checkpoint(stopped).position.step == 7

    rest = succeed(bench, resumed(job, stopped, last_checkpoint(stopped)))
    assert rest.reports("started")[0].inexact_reasons == []
    assert last_checkpoint(rest).state == last_checkpoint(succeed(bench, job)).state


def test_both_machines_start_from_the_weights_that_the_first_reads(bench, dataset):
    parent = succeed(bench, train_job(dataset, **SPEC, seed=5))
    file = InitFile(file=last_checkpoint(parent).state, origin="a run", classes=None)
    spec = {**SPEC, "epochs": 1, "init": {"upload": "0" * 32}}
    one, two = (
        succeed(bench, train_job(dataset, **spec, **layout).model_copy(update={"init": file}))
        for layout in ({"towers": 2}, {"machines": 2})
    )
    assert two.reports("started")[0].warm_start.loaded
    for path, array in weights(two, last_checkpoint(two)).items():
        np.testing.assert_allclose(array, weights(one, last_checkpoint(one))[path], atol=1e-5)


def test_a_loss_that_is_not_finite_is_explained_as_on_one_machine(bench, dataset):
    spec = {**SPEC, "optimizer": {"name": "sgd", "learning_rate": 1e30}}
    one = bench.run(train_job(dataset, towers=2, **spec))
    two = bench.run(train_job(dataset, machines=2, **spec))
    assert one.outcome.outcome == "failed"
    assert two.outcome == two.partners[0].outcome == one.outcome


def test_machines_with_different_libraries_are_refused(bench, dataset):
    job = train_job(dataset, machines=2, **SPEC)
    outcome = run_with_spy(bench, job, "other_keras_on_the_last_machine").outcome
    assert outcome.outcome == "failed"
    assert "agree on Keras" in outcome.reason
    assert "machine-1 has 3.0.0" in outcome.reason
