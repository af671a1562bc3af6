"""What forms are made from, and the choices that a run is cloned from."""

import pytest

from tests.support.server import Api


@pytest.fixture
def dashboard(server):
    with Api(server.url, "/api/dashboard") as client:
        yield client


@pytest.mark.parametrize("form", ["run", "dataset"])
def test_conditions_name_fields_that_the_schema_has(dashboard, form):
    described = dashboard.read(f"/forms/{form}")
    schema = described["json_schema"]
    sections = [schema, *schema.get("$defs", {}).values()]
    names = {name for section in sections for name in section.get("properties", ())} | {"kind"}
    assert described["conditions"]
    for condition in described["conditions"]:
        assert {*condition["field"].split("."), *condition["on"].split(".")} <= names


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"epochs": 10, "model": {"name": "convnet", "width": 8}},
        {"loss": {"class_weights": "balanced"}, "input": {"size": [8]}},
        {"checkpoints": {"every_seconds": None}},
        {"preset": "se-resnet-cosine", "max_steps": 7, "schedule": {"total_steps": None}},
        {"init": {"hub": "timm/resnet18.a1_in1k"}},
    ],
)
def test_choices_are_what_was_written_and_give_the_same_spec(api, dashboard, worker, spec):
    worker.add_dataset(api)
    spec = {"dataset": "shapes@1", **spec}
    run = api.write("/runs", {"spec": spec})

    chosen = dashboard.read(f"/runs/{run['id']}/choices")["spec"]

    assert chosen == spec
    assert api.write("/runs?dry_run=true", {"spec": chosen})["spec"] == run["spec"]


def test_a_forks_choices_lack_what_its_changes_outdated(api, dashboard, worker):
    worker.add_dataset(api)
    spec = {
        "dataset": "shapes",
        "epochs": 2,
        "schedule": {"name": "poly", "power": 2},
        "optimizer": {"name": "sgd", "learning_rate": 0.5, "nesterov": True},
    }
    parent = api.write("/runs", {"spec": spec})
    changes = {"max_steps": 9, "schedule": {"name": "step"}, "optimizer": {"name": "rmsprop"}}
    fork = api.write(f"/runs/{parent['id']}/fork", {"checkpoint": "start", "spec": changes})

    chosen = dashboard.read(f"/runs/{fork['id']}/choices")["spec"]

    assert chosen["schedule"] == {"name": "step"}
    assert api.write("/runs?dry_run=true", {"spec": chosen})["spec"] == fork["spec"]


def test_a_tracked_run_has_no_choices(api, dashboard):
    run = api.write("/runs", {"name": "script"})
    assert "tracked run" in dashboard.read(f"/runs/{run['id']}/choices", expect=409)["detail"]
