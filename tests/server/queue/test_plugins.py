"""A job whose model is a plug-in goes only to a worker that has it."""

from dataclasses import replace

import pytest

from towerwatch_server.queue.model import Demand, Machine
from towerwatch_server.queue.placement import place

BARE = Machine("bare", "bare", gpus=(0, 1))
LAB = Machine("lab", "lab", models=("mixer", "vit"))
MIXER = Demand(1, "trial", plugin="mixer")


@pytest.mark.parametrize(
    ("job", "machines", "reason"),
    [
        (MIXER, [BARE, LAB], "about to start on lab"),
        (MIXER, [], "needs a worker, and none is online"),
        (MIXER, [BARE], "mixer, which no worker has; start one with `--models FOLDER`"),
        (replace(MIXER, plugin="mixr"), [BARE, LAB], "which no worker has; lab has mixer, vit"),
        (MIXER, [BARE, replace(LAB, online=False)], "lab has it, but is offline"),
        (replace(MIXER, device="gpu"), [BARE, LAB], "no worker has one (counting only lab, with"),
    ],
)
def test_it_starts_where_it_can_or_says_what_it_waits_for(job, machines, reason):
    plan = place(machines, [], [job], asking="bare")
    assert reason in plan.reasons[1]
    assert bool(plan.starts) == reason.startswith("about to")


def test_a_run_waits_for_its_model_and_holds_up_no_other(api, submit, worker, hire):
    run = submit("mine", {"model": {"name": "plugin", "plugin": "mixer"}})
    submit("stock")
    assert worker.claim().job.name == "stock"
    assert "needs the model mixer, which no worker has" in api.read(run)["state_reason"]

    assert hire("lab", models=["mixer"]).claim().job.name == "mine"
    assert api.column("/workers", "models") == [["mixer"], []]
