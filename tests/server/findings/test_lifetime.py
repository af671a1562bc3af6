"""A finding is raised once, cleared when it stops holding, rewound with its run, and followed."""

import math

import pytest

from tests.support.records import events_of
from towerwatch.wire.metrics import Points
from towerwatch.wire.reports import Breakdown, Checkup, Metrics
from towerwatch_server.findings.examination import RULES, Rule

SPEC = {"epochs": 100, "optimizer": {"learning_rate": 0.5}, "checkpoints": {"keep_best": 1}}


def train(attempt, until, loss):
    """With no log point, whose made-up shares would count as dead units."""
    steps, attempt.step = list(range(attempt.step + 1, until + 1)), until
    points = Points(name="train/loss", steps=steps, values=[loss] * len(steps))
    attempt.report(Metrics(step=until, epoch=1, series=[points]))
    return attempt


def go(attempt, until, loss):
    train(attempt, until, loss).report(Checkup(step=until))
    return attempt


@pytest.fixture
def run(submit):
    return submit(spec=SPEC)


@pytest.fixture
def diverged(run, worker):
    """Healthy, with a checkpoint, up to step 40."""
    return train(go(go(worker.claim().start(), 40, 0.5).checkpoint(), 42, 0.5), 60, 9.0)


def test_it_is_raised_once_and_cleared_and_each_is_an_event(api, run, diverged):
    assert api.read(f"{run}/findings")["items"] == []
    go(go(diverged, 61, 9.0), 80, 20.0)
    (finding,) = api.items(f"{run}/findings")
    assert (finding["kind"], finding["step"], finding["cleared_step"]) == ("diverging", 61, None)
    assert api.read(run)["findings"] == [{"kind": "diverging", "severity": "warning"}]
    assert api.get(f"{run}/log").text.count(finding["message"]) == 1

    go(diverged, 99, 0.4).end("failed", "Something else.")
    (finding,) = api.items(f"{run}/findings")
    assert (finding["cleared_step"], finding["fork"]) == (99, None)
    assert (api.read(run)["findings"], api.read(run)["state_reason"]) == ([], "Something else.")
    told = [(d["step"], d["cleared"]) for name, d in events_of(api, run) if name == "finding"]
    assert told == [(61, False), (99, True)]


def test_a_new_attempt_takes_back_what_came_after_its_checkpoint(api, run, diverged, worker):
    go(diverged, 61, 9.0).end("crashed")
    attempt = worker.claim().start()
    assert api.column(f"{run}/findings", "step") == []
    go(go(attempt, 62, 9.0).checkpoint(), 99, 0.4).end("crashed")
    assert api.column(f"{run}/findings", "cleared_step") == [99]
    worker.claim().start()
    assert api.column(f"{run}/findings", "cleared_step") == [None]


def test_the_healthy_checkpoint_is_kept_and_the_fork_is_judged_alone(api, run, diverged, worker):
    go(diverged, 61, 9.0)
    for until in (70, 80, 90):
        train(diverged, until, 9.0).checkpoint()
    diverged.end("failed", "Given up.")
    (finding,) = api.items(f"{run}/findings")
    fork = api.write(f"{run}/fork", finding["fork"], 201)
    assert (fork["step"], fork["findings"]) == (40, [])
    assert fork["spec"]["optimizer"]["learning_rate"] == 0.002

    go(worker.claim().start(), 80, 2.0)  # Four times the parent's loss, as another loss may be.
    assert api.column(f"/runs/{fork['id']}/findings", "kind") == []


def test_a_breakdown_is_the_reason_for_the_failure_and_its_fork_starts_anew(api, run, worker):
    attempt = worker.claim().start().train(3, lambda step: [1.0, 1e9, math.nan][step - 1])
    breakdown = Breakdown(
        step=3, place="output", layers=["<b>"], loss=math.nan, examples=[4, 2], affected=2
    )
    attempt.report(breakdown)
    attempt.end("failed", breakdown.describe())
    (finding,) = api.items(f"{run}/findings")
    assert (finding["severity"], finding["layers"], finding["examples"]) == (
        "error",
        ["<b>"],
        [4, 2],
    )
    assert finding["evidence"]["last_finite_loss"] == 1e9
    assert api.read(run)["state_reason"] == f"{breakdown.describe()} {finding['advice']}"

    fork = api.write(f"{run}/fork", finding["fork"], 201)
    assert (fork["step"], fork["summary"], fork["parent"]["checkpoint"]) == (0, {}, "start")
    assert worker.claim().job.resume is None


def test_a_fork_from_the_start_may_change_the_model_but_not_the_data(api, run, worker):
    body = {"checkpoint": "start", "spec": {"model": {"width": 4}, "optimizer": {"name": "sgd"}}}
    spec = api.write(f"{run}/fork", body, 201)["spec"]
    assert (spec["model"]["width"], spec["optimizer"]["learning_rate"]) == (4, 0.05)
    refused = api.post(f"{run}/fork", json={"checkpoint": "start", "spec": {"dataset": "other"}})
    assert [error["field"] for error in refused.json()["errors"]] == ["spec.dataset"]


def test_a_fork_that_goes_wrong_at_once_is_advised_its_own_first_checkpoint(api, run, worker):
    train(worker.claim().start(), 42, 0.5).checkpoint().end("failed", "Given up.")
    fork = "/runs/" + api.write(f"{run}/fork", {}, 201)["id"]
    attempt = train(train(worker.claim().start(), 43, 0.5), 50, 9.0).checkpoint()
    go(train(attempt, 55, 9.0).checkpoint(), 80, 9.0)
    (finding,) = api.items(f"{fork}/findings")
    assert api.write(f"{fork}/fork", finding["fork"], 201)["step"] == 42


def test_a_run_that_stops_early_is_judged_as_ended(api, submit, worker):
    run = submit(spec={"epochs": 1000, "optimizer": {"learning_rate": 1e-9}})
    attempt = go(worker.claim().start(), 120, 1.1)
    accuracy = Points(name="train/accuracy", steps=[120], values=[0.33])
    attempt.report(Metrics(step=120, epoch=30, series=[accuracy]), Checkup(step=120))
    assert api.column(f"{run}/findings", "kind") == []
    attempt.end()
    assert api.column(f"{run}/findings", "kind") == ["not_learning"]


def test_a_rule_that_fails_does_not_refuse_the_report(api, run, worker, monkeypatch, caplog):
    monkeypatch.setitem(RULES, "diverging", Rule(lambda record: record.epochs[0]))
    go(worker.claim().start(), 20, 0.5)
    assert api.read(run)["step"] == 20
    assert "could not be brought up to date" in caplog.text
