"""Real runs, each broken on purpose in one way."""

import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tests.support.cluster import Cluster
from tests.support.real_pictures import archive_of, digits, flipped, number_of, with_rare
from tests.support.records import events_of
from towerwatch.wire.runs import FINAL_STATES

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("findings"), pytest.mark.slow]
slow = pytest.mark.slow

BLACK = 700


def with_black():
    splits = digits()
    splits["train"][0][BLACK] = 0
    return splits


def large_photos():
    labels = np.arange(64) % 2
    noise = np.random.default_rng(0).integers(0, 100, (64, 384, 384, 3))
    pixels = np.uint8(noise + 100 * labels[:, None, None, None])
    return {"train": (pixels[:48], labels[:48]), "validation": (pixels[48:], labels[48:])}


DATASETS = {
    "digits": digits,
    "black": with_black,
    "flipped": lambda: flipped(digits(), 0.1)[0],
    "few-and-noisy": lambda: flipped(digits(200), 0.25)[0],
    "rare": lambda: with_rare(digits(), 8, 2),
    "large": large_photos,
}


def plain(**options):
    return {"name": "plugin", "plugin": "plain", "options": options}


def after_a_calm_start(rate, optimizer):
    schedule = {"slow_start_steps": 100, "slow_start_learning_rate": 0.005}
    return {"optimizer": {"name": optimizer, "learning_rate": rate}, "schedule": schedule}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("findings")) as started:
        started.start_worker("--models", Path(__file__).parents[1] / "support/faulty_models")
        yield started


@pytest.fixture(scope="module")
def train(cluster):
    """Returns the ended run's path, and its findings by kind."""
    add = cache(lambda name: cluster.add_dataset(name, archive_of(DATASETS[name]())))

    def train_one(dataset="digits", **spec):
        add(dataset)
        run = cluster.submit({"dataset": dataset, "model": plain(), "epochs": 8, "seed": 5, **spec})
        cluster.until(run, lambda found: found["state"] in FINAL_STATES, "the run's end")
        return run, {one["kind"]: one for one in cluster.api.items(f"{run}/findings")}

    return train_one


def warnings(cluster, run):
    events = [data for name, data in events_of(cluster.api, run) if name == "finding"]
    return {event["kind"] for event in events if event["severity"] != "info"}


def follow(cluster, run, finding):
    fork = "/runs/" + cluster.api.write(f"{run}/fork", finding["fork"], 201)["id"]
    ended = cluster.reaches(fork, "succeeded")
    assert warnings(cluster, fork) == set()
    return ended


def test_the_command_that_follows_a_breakdown_gives_a_run_that_finishes(cluster, train):
    run, found = train(model=plain(activation="linear"), **after_a_calm_start(50, "sgd"))
    finding, failed = found["non_finite"], cluster.api.read(run)
    assert (finding["severity"], failed["state"]) == ("error", "failed")
    assert failed["state_reason"] == f"{finding['message']} {finding['advice']}"
    assert 100 < finding["step"] == failed["step"] < 110
    assert len(set(finding["examples"])) == failed["spec"]["batch_size"]

    shown = cluster.cli("show", failed["id"]).stdout.splitlines()
    command = next(line for line in shown if "towerwatch fork" in line)
    fork = "/runs/" + cluster.cli(*shlex.split(command)[1:]).stdout.strip()
    ended = cluster.reaches(fork, "succeeded")
    assert ended["parent"]["step"] == 88
    assert ended["summary"]["val/accuracy"]["last"] > 0.9
    assert warnings(cluster, fork) == set()


@pytest.mark.parametrize("towers", [2, pytest.param(1, marks=slow)])
def test_a_breakdown_names_the_nested_layer_and_the_picture(cluster, train, towers):
    run, found = train("black", model={"name": "plugin", "plugin": "dividing"}, towers=towers)
    finding = found["non_finite"]
    assert finding["layers"][0] == "prepare/true_divide"
    assert (finding["evidence"]["affected_examples"], finding["fork"]) == (1, None)
    examples = {one["index"]: one for one in cluster.api.items("/datasets/black/examples")}
    assert number_of(examples[finding["examples"][0]]) == BLACK
    assert warnings(cluster, run) == {"non_finite"}


@slow
@pytest.mark.parametrize(
    "spec",
    [
        {"optimizer": {"name": "sgd", "learning_rate": 1000}},
        {"optimizer": {"learning_rate": 1e20}, "model": {}},
        {"optimizer": {"name": "sgd", "weight_decay": 1e4}},
        {
            "model": plain(activation="linear", biases={"hidden3": 7e4}),
            "precision": "mixed_float16",
        },
        {"optimizer": {"name": "sgd", "learning_rate": 1e6}, "precision": "mixed_float16"},
    ],
    ids=["sgd", "adam", "decay", "float16", "both"],
)
def test_the_advice_after_any_breakdown_gives_a_run_that_finishes(cluster, train, spec):
    run, found = train(**spec, epochs=3)
    fork = cluster.api.write(f"{run}/fork", found["non_finite"]["fork"], 201)
    assert cluster.reaches(f"/runs/{fork['id']}", "succeeded")["step"] == fork["total_steps"]


@slow
def test_diverging(cluster, train):
    run, found = train(model=plain(activation="leaky_relu"), **after_a_calm_start(1, "adam"))
    assert 100 < found["diverging"]["step"] <= 140
    ended = follow(cluster, run, found["diverging"])
    assert ended["parent"]["step"] == 88
    assert ended["summary"]["val/accuracy"]["last"] > 0.9


@slow
def test_vanishing_gradients(cluster, train):
    run, found = train(model=plain(depth=14, activation="sigmoid"))
    layers = found["vanishing_gradients"]["layers"]
    assert layers == [f"hidden{n + 1}" for n in range(len(layers))]
    assert 1 < len(layers) < 14
    assert warnings(cluster, run) == {"vanishing_gradients"}


@slow
def test_dead_units_from_a_bad_start(cluster, train):
    run, found = train(model=plain(biases={"hidden2": -10}))
    assert (found["dead_units"]["layers"][0], found["dead_units"]["fork"]) == ("hidden2", None)
    assert warnings(cluster, run) == {"dead_units"}


@slow
def test_dead_units_from_a_high_rate_as_in_the_demo(cluster, train):
    run, found = train(model={}, optimizer={"learning_rate": 3}, seed=0)
    assert follow(cluster, run, found["dead_units"])["summary"]["val/accuracy"]["last"] > 0.95


@slow
def test_not_learning(cluster, train):
    run, found = train(optimizer={"learning_rate": 1e-8})
    assert warnings(cluster, run) == {"not_learning"}
    assert follow(cluster, run, found["not_learning"])["summary"]["val/accuracy"]["last"] > 0.9


@slow
def test_overfitting(cluster, train):
    run, found = train("few-and-noisy", epochs=120, schedule={"name": "constant"})
    assert warnings(cluster, run) == {"overfitting"}
    fork = cluster.api.write(f"{run}/fork", found["overfitting"]["fork"], 201)
    assert fork["parent"]["checkpoint"] == cluster.api.read(run)["best"]["checkpoint"]
    parent, ended = cluster.api.read(run), cluster.reaches(f"/runs/{fork['id']}", "succeeded")
    assert ended["summary"]["val/loss"]["last"] < parent["summary"]["val/loss"]["last"]


@slow
def test_ignored_class(cluster, train):
    run, found = train("rare")
    assert found["ignored_class"]["classes"] == ["8"]
    assert warnings(cluster, run) == {"ignored_class"}
    follow(cluster, run, found["ignored_class"])


@slow
def test_suspect_labels(cluster, train):
    run, found = train("flipped", model={})
    assert warnings(cluster, run) == {"suspect_labels"}
    examples = {one["index"]: one for one in cluster.api.items("/datasets/flipped/examples")}
    named = {number_of(examples[index]) for index in found["suspect_labels"]["examples"]}
    assert len(named & flipped(digits(), 0.1)[1]) == 20


@slow
def test_input_bound(train):
    _, found = train("large", model=plain(depth=1), input={"size": 8}, batch_size=4, epochs=12)
    assert found["input_bound"]["severity"] == "info"
    assert found["input_bound"]["evidence"]["input_wait"] >= 0.5


@slow
@pytest.mark.parametrize(
    "spec",
    [{"epochs": 60}, {"model": {}, "batch_size": 4, "epochs": 2}, {"model": {}, "towers": 2}],
    ids=["long", "small batches", "two towers"],
)
def test_a_healthy_run_gets_no_warning(cluster, train, spec):
    run, _ = train(**spec)
    assert cluster.api.read(run)["summary"]["val/accuracy"]["last"] > 0.9
    assert warnings(cluster, run) == set()


def test_only_the_chosen_layers_are_watched(cluster, train):
    watch = {"layers": ["hidden"], "print_layers": ["prepare/true_divide"]}
    run, _ = train(
        model={"name": "plugin", "plugin": "dividing"}, watch=watch, max_steps=1, epochs=None
    )
    stats = cluster.api.read(f"{run}/weight-stats")
    assert stats["param_names"] == ["hidden/kernel", "hidden/bias"]
    assert stats["activation_names"] == ["hidden"]
    assert (
        "Step 1, prepare/true_divide: shape 32x64, min 0, mean 1,"
        in cluster.api.get(f"{run}/log").text
    )
