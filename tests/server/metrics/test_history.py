"""A resume replaces what earlier attempts reported past its checkpoint."""

import pytest


@pytest.mark.parametrize(("checkpoint", "crash"), [(500, 1000), (1500, 2600)])
def test_two_crashes_leave_one_clean_curve_and_readable_tails(
    api, submit, worker, checkpoint, crash
):
    run = submit(spec={"epochs": 1000})
    first = worker.claim().start().train(checkpoint, lambda _: 5).checkpoint()
    first.train(crash, lambda _: 100).end("crashed")
    worker.claim().start().train(crash, lambda _: -100).end("crashed")
    last = worker.claim().start()
    assert api.read(run)["summary"]["train/loss"] == dict.fromkeys(("last", "min", "max"), 5) | {
        "count": checkpoint
    }
    last.train(crash + 1, lambda _: 3)

    def values(**params):
        return api.read(f"{run}/series", name="train/loss", **params)["values"]

    tail = crash - checkpoint
    assert api.read(f"{run}/series", name="train/loss")["steps"] == list(range(1, crash + 2))
    assert values() == [5] * checkpoint + [3] * (tail + 1)
    assert set(values(max_points=10)) == {3, 5}
    assert values(attempt=1) == [5] * checkpoint + [100] * tail
    assert values(attempt=2) == [-100] * tail
    assert api.read(f"{run}/weight-stats")["steps"] == [checkpoint, crash + 1]


def test_with_no_checkpoint_all_is_superseded_but_system_readings_and_the_log(api, submit, worker):
    run = submit()
    attempt = worker.claim().start().train(3)
    attempt.heartbeat(**{"system/cpu": 50})
    attempt.log("half a li")
    attempt.end("crashed", "Killed.")
    worker.claim()
    assert list(api.read(run)["summary"]) == ["system/cpu"]
    assert api.read(f"{run}/series", name="train/loss")["steps"] == []
    assert api.get(f"{run}/log").text.splitlines() == [
        "[towerwatch] Attempt 1 on worker, from step 0.",
        "half a li",
        "[towerwatch] Killed.",
        "[towerwatch] Attempt 2 on worker, from step 0.",
    ]
