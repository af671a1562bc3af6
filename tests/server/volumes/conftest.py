"""A data set of 2 training and 3 validation cases. An epoch of it is one step."""

import pytest

from tests.support.fake_segmenter import add_volumes, score_epoch
from tests.support.volumes import case_of, phantom

MOSTLY_ON_SQLITE = [
    pytest.mark.heavy,
    pytest.mark.parametrize(
        "server", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
    ),
]


@pytest.fixture(scope="session")
def cases():
    return [case_of(*phantom(seed)) for seed in range(5)]


@pytest.fixture
def truths(cases):
    return [case.truth.read() for case in cases[2:]]


@pytest.fixture
def submit(api, worker, cases):
    add_volumes(api, worker, cases, train=2)

    def submit_one(**spec):
        spec = {"dataset": "scans", "epochs": 4, "checkpoints": {"keep_best": 1}, **spec}
        return "/runs/" + api.write("/runs", {"name": "trial", "spec": spec}, 201)["id"]

    return submit_one


@pytest.fixture
def run(submit, worker, truths):
    """Finished, after one epoch."""
    path = submit(epochs=1)
    score_epoch(worker.claim().start(), truths, [[0.5, 0.5]] * 3).end()
    return path
