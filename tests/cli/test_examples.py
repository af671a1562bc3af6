"""`towerwatch examples`."""

import csv
import json
import math
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests.server.examples.conftest import Recorder
from tests.support.fake_examples import FakeLedger
from tests.support.fake_segmenter import add_volumes, score_epoch
from tests.support.relay import Relay
from tests.support.volumes import case_of, phantom
from towerwatch.api import Api

pytestmark = pytest.mark.heavy


@pytest.fixture
def run(submit, worker):
    run, given = submit(), {3: [-20, 20, 0], 130: [math.nan] * 3}
    Recorder(FakeLedger(worker.claim().start())).epoch(logits=given).epoch(logits=given)
    return run


def test_examples_are_listed_and_one_is_followed(cli, server, run):
    listed = cli("examples", run[:6], "--sort=suspicion", "--limit=2")
    heading, first, _ = map(str.split, listed.out.splitlines())
    assert dict(zip(heading, first, strict=True)) == {
        "INDEX": "3", "SOURCE": "3.png", "LABEL": "class0", "PREDICTION": "class1",
        "PROBABILITY": "1", "LOSS": "40", "MARGIN": "-40", "MEAN_MARGIN": "-40",
    }  # fmt: skip
    assert listed.err == "2 of 128 train examples, in epoch 2.\n"

    path = f"/runs/{run}/examples"
    found = json.loads(cli("examples", run, "--wrong", "--epoch=1", "--limit=99", "--json").out)
    assert found == list(server.api.items(path, wrong=True, epoch=1))
    assert "NaN" in [item["loss"] for item in found]
    none = cli("examples", run, "--wrong", "--label=class1", "--prediction=class1")
    assert (none.out, none.err) == ("", "No validation example matches in epoch 2.\n")

    history = cli("examples", run, 3)
    assert history.err == "3.png, in train, labelled class0.\n"
    assert [line.split()[0] for line in history.out.splitlines()] == ["EPOCH", "1", "2"]
    assert json.loads(cli("examples", run, 130, "--json").out) == server.api.read(f"{path}/130")


def test_examples_are_saved_and_options_that_do_not_fit_are_refused(cli, run):
    saved = cli("examples", run, "--sort=suspicion", "--label=class0", "-o", "a.csv")
    assert saved.out == "Saved a.csv: the train examples of epoch 2.\n"
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["index"]) == (43, "3")
    cli("examples", run, "--epoch=all", "-o", "a.h5")
    with h5py.File("a.h5") as h5:
        assert np.bincount(h5["epoch"]).tolist() == [0, 32, 32]

    for arguments, cause in (
        (["-o", "a.csv"], "--overwrite"),
        (["-o", "a.txt"], "must end in .csv"),
        (["-o", "b.h5", "--wrong"], "takes no --wrong"),
        (["-o", "b.csv", "--limit=3"], "takes no --limit"),
        (["3", "--epoch=1"], "takes no --epoch"),
        (["--epoch=all"], "--output"),
        (["--label=clas1"], "class1"),
    ):
        assert cause in cli("examples", run, *arguments, status=1).err
    assert not list(Path().glob("b.*"))


def test_a_segmenters_cases_have_a_column_for_each_class(cli, server, worker, submit):
    cases = [case_of(*phantom(seed)) for seed in range(3)]
    add_volumes(server.api, worker, cases, train=2)
    run, ledger = submit("--set=dataset=scans"), FakeLedger(worker.claim().start())
    ledger.report("train", np.ones(2, bool), dict.fromkeys(["loss", "dice"], np.float32([1, 0])))
    score_epoch(ledger.attempt, [cases[2].truth.read()], [[0.25, math.nan]])

    def table(*arguments):
        return [
            " ".join(line.split()) for line in cli("examples", run, *arguments).out.splitlines()
        ]

    heading, figures = "LOSS DICE bright dark whole", "0.75 0.25 0.25 - 0.25"
    assert table() == [f"INDEX SOURCE {heading}", f"2 <b>case_2</b> {figures}"]
    assert table(2) == [f"EPOCH {heading}", f"1 {figures}"]
    assert table(0) == ["EPOCH LOSS DICE", "1 1 1"]
    assert [line[0] for line in table("--split=train", "--sort=dice")[1:]] == ["1", "0"]


def test_a_cut_export_starts_again_if_the_run_has_gone_on(cli, server, submit, worker, monkeypatch):
    run, recorder = submit(), Recorder(FakeLedger(worker.claim().start())).epoch()
    stream = Api.stream

    def after_an_epoch_if_cut(api, path, headers):
        if relay.cuts:
            recorder.epoch()
        return stream(api, path, headers)

    monkeypatch.setattr(Api, "stream", after_an_epoch_if_cut)
    with Relay(server.url) as relay:
        relay.cut_reply(b"examples.h5", after=3000)
        cli("examples", run, "--epoch=all", "-o", "a.h5", "--server", relay.url)
    assert list(recorder.logits) == [1, 2]
    assert Path("a.h5").read_bytes() == server.api.get(f"/runs/{run}/examples.h5?epoch=all").content
