"""A finished run, whose best checkpoint is that of its second epoch."""

import pytest

from tests.support.server import checked


@pytest.fixture
def run(submit, worker):
    path = submit(spec={"validation": {"tta": "flips"}}, submitter="ann")
    worker.claim().start().finish(0.3, 0.1, 0.2)
    return path


@pytest.fixture
def upload(api):
    return checked(api.post("/uploads", content=b"pictures", params={"filename": "a.zip"}))["id"]


@pytest.fixture
def predict(api, upload):
    """Queues predictions, and returns their paths."""

    def queue(run, checkpoint="best", **fields):
        path = f"{run}/checkpoints/{checkpoint}/predictions"
        return "/predictions/" + api.write(path, {"upload": upload, **fields}, 202)["id"]

    return queue


@pytest.fixture
def evaluate(api):
    def queue(run, checkpoint="best", **fields):
        path = f"{run}/checkpoints/{checkpoint}/evaluations"
        return "/evaluations/" + api.write(path, fields, 202)["id"]

    return queue


@pytest.fixture(params=["predict", pytest.param("evaluate", marks=pytest.mark.slow)])
def either(request, predict, evaluate):
    return predict if request.param == "predict" else evaluate
