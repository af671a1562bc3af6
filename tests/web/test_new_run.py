"""The form that queues a run."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_segmenter import add_volumes
from tests.support.fake_worker import FakeWorker
from tests.support.volumes import case_of, phantom
from tests.web.reading import button, link, lose_one_reply
from towerwatch.spec.schema import RunSpec


@pytest.fixture
def scans(api, worker):
    add_volumes(api, worker, [case_of(*phantom(seed)) for seed in range(3)], train=2)


def field(page, path):
    return page.locator(f'[name="spec.{path}"]')


def unfold(page, title):
    page.locator("summary").filter(has=page.get_by_text(title, exact=True)).click()


def snippet(page, title):
    return page.get_by_role("figure", name=title).locator("pre")


def queued(page, api):
    button(page, "Queue run").click()
    page.wait_for_url("**/#/runs/*")
    return api.read(page.url.partition("#")[2])


@pytest.mark.heavy
def test_defaults_and_errors_show_and_a_retry_queues_one_run(page, api, worker, allowed_errors):
    allowed_errors += ["status of 422", "ERR_FAILED"]
    page.goto("/#/new?optimizer.momentum=3&lr=0.1")

    expect(page.get_by_text("The form has no field lr,")).to_be_visible()
    momentum = field(page, "optimizer.momentum")
    expect(momentum).to_be_visible()
    expect(page.get_by_role("alert")).to_have_text("expected less than 1.")
    expect(field(page, "batch_size")).to_have_attribute("placeholder", "32")
    assert_accessible(page)
    button(page, "Queue run").click()
    expect(momentum).to_be_focused()
    momentum.fill("0.5")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Name", exact=True).fill("<b>bold</b>")

    lose_one_reply(page, "**/api/v1/runs")
    button(page, "Queue run").click()
    expect(page.get_by_role("alert")).to_contain_text("Try again")
    button(page, "Queue run").dblclick()

    expect(page.get_by_role("heading", level=1)).to_have_text("<b>bold</b>")
    (run,) = api.items("/runs")
    assert run["params"]["optimizer.momentum"] == 0.5


@pytest.mark.slow
def test_a_clone_follows_another_data_set_and_length(page, api, worker, submit):
    chosen = {"loss": {"class_weights": "balanced"}, "seed": 4}
    worker.add_dataset(api, "more", classes=5)
    original = submit("first", epochs=2, **chosen)
    page.goto(f"/#/new?from={original.split('/')[-1]}")

    page.get_by_label("Data set").select_option("more@1")
    page.get_by_label("Or steps").fill("50")
    expect(page.get_by_label("Epochs", exact=True)).to_have_value("")
    page.reload()
    clone = queued(page, api)

    fresh = {"spec": {"dataset": "more", "max_steps": 50, **chosen}}
    assert clone["spec"] == api.write("/runs?dry_run=true", fresh)["spec"]
    assert clone["name"] == "first-clone"


def leaves(schema, definitions, path=()):
    """Each field's path, with its model's name if it is a model's."""
    options = [definitions[o["$ref"].split("/")[-1]] if "$ref" in o else o for o in flat(schema)]
    sections = [option for option in options if "properties" in option]
    if not sections:
        yield ".".join(path), None
    for section in sections:
        model = section["properties"]["name"]["const"] if path == ("model",) else None
        for name, inner in section["properties"].items():
            yield from ((p, m or model) for p, m in leaves(inner, definitions, (*path, name)))


def flat(schema):
    options = schema.get("anyOf") or schema.get("oneOf")
    return [leaf for option in options for leaf in flat(option)] if options else [schema]


@pytest.mark.slow
def test_every_field_of_the_spec_is_reached_and_described(page, api, scans, allowed_errors):
    allowed_errors.append("status of 422")
    schema = RunSpec.model_json_schema()
    wanted = set(leaves(schema, schema["$defs"]))
    models = {model for _, model in wanted if model}
    views = [
        *({"model.name": model} for model in models),
        {"model.name": "resnet_v2", "model.head": "cosine"},
        *({"schedule.name": name} for name in ("poly", "step", "inverse")),
        {"optimizer.name": "sgd", "loss.name": "focal"},
        {"dataset": "scans", "loss.name": "dice_vae"},
        *({"start": source} for source in ("run", "hub", "upload")),
    ]
    seen = set()
    for number, view in enumerate(views):
        page.goto(f"/#/new?{urlencode({'dataset': 'shapes', 'name': number, **view})}")
        expect(page.locator('[name="name"]')).to_have_value(str(number))
        described = page.locator('[name^="spec."]').evaluate_all(
            "all => all.filter(e => e.parentNode.lastChild.textContent).map(e => e.name)"
        )
        for path in (name.removeprefix("spec.") for name in described):
            seen.add((path, view.get("model.name") if path.startswith("model.") else None))
    assert sorted(wanted - seen, key=str) == []


@pytest.mark.slow
def test_a_field_that_the_server_gains_appears_and_is_sent(page, api, worker, allowed_errors):
    allowed_errors.append("status of 422")
    form = api.read(api.base_url.join("../dashboard/forms/run"))
    section = {"properties": {"half_life": {"type": "number", "description": "In steps."}}}
    form["json_schema"]["$defs"]["RunSpec"]["properties"]["averaging"] = section
    page.route("**/forms/run", lambda route: route.fulfill(json=form))
    page.goto("/#/new")

    unfold(page, "Averaging")
    page.get_by_label("Half life").fill("1e3")

    expect(snippet(page, "run.yaml")).to_contain_text("averaging:\n  half_life: 1000")


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        {"preset": "se-resnet-cosine", "input": {"augment": ["shift", {"name": "rotate"}]}},
        {"model": {"name": "plugin", "plugin": "12e4", "options": {"a": ["no", 1e-7, "1_000"]}}},
        {"dataset": "scans", "validation": {"regions": {"01": [1]}}},
    ],
    ids=["preset", "plug-in", "volumes"],
)
def test_the_form_its_yaml_and_its_curl_give_one_run(page, api, scans, spec, tmp_path):
    resolved = api.write("/runs?dry_run=true", {"spec": {"dataset": "shapes", **spec}})["spec"]
    labels = {"project": 'it\'s $HOME `id` \\ "é"!', "tags": {"a b": "1.10"}, "priority": -3}
    original = api.write("/runs", {"spec": resolved, "preemptible": False, **labels})
    page.goto(f"/#/new?from={original['id']}")

    (tmp_path / "run.yaml").write_text(snippet(page, "run.yaml").inner_text())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for title in ("Submit that file", "Or with curl"):
        command = ["sh", "-c", snippet(page, title).inner_text()]
        subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, check=True)
    queued(page, api)

    runs = [api.read(f"/runs/{run['id']}") for run in api.items("/runs")]
    assert len(runs) == 4
    for key in ("spec", "preemptible", *labels):
        assert [run[key] for run in runs] == [original[key]] * 4


@pytest.mark.slow
def test_choices_follow_the_kind_of_data_and_the_model(page, api, scans):
    page.goto("/#/new?dataset=shapes@1")
    unfold(page, "Model options")
    page.get_by_label("Preset").select_option("se-resnet-cosine")
    expect(field(page, "model.se_ratio")).to_have_attribute("placeholder", "8")
    page.get_by_label("Model", exact=True).select_option("convnet")
    field(page, "model.stages").fill("1")
    expect(snippet(page, "run.yaml")).to_contain_text("stages: 1")

    page.get_by_label("Data set").select_option("scans@1")
    expect(snippet(page, "run.yaml")).to_have_text("dataset: scans@1")
    expect(field(page, "model.base_filters")).to_have_attribute("placeholder", "8")
    field(page, "model.groups").fill("2")

    usual = api.write("/runs?dry_run=true", {"spec": {"dataset": "scans"}})["spec"]["model"]
    assert queued(page, api)["spec"]["model"] == {**usual, "groups": 2}


@pytest.mark.slow
def test_plugins_runs_and_files_are_offered(page, api, server, worker, submit, allowed_errors):
    allowed_errors.append("status of 422")
    parent = submit("trained", epochs=1, model={"width": 4})
    worker.claim().start().finish()
    FakeWorker(server.url, "lab", models=["tiny"]).claim()

    page.goto("/#/new")
    page.get_by_label("Model", exact=True).select_option("plugin")
    page.get_by_label("Plugin").select_option("tiny")
    page.get_by_label("Start from").select_option("A weights file")
    weights = {"name": "w.npz", "mimeType": "application/zip", "buffer": b"weights"}
    page.get_by_label("Drop a weights file").set_input_files(weights)
    expect(snippet(page, "run.yaml")).to_contain_text("upload:")
    assert queued(page, api)["spec"]["model"]["plugin"] == "tiny"

    link(page, "New run").click()
    page.get_by_label("Start from").select_option("Another run")
    page.get_by_label("Run", exact=True).select_option(label="trained (shapes@1)")
    unfold(page, "Model options")
    expect(field(page, "model.width")).to_have_attribute("placeholder", "4")
    field(page, "model.dropout").fill("0.4")
    spec = queued(page, api)["spec"]
    assert parent.endswith(spec["init"]["run"])
    assert (spec["model"]["width"], spec["model"]["dropout"]) == (4, 0.4)
