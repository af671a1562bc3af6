"""What a script logs is what the server then has."""

import argparse
import enum
import math
import pickle
import shlex
import subprocess
import threading
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import towerwatch
from towerwatch.tracking import provenance


def points(api, run, name):
    series = api.read(f"/runs/{run.id}/series", name=name)
    return list(zip(series["steps"], series["values"], strict=True))


def test_numbers_of_every_kind_arrive_exactly(api, spool):
    numbers = [0.1, 3, True, np.float32(0.5), np.int8(-2), np.array([[7.0]]), Decimal("1.25")]
    with towerwatch.track("vision", "first", group="sweep", notes="Why.") as run:
        for value in [*numbers, np.longdouble(4), math.nan, -math.inf]:
            run.log({"损失/a": value})
        run.log({enum.Enum("Name", {"FAR": "far"}, type=str).FAR: 1}, step=np.int64(2**53 - 1))
    expected = [0.1, 3, 1, 0.5, -2, 7, 1.25, 4, "NaN", "-Infinity"]
    assert points(api, run, "损失/a") == list(enumerate(expected, 1))
    assert points(api, run, "far") == [(2**53 - 1, 1)]
    found = api.read(f"/runs/{run.id}")
    labels = [found[key] for key in ("project", "name", "group", "notes", "state")]
    assert labels == ["vision", "first", "sweep", "Why.", "succeeded"]
    assert not list(spool.iterdir())


def test_the_default_step_goes_up_when_a_name_comes_again(api):
    with towerwatch.track() as run:
        for step in range(1, 5):
            run.log({"loss": step})
            run.log({"rate": step})
            if step % 2 == 0:
                run.log({"val": step})
        run.log({"loss": 10}, step=10)
        run.log({"val": 3}, step=3)
        run.log({"loss": 11})
    assert all(
        step == value for name in ("loss", "rate", "val") for step, value in points(api, run, name)
    )


def test_a_wrong_argument_is_named_at_the_call_and_logs_nothing(api, tmp_path):
    with towerwatch.track() as run:
        for call, error, words in [
            (lambda: run.log({"ok": 1, "loss": "0.3"}), TypeError, "'loss' must be a real number"),
            (lambda: run.log({"loss": None}), TypeError, "None"),
            (lambda: run.log({"loss": np.complex64(1j)}), TypeError, "real number"),
            (lambda: run.log({"loss": np.str_("1")}), TypeError, "real number"),
            (lambda: run.log({"loss": np.ones((2, 3))}), ValueError, r"shape \(2, 3\)"),
            (lambda: run.log({"": 1}), ValueError, "1 to 500 characters"),
            (lambda: run.log({"a\0": 1}), ValueError, "NUL"),
            (lambda: run.log({1: 1}), TypeError, "must be text"),
            (lambda: run.log("loss", 0.3), TypeError, "a dict such as"),
            (lambda: run.log({"loss": 1}, step=1.5), TypeError, "whole number"),
            (lambda: run.log({"loss": 1}, step=2**53), ValueError, "within"),
            (lambda: run.log_params([1]), TypeError, "Params must be"),
            (lambda: run.log_params({"a.b": 1, "a": {"b": 2}}), ValueError, "given twice"),
            (lambda: run.set_tags(["best"]), TypeError, "Tags must be"),
            (lambda: run.log_confusion([[1, 2]]), ValueError, "must be 1 by 1"),
            (lambda: run.log_confusion([[0.5]]), ValueError, "matrix.0.0.*0.5"),
            (lambda: run.log_confusion(np.eye(2), ["a", "a"]), ValueError, "same name"),
            (lambda: run.log_file(tmp_path), ValueError, "is a folder"),
            (lambda: run.log_file(tmp_path / "gone"), FileNotFoundError, "gone"),
            (lambda: run.log_file(__file__, "../up"), ValueError, "relative path"),
            (lambda: run.log_file(__file__, "a\nb"), ValueError, "line break"),
            (lambda: run.finish("done"), ValueError, "succeeded, failed or cancelled"),
            (lambda: towerwatch.track(name=""), ValueError, "name: "),
            (lambda: towerwatch.track(resume=run.url), ValueError, "a run's id"),
            (lambda: towerwatch.track(resume="0" * 32), towerwatch.TowerwatchError, "no run"),
        ]:
            with pytest.raises(error, match=words):
                call()
    assert api.read(f"/runs/{run.id}")["summary"] == {}
    with pytest.raises(towerwatch.TowerwatchError, match="has finished"):
        run.log({"loss": 1})


def test_params_come_from_namespaces_dataclasses_paths_and_arrays(api):
    @dataclass
    class Model:
        widths: tuple
        kind: enum.Enum

    loop = []
    loop.append(loop)
    model = Model((1, np.int32(2)), enum.Enum("Kind", "WIDE").WIDE)
    options = argparse.Namespace(data=Path("a/b"), rate=np.float32(0.5), model=model, clip=math.inf)
    with towerwatch.track(params=options, tags={"fold": 2, "command": None, "old": "x"}) as run:
        run.log_params({"mean": np.arange(2), "act": math.tanh, "rate": 1, 7: None, "loop": loop})
        run.set_tags({"old": None, "raw": "\udcff"})
    found = api.read(f"/runs/{run.id}")
    assert found["params"].pop("loop")[0].startswith("[[")
    assert found["params"] == {
        "data": "a/b",
        "rate": 1,
        "model.widths": [1, 2],
        "model.kind": "WIDE",
        "clip": "Infinity",
        "mean": [0, 1],
        "act": "tanh",
        "7": None,
    }
    own = {key: text for key, text in found["tags"].items() if not key.startswith("git.")}
    assert own == {"fold": "2", "raw": "\\udcff"}


def test_a_file_is_stored_as_it_was_at_the_call(api, tmp_path):
    file = tmp_path / "model.pt"
    with towerwatch.track() as run:
        file.write_bytes(b"first")
        run.log_file(file)
        file.write_bytes(b"")
        run.log_file(str(file), "a b/ü?#%.txt")
        file.unlink()
    stored = towerwatch.Client().run(run.id)
    assert stored.files() == ["a b/ü?#%.txt", "model.pt"]
    assert stored.download_file("model.pt", tmp_path).read_bytes() == b"first"
    assert stored.download_file("a b/ü?#%.txt", tmp_path / "new/empty").read_bytes() == b""
    assert api.read(f"/runs/{run.id}")["state"] == "succeeded"


def test_confusion_matrices_keep_their_own_classes(api):
    with towerwatch.track() as run:
        run.log({"loss": 1}, step=50)
        run.log_confusion(np.array([[3, 1], [0, 4]]), np.array(["cat", "dog"]))
        run.log_confusion(np.eye(3))
    first, latest = (api.read(f"/runs/{run.id}/confusion", **ask) for ask in ({"epoch": 1}, {}))
    assert (first["step"], first["classes"], first["matrix"]) == (
        50,
        ["cat", "dog"],
        [[3, 1], [0, 4]],
    )
    assert (latest["epoch"], latest["classes"]) == (2, ["0", "1", "2"])


def test_threads_and_pickled_copies_log_to_one_run(api):
    with towerwatch.track() as run:
        writers = [run, run, run, pickle.loads(pickle.dumps(run))]
        threads = [
            threading.Thread(target=lambda to=to, n=n: [to.log({f"t{n}": i}) for i in range(500)])
            for n, to in enumerate(writers)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    for n in range(4):
        assert [value for _, value in points(api, run, f"t{n}")] == list(range(500))


def test_a_copy_for_each_of_a_pools_tasks_costs_no_file_each(api, spool):
    with towerwatch.track() as run:
        for step in range(20):
            pickle.loads(pickle.dumps(run)).log({"task": step}, step)
        assert len(list(spool.glob("*/*.jsonl"))) == 2
    assert points(api, run, "task") == [(step, step) for step in range(20)]


def test_a_resumed_run_goes_on_from_its_step(api):
    run = towerwatch.track(name="long", params={"a": 1})
    run.log({"loss": 1}, step=7)
    run.finish("failed")
    with towerwatch.track(resume=run.id[:12], params={"b": 2}) as again:
        again.log({"loss": 2})
    found = api.read(f"/runs/{run.id}")
    assert (found["name"], found["state"], found["params"]) == (
        "long",
        "succeeded",
        {"a": 1, "b": 2},
    )
    assert points(api, again, "loss") == [(7, 1), (8, 2)]


def test_two_tracked_runs_are_compared_by_their_params(api):
    runs = [towerwatch.track(params={"seed": 0, "opt": {"rate": rate}}) for rate in (0.1, 0.2)]
    assert [run.finish() for run in runs] == [True, True]
    differences = api.read("/comparisons", a=runs[0].id, b=runs[1].id)["spec_differences"]
    assert differences == [{"path": "opt.rate", "a": 0.1, "b": 0.2}]


@pytest.mark.slow
def test_the_scripts_commit_and_command_line_are_tags(api, tmp_path, start_script):
    def git(*arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        return subprocess.check_output(["git", "-C", tmp_path, *identity, *arguments], text=True)

    (tmp_path / "model.py").write_text("old")
    git("init", "--quiet")
    git("add", "model.py")
    git("commit", "--quiet", "--no-gpg-sign", "--message", "First")
    (tmp_path / "model.py").write_text("new")
    process, run = start_script("print(towerwatch.track().id)", "--data", "my set")
    assert process.wait() == 0
    tags = api.read(run)["tags"]
    assert (tags["git.commit"], tags["git.dirty"]) == (git("rev-parse", "HEAD").strip(), "true")
    assert shlex.split(tags["command"])[-3:] == [str(tmp_path / "script0.py"), "--data", "my set"]


def test_secrets_stay_out_of_the_command_line():
    given = "t.py --hf-token a --api_key=b db.password=c --max-tokens 5 --db postgres://u:d@h/x"
    assert provenance.command_line(given.split()) == (
        "t.py --hf-token HIDDEN --api_key=HIDDEN db.password=HIDDEN --max-tokens 5 "
        "--db postgres://u:HIDDEN@h/x"
    )
    assert provenance.command_line(["--hfToken", "a"]) == "--hfToken HIDDEN"
