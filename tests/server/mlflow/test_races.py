"""The ranks of one job, and the trials of one sweep, all log at the same moment."""

from collections import Counter

import pytest

from tests.server.db.test_concurrency import at_once

# On SQLite, writers take turns.
pytestmark = [pytest.mark.heavy, pytest.mark.parametrize("server", ["postgres"], indirect=True)]

RANKS = 6


@pytest.fixture
def race(server):
    """Sends one write from each rank at once, and counts the outcomes."""

    def send_all(write):
        def send(api, rank):
            path, body = write(rank)
            reply = api.post(f"{server.url}/api/2.0/mlflow{path}", json=body)
            return reply.json().get("error_code", reply.status_code)

        return Counter(at_once(server, RANKS, send))

    return send_all


def test_one_experiment_gets_a_name_and_the_others_hear_that_it_exists(mlflow, race):
    one_wins = {200: 1, "RESOURCE_ALREADY_EXISTS": RANKS - 1}
    assert race(lambda _: ("/experiments/create", {"name": "cats"})) == one_wins
    made = [mlflow.write("/experiments/create", {"name": rank}) for rank in range(RANKS)]
    assert race(lambda rank: ("/experiments/update", made[rank] | {"new_name": "a"})) == one_wins


def test_ranks_that_share_a_run_lose_no_point_and_agree_on_a_param(mlflow, start, race):
    run = start()

    def batch(rank):
        point = {"key": "loss", "value": -rank, "timestamp": rank}
        params = [{"key": "rate", "value": "0.1"}]
        return "/runs/log-batch", {"run_id": run, "metrics": [point], "params": params}

    assert race(batch) == {200: RANKS}
    own = race(lambda rank: ("/runs/log-parameter", {"run_id": run, "key": "rank", "value": rank}))
    assert own == {200: 1, "INVALID_PARAMETER_VALUE": RANKS - 1}
    history = mlflow.read("/metrics/get-history", run_id=run, metric_key="loss")["metrics"]
    assert [point["value"] for point in history] == [-rank for rank in range(RANKS)]
    assert mlflow.read("/runs/get", run_id=run)["run"]["data"]["metrics"] == history[-1:]


def test_no_run_outlives_an_experiment_that_is_deleted_as_it_starts(api, mlflow, race):
    experiment = mlflow.write("/experiments/create", {"name": "cats"})
    outcomes = race(lambda rank: ("/runs/create" if rank else "/experiments/delete", experiment))
    assert outcomes.keys() <= {200, "INVALID_PARAMETER_VALUE"}
    assert api.column("/runs", "id") == []
    assert len(api.column("/runs", "id", trash=True)) == outcomes[200] - 1
