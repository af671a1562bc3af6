"""A run's `init` is fixed at submit, kept for as long as the run is, and handed to its worker."""

import pytest

from tests.support.fake_worker import ENVIRONMENT, LAYERS
from tests.support.server import checked
from towerwatch.wire.reports import FileWritten, Started
from towerwatch.wire.warm_start import Loaded, WarmStart

WEEK = 7 * 86400


@pytest.fixture
def source(submit, worker):
    """A finished run whose first epoch is its best."""
    spec = {"model": {"width": 5}, "input": {"size": 12}, "checkpoints": {"keep_best": 1}}
    run = submit("source", spec)
    worker.claim().start().finish(0.1, 0.5, 0.4)
    return run


def id_of(run):
    return run.removeprefix("/runs/")


def test_another_runs_best_checkpoint_and_its_model_are_fixed_at_submit(
    api, submit, worker, source
):
    spec = api.read(submit(spec={"init": {"run": id_of(source)[:8]}}))["spec"]
    assert spec["init"]["run"] == id_of(source)
    assert spec["init"]["checkpoint"] == api.read(source)["best"]["checkpoint"]
    assert (spec["model"]["width"], spec["input"]["size"]) == (5, [12, 12])

    attempt = worker.claim()
    assert attempt.fetch(attempt.job.init.file) == b"state of source at 4"
    assert attempt.job.init.classes == attempt.job.dataset.facts.classes


def test_a_model_or_size_that_the_spec_names_is_kept(api, submit, source):
    init = {"run": id_of(source)}
    spec = api.read(submit(spec={"init": init, "model": {"name": "convnet"}}))["spec"]
    assert (spec["model"]["width"], spec["input"]["size"]) == (32, [12, 12])
    spec = api.read(submit(spec={"init": init, "input": {"size": 16}}))["spec"]
    assert (spec["model"]["width"], spec["input"]["size"]) == (5, [16, 16])


def test_a_runs_own_checkpoint_wins_over_its_init(submit, worker, source):
    submit(spec={"init": {"run": id_of(source)}})
    worker.claim().start().train(2).checkpoint().end("crashed")
    job = worker.claim().job
    assert (job.init, job.resume is None) == (None, False)


def test_the_checkpoint_is_kept_until_the_run_that_needs_it_is_purged(api, submit, worker):
    source = submit("source", {"epochs": 4, "checkpoints": {"keep_best": 1}})
    attempt = worker.claim().start().epoch(0.9)
    run = submit(spec={"init": {"run": id_of(source)}})
    attempt.finish(0.3, 0.2, 0.1)
    assert api.column(f"{source}/checkpoints", "step") == [4, 12, 16]
    api.write(f"{run}?purge=true", method="DELETE")
    assert api.column(f"{source}/checkpoints", "step") == [12, 16]


def test_the_weights_outlive_the_run_that_they_came_from(api, server, submit, worker, source):
    submit(spec={"init": {"run": id_of(source)}})
    api.write(f"{source}?purge=true", method="DELETE")
    server.clean()
    attempt = worker.claim()
    assert attempt.fetch(attempt.job.init.file) == b"state of source at 4"


def test_an_upload_that_a_spec_uses_does_not_expire(api, server, submit, worker):
    used, idle = (
        checked(api.post("/uploads?filename=w.h5", content=b))["id"] for b in (b"1", b"2")
    )
    submit(spec={"init": {"upload": used}})
    server.skip(WEEK)
    server.clean()
    submit(spec={"init": {"upload": used}})
    body = {"spec": {"dataset": "shapes", "init": {"upload": idle}}}
    assert "expired" in api.refused("/runs", body)["spec.init.upload"]
    attempt = worker.claim()
    assert (attempt.fetch(attempt.job.init.file), attempt.job.init.origin) == (b"1", "w.h5")


def test_a_source_that_cannot_serve_is_refused_by_field(api, submit, track, source):
    def refusal(**init):
        return api.refused("/runs", {"spec": {"dataset": "shapes", "init": init}})

    assert "no run" in refusal(run="ffff")["spec.init.run"]
    assert "tracked" in refusal(run=id_of(track()))["spec.init.run"]
    assert "finite score" in refusal(run=id_of(submit()))["spec.init.checkpoint"]
    assert "pruned" in refusal(run=id_of(source), checkpoint="zz")["spec.init.checkpoint"]
    like_a_step = api.read(source)["best"]["checkpoint"][:3]
    assert "its step" in refusal(run=id_of(source), checkpoint=like_a_step)["spec.init.checkpoint"]


def test_steps_count_on_from_the_start_step(api, submit, worker):
    run = submit(spec={"init": {"hub": "timm/resnet18.a1_in1k", "start_step": 100}})
    assert (api.read(run)["step"], api.read(run)["total_steps"]) == (100, 112)
    assert worker.claim().job.init is None
    assert api.read(run)["attempts"][0]["start_step"] == 100


def test_what_was_loaded_is_shown_for_the_run_and_its_forks(api, submit, worker, source):
    run = submit(spec={"init": {"run": id_of(source)}})
    assert "no `init`" in api.read(f"{source}/warm-start", expect=404)["detail"]
    assert "queued" in api.read(f"{run}/warm-start", expect=404)["detail"]
    report = WarmStart(
        origin="there", loaded=[Loaded(name="a", source="b")], fresh=[], unused=["c"]
    )
    facts = {"environment": ENVIRONMENT, "layers": LAYERS, "variables": [], "inexact_reasons": []}
    attempt = worker.claim()
    attempt.report(Started(warm_start=report, **facts))
    attempt.train(2).checkpoint().end("crashed")
    worker.claim().start()
    fork = "/runs/" + api.write(f"{run}/fork", {}, 201)["id"]
    assert api.read(f"{run}/warm-start") == api.read(f"{fork}/warm-start") == report.model_dump()
    changes = {"init": {"start_step": 3}, "trainable_scopes": ["head"]}
    assert api.refused(f"{run}/fork", {"spec": changes}).keys() == {
        "spec.init",
        "spec.trainable_scopes",
    }


def test_a_runs_file_is_that_of_its_first_attempt_and_goes_with_the_run(
    api, server, submit, worker
):
    run = submit()
    for content in (b"first", b"second"):
        attempt = worker.claim()
        attempt.report(FileWritten(name="a/b.png", file=attempt.put(content)))
        attempt.end("crashed")
    assert [(file["name"], file["size"]) for file in api.items(f"{run}/files")] == [("a/b.png", 5)]
    reply = api.get(f"{run}/files/a/b.png")
    assert (reply.content, reply.headers["content-type"]) == (b"first", "image/png")
    assert "no file 'b.png'" in api.read(f"{run}/files/b.png", expect=404)["detail"]
    server.clean()
    assert {b"first", b"second"} & set(server.stored_files()) == {b"first"}
    api.write(f"{run}?purge=true", method="DELETE")
    server.clean()
    assert b"first" not in server.stored_files()
