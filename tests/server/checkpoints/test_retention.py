"""Which checkpoints are kept, and that the files of the others are reclaimed."""

import math

from towerwatch.spec.schema import ResolvedCheckpoints
from towerwatch_server import duties
from towerwatch_server.checkpoints.retention import Candidate, kept, ranked

KEEP_ONE = {"epochs": 9, "checkpoints": {"keep_best": 1}}


def scored(*values):
    return [Candidate(step, value) for step, value in enumerate(values, 1)]


def test_ties_go_to_the_earlier_and_non_finite_scores_are_never_ranked():
    candidates = scored(math.nan, 0.5, -math.inf, 0.2, math.inf, 0.2, None, 0.5)
    assert ranked(candidates, ResolvedCheckpoints(metric="val/loss", mode="min")) == [4, 6, 2, 8]
    assert ranked(candidates, ResolvedCheckpoints(metric="val/loss", mode="max")) == [2, 8, 4, 6]


def test_kept_are_the_best_the_last_two_scored_the_newest_the_periodic_and_the_wanted():
    candidates = [
        Candidate(0, None),
        *scored(0.1, 0.9, 0.2, 0.3, 0.8, 0.9, math.nan, None, None),
        Candidate(11, None, wanted=True),
        Candidate(12, None),
    ]
    rules = ResolvedCheckpoints(metric="val/loss", mode="min", keep_best=2, keep_every_steps=5)
    assert kept(candidates, rules) == {1, 3, 5, 6, 7, 11, 12}


def test_pruned_files_go_after_a_grace_period_while_the_run_still_trains(
    server, api, submit, worker
):
    run = submit(spec=KEEP_ONE)
    attempt = worker.claim().start().checkpoint()
    for val_loss in (0.5, 0.1, math.nan, 0.1, 0.7):
        attempt.epoch(val_loss)
    attempt.train(21).checkpoint().train(22).checkpoint()
    listed = [(c["step"], c["kind"], c["best"]) for c in api.items(f"{run}/checkpoints")]
    assert listed == [
        (8, "scored", True),
        (16, "scored", False),
        (20, "scored", False),
        (22, "resume", False),
    ]

    for _ in range(2):
        duties.cleaning_pass(server.backend)
    assert b"model of trial at 4" in server.stored_files()
    server.clean()
    files = [file.decode().split() for file in server.stored_files() if b"of trial" in file]
    assert {(words[0], int(words[-1])) for words in files} == {
        *(("model", step) for step in (8, 16, 20)),
        *(("state", step) for step in (8, 16, 20, 22)),
    }


def test_a_run_with_no_finite_score_has_no_best_and_its_routes_still_work(api, submit, worker):
    run = submit()
    worker.claim().start().finish(math.nan, -math.inf, math.inf)
    assert api.read(run)["best"] is None
    assert api.column(f"{run}/checkpoints", "value") == ["-Infinity", "Infinity"]
    assert "finite score" in api.read(f"{run}/checkpoints/best/model.keras", 404)["detail"]
    assert api.read(f"{run}/checkpoints/latest/card.json")["metrics"]["val/loss"] == "Infinity"
    assert api.column(f"{run}/epochs", "metrics")[0]["val/loss"] == "NaN"


def test_a_pin_and_a_fork_keep_a_checkpoint_until_they_are_gone(api, submit, worker):
    run = submit(spec=KEEP_ONE)
    attempt = worker.claim().start().epoch(0.9)
    pinned = api.write(f"{run}/checkpoints/latest", {"pinned": True}, method="PATCH")
    attempt.epoch(0.8)
    fork = api.write(f"{run}/fork")
    attempt.finish(0.7, 0.6, 0.5)
    assert api.column(f"{run}/checkpoints", "step") == [4, 8, 16, 20]

    api.write(f"{run}/checkpoints/{pinned['id']}", {"pinned": False}, method="PATCH")
    assert api.column(f"{run}/checkpoints", "step") == [8, 16, 20]
    api.write(f"/runs/{fork['id']}?purge=true", method="DELETE")
    assert api.column(f"{run}/checkpoints", "step") == [16, 20]


def test_deleting_spares_pins_and_the_resume_point_and_moves_best_on(api, submit, worker):
    run = submit()
    attempt = worker.claim().start().epoch(0.1).epoch(0.2)

    def delete(checkpoint, expect):
        return api.write(f"{run}/checkpoints/{checkpoint}", None, expect, "DELETE")

    assert "would resume from" in delete("latest", 409)["detail"]
    delete("best", 204)
    assert api.read(run)["best"]["value"] == 0.2
    attempt.finish(0.3)
    api.write(f"{run}/checkpoints/best", {"pinned": True}, method="PATCH")
    assert "Unpin" in delete("best", 409)["detail"]
    delete("latest", 204)
    assert api.column(f"{run}/checkpoints", "step") == [8]


def test_downloads_give_the_model_and_card_of_the_checkpoint_named(api, submit, worker):
    run = submit()
    worker.claim().start().epoch(0.1).epoch(0.2).train(9).checkpoint()
    best, _, resume = api.items(f"{run}/checkpoints")
    for name, step in (("best", 4), (best["id"], 4), ("latest", 8)):
        path = f"{run}/checkpoints/{name}"
        assert api.get(f"{path}/model.keras").text == f"model of trial at {step}"
        assert api.read(f"{path}/card.json")["origin"]["step"] == step
    assert api.column(f"{path}/variables", "shape") == [[3, 3, 1, 4], [4, 3], [3]]
    assert "only holds" in api.read(f"{run}/checkpoints/{resume['id']}/model.keras", 404)["detail"]
    api.read(f"{submit()}/checkpoints/{best['id']}/model.keras", 404)
