"""Submitting, listing, following and controlling runs."""

import json
import socket
import threading

import pytest

from tests.support.relay import Relay
from tests.support.waiting import wait_for

pytestmark = pytest.mark.heavy


def in_background(work):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def test_each_flag_of_submit_reaches_the_run(server, cli, worker, tmp_path, monkeypatch):
    (tmp_path / "spec.yaml").write_text("dataset: shapes\nepochs: 9\nmodel: {width: 4}")
    monkeypatch.setenv("TOWERWATCH_PROJECT", "lab")
    flags = [
        "--name=n",
        "--group=g",
        "--tag=a=b=c",
        "--notes=why",
        "--priority=-3",
        "--not-preemptible",
    ]
    run = json.loads(
        cli("submit", "spec.yaml", "--set=max_steps=3", "--submitter=s", "--json", *flags).out
    )
    fields = ("name", "project", "group", "tags", "notes", "priority", "preemptible", "submitter")
    assert [run[field] for field in fields] == [
        "n",
        "lab",
        "g",
        {"a": "b=c"},
        "why",
        -3,
        False,
        "s",
    ]
    assert (run["total_steps"], run["spec"]["model"]["width"]) == (3, 4)

    assert json.loads(cli("submit", "spec.yaml", "--dry-run").out)["total_steps"] == 36
    assert server.api.column("/runs", "id") == [run["id"]]


def test_a_submission_whose_reply_is_lost_is_queued_once(server, submit):
    with Relay(server.url) as relay:
        relay.cut_reply(b"POST /api/v1/runs")
        run = submit("--server", relay.url)
        assert relay.cuts == 1
    assert server.api.column("/runs", "id") == [run]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["submit"], "Name a spec file"),
        (["submit", "absent.yaml"], "absent.yaml: No such file"),
        (["submit", "--set", "epochs"], "KEY=VALUE"),
        (["submit", "--set=dataset=shapes", "--set=epoch=1"], "'epochs'"),
        (["submit", "--set=dataset=shapes", "--set=optimizer.learning_rate=.nan"], "learning_rate"),
        (["submit", "--set=dataset=shape"], "'shapes'"),
        (["show", "ffff"], "ffff"),
        (["show", "../queue"], "not the name or the id"),
        (["runs", "--filter", "metrics.x <"], "filter"),
        (["runs", "--server", "ftp://x"], "not a server's address"),
        (["worker", "--gpus", "first"], "--gpus takes numbers"),
    ],
)
def test_a_failure_is_a_plain_line_or_two(cli, worker, arguments, message):
    result = cli(*arguments, status=1)
    assert message in result.err
    assert len(result.err.splitlines()) <= 2
    assert result.out == ""


def test_an_absent_server_is_named(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert f"server at http://{address}" in cli("runs", "--server", address, status=1).err


def test_a_servers_limits_in_the_environment_do_not_disturb_a_list(cli, submit, monkeypatch):
    older, newer = submit("--name=older"), submit("--name=newer")
    monkeypatch.setenv("TOWERWATCH_LIMIT", "upload_bytes=50GiB")
    monkeypatch.setenv("TOWERWATCH_LIST_LIMIT", "1")
    listed = cli("runs", "--json").out
    assert (older in listed, newer in listed) == (False, True)


def test_lists_filter_sort_and_keep_text_as_text(cli, submit, worker):
    odd = submit("--name", "[red]损失\x1b[2J\nx")
    worker.claim().start().finish(0.5, 0.4)
    submit("--name=second")
    worker.claim().start().finish(0.3, 0.2)
    submit("--name=waiting", "--set=device=gpu")

    lines = cli("runs", "--sort", "-metrics.`val/loss`").out.splitlines()
    assert [line.split()[1] for line in lines] == ["NAME", "[red]损失\\x1b[2J", "second", "waiting"]
    assert "no worker has one" in lines[3]
    assert "no worker has one" in cli("queue").out
    listed = json.loads(cli("runs", "--filter", "metrics.`val/loss` > 0.3", "--json").out)
    assert [run["id"] for run in listed] == [odd]
    assert len(json.loads(cli("runs", "--state=succeeded", "--limit=1", "--json").out)) == 1
    assert "val/loss 0.4 at epoch 2" in cli("show", odd[:6]).out
    assert "idle" in cli("workers").out


@pytest.mark.parametrize(("outcome", "status"), [("succeeded", 0), ("failed", 1)])
def test_follow_shows_each_epoch_and_exits_as_the_run_ends(server, cli, worker, outcome, status):
    def train():
        worker.claim(wait=30).start().epoch(0.9).train(6).end("crashed", "Oh.")
        worker.claim().start().epoch(0.25).end(outcome, "The end." if status else None)

    with Relay(server.url) as relay:
        relay.cut_reply(b"/events HTTP", after=400)
        thread = in_background(train)
        arguments = ["--set=dataset=shapes", "--set=epochs=2", "--follow", "--server", relay.url]
        result = cli("submit", *arguments, status=status)
    thread.join()
    assert result.out.split() == server.api.column("/runs", "id")
    assert ("failed: The end." if status else "best val/loss is 0.25") in result.err
    assert [line for line in result.err.splitlines() if line.startswith("epoch")] == [
        "epoch 1  step 4/8  val/loss 0.9",
        "epoch 2  step 8/8  val/loss 0.25",
    ]


def test_following_a_log_prints_each_byte_once(server, cli, submit, worker):
    run = submit()
    attempt = worker.claim().start()
    attempt.log("损失\u2028before\n")

    def go_on():
        wait_for(lambda: any(b"/events" in line for line in relay.requests), "the stream")
        attempt.log("损失\u2028after\n")
        attempt.end("failed", "No.")

    with Relay(server.url) as relay:
        thread = in_background(go_on)
        printed = cli("logs", run, "--follow", "--server", relay.url).out
    thread.join()
    assert "after" in printed
    assert printed == server.api.get(f"/runs/{run}/log").text == cli("logs", run).out


def test_pause_resume_cancel_and_the_trash(server, cli, submit, worker):
    run = submit("--name=r")
    assert cli("pause", run).out == "r is paused.\n"
    assert cli("resume", run).out == "r is queued.\n"
    attempt = worker.claim().start()
    assert cli("cancel", run).out == "r will be cancelled once it has checkpointed.\n"
    attempt.end("interrupted")

    cli("delete", run)
    assert run[:8] in cli("runs", "--trash").out
    cli("undelete", run)
    assert server.api.column("/runs", "state") == ["cancelled"]
    cli("delete", run, "--purge")
    server.api.read(f"/runs/{run}", expect=404)


def test_a_fork_shows_the_rate_that_follows(server, cli, submit, worker):
    run = submit("--set=schedule.name=constant")
    worker.claim().start().finish(0.1, 0.2)
    changes = ["--set=epochs=5", "--set=optimizer.learning_rate=0.5"]
    result = cli("fork", run, "--checkpoint=best", *changes)
    assert "from step 4, at a learning rate of 0.5" in result.err
    assert server.api.read(f"/runs/{result.out.strip()}")["total_steps"] == 20
