"""`towerwatch import tensorboard`: what is read from event files."""

import math
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from tests.cli.exchange.event_files import START, event, scalars, write_events
from towerwatch_cli.exchange import spool, stored_series
from towerwatch_cli.exchange.event_folders import find_runs

DATA = os.environ.get("TOWERWATCH_TEST_DATA")


def test_a_restarted_run_keeps_every_point_with_its_time(cli, server, stored):
    write_events("a/train", scalars("loss", [0.0, math.nan, -math.inf]))
    write_events("a/train", scalars("loss", [0.5, 0.25], 2, START + 60), START + 60)
    picture, bins = event(1, tag="x", image={"width": 1}), event(1, tag="w", histo={"max": 1})
    write_events("a/validation", [*scalars("损失", [2], 2**40, -(2**40)), picture, picture, bins])
    result = cli("import", "tensorboard", "a", "--project=old")

    [run] = server.api.items("/runs")
    assert result.out == f"{run['id'][:8]}  new        a  (+6 points)\n"
    assert result.err == "  Left out: 1 histogram, 2 images.\n"
    assert (run["project"], run["state"]) == ("old", "succeeded")
    assert stored(run) == {
        "train/loss": [(0, 0), (1, "NaN"), (2, "-Infinity"), (2, 0.5), (3, 0.25)],
        "val/损失": [(2**40, 2)],
    }
    times = [time - START for (time,) in stored(run, ["times"])["train/loss"]]
    assert times == [0.25, 1.25, 2.25, 62.25, 63.25]
    assert run["ended_at"] == "2023-11-14T22:14:23.250000Z"


def test_a_tree_is_sorted_into_runs(tmp_path):
    for folder in (
        *("keras", "keras/train", "keras/validation", "estimator", "estimator/eval"),
        *("both/val", "both/eval", "sweep/1/Train", "sweep/2", "__MACOSX/keras"),
        *("torch", "torch/1700000000.5", "trials", "trials/1700000000.5", "trials/1700000001.5"),
    ):
        write_events(tmp_path / folder, [])
    (tmp_path / "sweep/2/._events.out.tfevents.1.host").touch()
    (tmp_path / "latest").symlink_to("torch")
    (tmp_path / "sweep/loop").symlink_to(tmp_path)
    assert {run.name: [prefix for prefix, _ in run.files] for run in find_runs(tmp_path)} == {
        "both": ["eval/", "val/"],
        "estimator": ["", "val/"],
        "keras": ["", "train/", "val/"],
        "sweep/1": ["train/"],
        "sweep/2": [""],
        "torch": ["", ""],
        "trials": [""],
        "trials/1700000000.5": [""],
        "trials/1700000001.5": [""],
    }


@pytest.mark.heavy
def test_damage_is_said_and_costs_no_more_than_it_must(cli, imported, stored):
    cut = write_events("logs/cut", scalars("loss", [1, 2, 3]))
    whole = cut.read_bytes()
    cut.write_bytes(whole[:-3])
    flipped = write_events("logs/flipped", [*scalars("one", [1]), *scalars("two", [2])])
    flipped.write_bytes(flipped.read_bytes().replace(b"one", b"ohe"))
    write_events(
        "logs/odd", [event(2**60, START, tag="a", simple_value=1), *scalars("b" * 600, [1])]
    )
    Path("logs/bad").mkdir()
    Path("logs/bad/events.out.tfevents.1").write_text("version https://git-lfs.github.com/spec/v1")

    runs = imported("tensorboard", "logs", status=1)
    assert [run["name"] for run in runs] == ["cut", "flipped", "odd"]
    assert stored(runs[0]) == {"loss": [(0, 1), (1, 2)]}
    assert "is cut short after 3 events" in runs[0]["remarks"][0]
    assert stored(runs[1]) == {"two": [(0, 2)]}
    assert runs[1]["left_out"] == {"event with damaged bytes": 1}
    assert [len(name) for name in stored(runs[2])] == [500]
    assert runs[2]["left_out"] == {"point with an impossible step or time": 1}

    cut.write_bytes(whole)
    [run] = imported("tensorboard", "logs/cut")
    assert (run["id"], run["points"], run["remarks"]) == (runs[0]["id"], 1, [])
    for arguments, cause in (
        (["logs/bad"], "is not an event file"),
        (["server"], "holds no event files"),
        (["absent"], "No such file"),
        (["logs", "--name=x"], "--name is for one run, and there are 4."),
    ):
        assert cause in cli("import", "tensorboard", *arguments, status=1).err


WRITERS = """
import keras, numpy as np, tensorflow as tf
from tensorboard.plugins.hparams import api as hp

with tf.summary.create_file_writer("logs/tf2").as_default():
    hp.hparams({"lr": 0.01, "units": 8, "name": "adam", "bn": False})
    for step in (1, 2):
        tf.summary.scalar("loss", 1 / step, step)
    for dtype in ("float16", "bfloat16", "float64", "int64", "uint8"):
        tf.summary.write(dtype, tf.constant(3, dtype), 1)
    tf.summary.histogram("weights", [1.0, 2.0], 1)
    tf.summary.image("input", np.zeros((1, 2, 2, 1)), 1)
    tf.summary.text("note", "hello", 1)

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    tf.compat.v1.summary.scalar("loss", tf.constant(0.75))
    tf.compat.v1.summary.histogram("weights", tf.constant([1.0, 2.0]))
    with tf.compat.v1.summary.FileWriter("logs/tf1") as writer:
        writer.add_summary(session.run(tf.compat.v1.summary.merge_all()), 7)
        for step in (8, 9):  # This writer drops the metadata of all values but the first.
            metadata = {"plugin_data": {"plugin_name": "scalars"}}
            tensor = tf.make_tensor_proto(step / 2, tf.float16)
            value = {"tag": "half", "tensor": tensor, "metadata": metadata}
            writer.add_summary(tf.compat.v1.Summary(value=[value]), step)

model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
xy = (np.ones((4, 1)),) * 2
logs = [keras.callbacks.TensorBoard("logs/keras"), keras.callbacks.CSVLogger("keras.csv")]
fit = model.fit(*xy, validation_data=xy, validation_freq=2, epochs=3, callbacks=logs, verbose=0)
print(*fit.history["loss"], *fit.history["val_loss"])
"""


@pytest.mark.slow
def test_what_tensorflow_and_keras_write_is_read(imported, server, stored):
    environment = os.environ | {"NO_GCE_CHECK": "true", "CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.check_output([sys.executable, "-c", WRITERS], env=environment, text=True)
    *losses, val_loss = map(float, printed.split())

    fit, tf1, tf2 = imported("tensorboard", "logs")
    assert stored(fit)["train/epoch_loss"] == list(enumerate(losses))
    assert stored(fit)["val/epoch_loss"] == [(1, val_loss)]
    assert stored(tf1) == {"loss": [(7, 0.75)], "half": [(8, 4), (9, 4.5)]}
    assert tf1["left_out"] == {"histogram": 1}
    typed = dict.fromkeys(("float16", "bfloat16", "float64", "int64", "uint8"), ((1, 3),))
    assert stored(tf2) == {"loss": [(1, 1), (2, 0.5)]} | {k: list(v) for k, v in typed.items()}
    assert tf2["left_out"] == {"histogram": 1, "image": 1, "text": 1}
    params = server.api.read(f"/runs/{tf2['id']}")["params"]
    assert repr(params) == repr({"bn": False, "lr": 0.01, "name": "adam", "units": 8})

    [log] = imported("csv", "keras.csv")
    assert stored(log) == {"train/loss": list(enumerate(losses)), "val/loss": [(1, val_loss)]}


@pytest.mark.slow
def test_a_long_log_is_imported_and_compared_in_bounded_memory(imported, monkeypatch):
    monkeypatch.setattr(spool, "BATCH_POINTS", 2000)
    monkeypatch.setattr(stored_series, "PAGE_POINTS", 2000)
    write_events("short", scalars("warm-up", [1]))
    imported("tensorboard", "short")
    write_events("long", scalars("loss", range(100_000)))
    tracemalloc.start()
    try:
        counts = [imported("tensorboard", "long")[0]["points"] for _ in range(2)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert counts == [100_000, 0]
    assert peak < 8_000_000  # With the server's share. The points, as tuples, would take 15 MB.


@pytest.mark.heavy
@pytest.mark.realdata
@pytest.mark.skipif(not DATA, reason="TOWERWATCH_TEST_DATA is not set")
def test_real_files_give_their_known_values(imported, stored):
    runs = {run["name"]: run for run in imported("tensorboard", Path(DATA, "formats/events"))}
    assert list(runs) == ["keras", "pytorch/duplicate_steps", "pytorch/strict"]
    fit = stored(runs["keras"])
    assert fit["train/epoch_accuracy"] == [(0, pytest.approx(0.6843))]
    assert fit["val/epoch_accuracy"] == [(0, pytest.approx(0.901042))]
    repeated = stored(runs["pytorch/duplicate_steps"])
    assert {name: (len(points), points[-1][0]) for name, points in repeated.items()} == {
        "dup_steps/foo": (210, 199),
        "dup_steps/bar": (210, 199),
    }
    assert stored(runs["pytorch/strict"])["strict/foo"][1] == (5, pytest.approx(1.76822186))
