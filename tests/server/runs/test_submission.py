"""Specs are resolved once, and a bad one is refused by field before anything is queued."""

import pytest

from tests.support.server import checked


def test_a_bare_spec_is_resolved_and_can_be_submitted_again_as_it_is(api, submit):
    run = api.write("/runs", {"spec": {"dataset": "shapes"}}, 201)
    assert (run["state"], run["kind"], run["total_steps"]) == ("queued", "queued", 40)
    assert (run["spec"]["dataset"], run["spec"]["input"]["size"]) == ("shapes@1", [8, 8])
    assert run["params"]["optimizer.name"] == "adam"
    assert api.write("/runs", {"spec": run["spec"]})["spec"] == run["spec"]
    assert api.read(f"/runs/{run['id'][:8]}")["id"] == run["id"]


def test_a_dry_run_resolves_and_queues_nothing(api, submit):
    dry = api.write("/runs?dry_run=true", {"spec": {"dataset": "shapes", "epochs": 2}}, 200)
    assert (dry["total_steps"], dry["spec"]["batch_size"]) == (8, 32)
    assert api.read("/runs")["items"] == []


def test_each_bad_field_is_named_with_the_nearest_name(api, submit):
    spec = {
        "dataset": "shapes",
        "epoks": 3,
        "learning_rate": 0.1,
        "towers": 0,
        "batch_size": True,
        "optimizer": {"name": "adamm", "momentun": 0.9},
        "input": {"augment": ["mirror"]},
        "schedule": "cosine",
    }
    errors = api.refused("/runs", {"spec": spec, "priorty": 1})
    expected = {
        "priorty": "Did you mean 'priority'?",
        "spec.epoks": "Did you mean 'epochs'?",
        "spec.learning_rate": "Did you mean 'optimizer.learning_rate'?",
        "spec.towers": "greater than or equal to 1",
        "spec.batch_size": "not true or false",
        "spec.optimizer.name": "'adam'",
        "spec.optimizer.momentun": "Did you mean 'momentum'?",
        "spec.input.augment": "'standard'",
        "spec.input.augment.0.name": "'flip_left_right'",
        "spec.schedule": "expected an object",
    }
    assert errors.keys() == expected.keys()
    assert [field for field, words in expected.items() if words not in errors[field]] == []
    assert api.read("/runs")["items"] == api.read("/queue")["items"] == []


def test_what_only_the_data_set_can_tell_is_named_too(api, submit):
    def errors(**spec):
        return api.refused("/runs", {"spec": {"dataset": "shapes", **spec}})

    assert "Did you mean 'shapes'?" in errors(dataset="shaeps")["spec.dataset"]
    assert "newest version is shapes@1" in errors(dataset="shapes@2")["spec.dataset"]
    clashing = errors(towers=4, batch_size=2, checkpoints={"metric": "val/top5_accuracy"})
    assert clashing.keys() == {"spec.batch_size", "spec.checkpoints.metric"}
    assert "'spec.dataset'" in api.refused("/runs", {"dataset": "shapes"})["dataset"]


def test_a_data_set_that_is_still_importing_is_a_conflict(api):
    upload = checked(api.post("/uploads", content=b"zip"))
    api.write("/datasets", {"name": "slow", "upload": upload["id"]})
    assert "still importing" in api.write("/runs", {"spec": {"dataset": "slow"}}, 409)["detail"]


def test_an_edit_changes_only_what_it_names(api, track):
    run = track(name="old", group="g", notes="kept", tags={"a": "1", "b": "2"})
    change = {"name": "new", "project": "p", "group": None, "tags": {"a": None, "c": "3"}}
    edited = api.write(run, change, method="PATCH")
    expected = change | {"notes": "kept", "tags": {"b": "2", "c": "3"}}
    assert {field: edited[field] for field in expected} == expected
    assert list(api.refused(run, {"priority": 1}, "PATCH")) == ["priority"]


@pytest.mark.parametrize("kind", ["run", "fork", "data set", "upload"])
def test_an_idempotency_key_repeats_its_answer_and_refuses_another_request(
    api, submit, worker, kind
):
    run = submit()
    worker.claim().start().epoch(0.5)
    upload = checked(api.post("/uploads", content=b"zip"))["id"]
    path, body = {
        "run": ("/runs", {"spec": {"dataset": "shapes"}}),
        "fork": (f"{run}/fork", {}),
        "data set": ("/datasets", {"upload": upload}),
        "upload": ("/uploads", {}),
    }[kind]

    def create(key, name="same", expect=None):
        reply = api.write(path, body | {"name": name}, expect, headers={"Idempotency-Key": key})
        return reply.get("id") or reply.get("version") or reply["errors"][0]["field"]

    assert create("one") == create("one") != create("two")
    assert create("one", "different", 422) == "Idempotency-Key"


def test_a_refused_request_does_not_use_up_its_key(api, worker):
    options = {"body": {"spec": {"dataset": "shapes"}}, "headers": {"Idempotency-Key": "k"}}
    api.write("/runs", expect=422, **options)
    worker.add_dataset(api)
    api.write("/runs", expect=201, **options)
