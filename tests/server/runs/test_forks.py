"""A fork goes on from a checkpoint, with the history up to it and a changed spec."""

import math

import pytest


@pytest.fixture
def parent(submit, worker):
    """Three epochs of four steps. The second is the best."""
    run = submit("parent", {"optimizer": {"learning_rate": 0.1}}, tags={"by": "ann"})
    attempt = worker.claim().start()
    attempt.heartbeat(**{"system/cpu": 1})
    attempt.finish(0.5, 0.2, 0.4)
    return run


def fork(api, run, checkpoint="latest", **spec):
    reply = api.write(f"{run}/fork", {"checkpoint": checkpoint, "spec": spec}, 201)
    return f"/runs/{reply['id']}", reply


def test_a_fork_inherits_the_history_up_to_its_checkpoint_and_goes_on(api, parent, worker):
    before = api.read(parent)
    run, reply = fork(api, parent, "best", epochs=4)
    assert reply["parent"] == {
        "run": before["id"],
        "checkpoint": before["best"]["checkpoint"],
        "step": 8,
    }
    assert (reply["step"], reply["total_steps"], reply["tags"]) == (8, 16, {"by": "ann"})
    assert list(reply["summary"]) == ["train/loss", "val/loss"]
    assert reply["summary"]["val/loss"] == {"last": 0.2, "min": 0.2, "max": 0.5, "count": 2}
    assert api.column(f"{run}/epochs", "epoch") == [1, 2]

    worker.claim().start().train(10).end("crashed")
    attempt = worker.claim().start()
    assert attempt.fetch(attempt.job.resume.state) == b"state of parent at 8"
    attempt.finish(0.3, 0.1)
    assert api.read(f"{run}/series", name="train/loss")["steps"] == list(range(1, 17))
    assert api.read(f"{run}/series", name="val/loss")["values"] == [0.5, 0.2, 0.3, 0.1]
    assert api.read(f"{run}/weight-stats")["steps"] == [4, 8, 12, 16]
    assert api.read(parent) == before


def test_the_reply_shows_the_rate_that_follows(api, parent):
    def rate(**spec):
        return fork(api, parent, **spec)[1]["next_learning_rate"]

    assert rate(epochs=6) == pytest.approx(0.1 * (1 + math.cos(math.pi * 12 / 24)) / 2)
    assert rate(epochs=6, schedule={"total_steps": 12}) == 0
    assert rate(max_steps=13, schedule={"name": "constant"}, optimizer={"learning_rate": 3}) == 3


def test_latest_is_the_newest_checkpoint_of_any_kind(api, submit, worker):
    run = submit()
    assert "no checkpoint yet" in api.write(f"{run}/fork", expect=404)["detail"]
    worker.claim().start().epoch(0.5).train(6).checkpoint().train(7)
    forked, reply = fork(api, run)
    assert (reply["step"], reply["total_steps"]) == (6, 12)
    assert api.read(f"{forked}/series", name="train/loss")["steps"] == list(range(1, 7))


def test_what_a_fork_cannot_change_is_named(api, parent):
    def errors(**spec):
        return api.refused(f"{parent}/fork", {"spec": spec})

    fixed = errors(dataset="other", model={"width": 8}, input={"size": 16, "channels": 3})
    assert set(fixed) == {"spec.dataset", "spec.model", "spec.input.size", "spec.input.channels"}
    assert list(errors(epochs=9, optimizer={"name": "sgd"})) == ["spec.optimizer.name"]
    assert "already at step 12" in errors()["spec.epochs"]
    assert "Did you mean 'epochs'?" in errors(epoch=9)["spec.epoch"]
    assert len(api.column("/runs", "id")) == 1


def test_a_fork_outlives_its_purged_parent(server, api, parent, worker):
    run, _ = fork(api, parent, epochs=4)
    api.write(f"{parent}?purge=true", method="DELETE")
    server.clean()
    assert api.get(f"{run}/checkpoints/best/model.keras").content == b"model of parent at 8"
    assert api.read(f"{run}/confusion", epoch=1)["step"] == 4
    worker.claim().start().finish(0.3)
    assert api.read(f"{run}/series", name="val/loss")["values"] == [0.5, 0.2, 0.4, 0.3]
