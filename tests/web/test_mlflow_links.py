"""The links that MLflow's client prints."""

import pytest
from playwright.sync_api import expect

from tests.support.server import Api
from tests.web.reading import downloaded, link

pytestmark = pytest.mark.heavy


def test_they_open_the_run_with_its_files_and_the_experiments_runs(page, server, api, track):
    with Api(server.url, "/api/2.0/mlflow") as mlflow:
        experiment = mlflow.write("/experiments/create", {"name": "cats & dogs"})
        outer = track("outer")[6:]
        new = {"run_name": "inner", "tags": [{"key": "mlflow.parentRunId", "value": outer}]}
        run = mlflow.write("/runs/create", experiment | new)["run"]["info"]["run_id"]
    api.write(f"/runs/{run}/files/plots/a%23b.txt", method="PUT", content=b"text")

    page.goto(f"/#/experiments/{experiment['experiment_id']}/runs/{run}")
    expect(page.get_by_role("heading", name="inner")).to_be_visible()
    link(page, "Files").click()
    assert downloaded(page, link(page, "Download")) == ("a#b.txt", b"text")
    link(page, outer[:8]).click()
    expect(page.get_by_role("heading", name="outer")).to_be_visible()
    for number, shown, hidden in (
        (experiment["experiment_id"], "inner", "outer"),
        (0, "outer", "inner"),
    ):
        page.goto(f"/#/experiments/{number}")
        expect(link(page, shown)).to_be_visible()
        expect(link(page, hidden)).to_have_count(0)
