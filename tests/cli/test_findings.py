"""Findings in the terminal."""

import json
import shlex

from towerwatch.wire.reports import Checkup


def test_show_prints_a_finding_and_a_command_that_follows_its_advice(server, cli, worker):
    rate = ["--set=optimizer.learning_rate=1e-4", "--set=schedule.slow_start_steps=5"]
    run = cli("submit", "--set=dataset=shapes", "--set=epochs=50", *rate).out.strip()
    attempt = worker.claim().start().train(20, lambda step: 1.0 if step == 1 else 50.0)
    attempt.report(Checkup(step=20))
    (finding,) = server.api.items(f"/runs/{run}/findings")

    *_, heading, message, advice, command = cli("show", run).out.splitlines()
    assert heading == "warning: diverging at step 20"
    assert (message.strip(), advice.strip()) == (finding["message"], finding["advice"])
    assert cli("runs").out.rstrip().endswith("diverging")
    spec = json.loads(cli(*shlex.split(command)[1:], "--json").out)["spec"]
    assert (spec["optimizer"]["learning_rate"], spec["optimizer"]["clip_norm"]) == (1e-5, 1)
    assert spec["schedule"]["slow_start_learning_rate"] == 1e-6

    attempt.train(60, lambda _: 0.5).report(Checkup(step=60))
    last = cli("show", run).out.splitlines()[-1]
    assert last.startswith("cleared: diverging at step 20, until step 60.")
