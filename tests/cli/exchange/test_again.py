"""A second import adds only what is missing, whatever has become of the source or the run."""

import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams.summary_v2 import hparams_pb

from tests.cli.exchange.event_files import START, scalars, write_events
from towerwatch.api import Api
from towerwatch.connection import UnreachableError
from towerwatch_cli.exchange import spool, stored_series
from towerwatch_cli.exchange.reporting import import_all
from towerwatch_cli.exchange.source import Source

pytestmark = pytest.mark.heavy


def outcome(runs):
    return [(run["result"], run["points"]) for run in runs]


def test_nothing_changes_even_after_the_server_has_forgotten_its_keys(imported, server):
    write_events("a", scalars("loss", [1, math.nan, -0.0, math.inf]) * 2)
    Path("b.csv").write_text("epoch,loss\n0,nan\n0,nan\n1,0.1\n")
    both = [*imported("tensorboard", "a"), *imported("csv", "b.csv")]
    assert outcome(both) == [("new", 8), ("new", 3)]
    paths = [f"/runs/{run['id']}" for run in both]
    for path in paths:
        server.api.write(path, {"name": "mine", "project": "p", "tags": {"a": "b"}}, method="PATCH")
        server.api.log(path, "test/loss", [0.5])
    server.skip(30 * 24 * 3600)
    server.clean()
    before = [server.api.read(path) for path in paths]
    Path("b.csv").write_text("Loss;Epoch\r\nnan;0\r\nnan;0\r\n0,1;1\r\n", encoding="utf-16")

    again = [*imported("tensorboard", "a"), *imported("csv", "b.csv")]
    assert outcome(again) == [("unchanged", 0)] * 2
    assert [server.api.read(path) for path in paths] == before


@pytest.mark.slow
def test_an_import_that_was_cut_off_goes_on(imported, cli, server, stored, monkeypatch):
    monkeypatch.setattr(spool, "BATCH_POINTS", 3)
    monkeypatch.setattr(stored_series, "PAGE_POINTS", 2)
    write_events("a", scalars("same", [1]) * 7 + scalars("loss", range(5)))
    batches = spool.Spool.batches
    for allowed in (0, 1, 2):

        def cut_off(self, allowed=allowed):
            yield from list(batches(self))[:allowed]
            raise UnreachableError("The line is down.")

        with monkeypatch.context() as patch:
            patch.setattr(spool.Spool, "batches", cut_off)
            cli("import", "tensorboard", "a", status=1)
    assert server.api.column("/runs", "state") == ["running"]

    [run] = imported("tensorboard", "a")
    assert outcome([run]) == [("updated", 3)]
    assert stored(run) == {"same": [(0, 1)] * 7, "loss": [(n, n) for n in range(5)]}
    assert server.api.column("/runs", "state") == ["succeeded"]


def test_events_are_followed_as_they_grow_move_and_are_rewritten(imported, stored):
    oldest = write_events("a", [])
    assert [(run["id"], run["result"]) for run in imported("tensorboard", "a")] == [(None, "empty")]
    write_events("a", [Event(wall_time=START, summary=hparams_pb({"lr": 0.5}))])
    [run] = imported("tensorboard", "a")
    write_events("a", scalars("loss", [3, 2]))
    write_events("a", scalars("loss", [1], 2), START + 2)
    assert outcome(imported("tensorboard", "a")) == [("updated", 3)]

    oldest.unlink()
    write_events("a", scalars("loss", [0.5], 3), START + 2)
    [pruned] = imported("tensorboard", "a")
    assert pruned["remarks"] == ["The run keeps 2 points that the source does not have."]

    Path("a").rename("b")
    [moved] = imported("tensorboard", "b")
    assert (moved["id"], moved["points"]) == (run["id"], 0)
    assert moved["remarks"][0] == f"It was imported before, from {Path('a').resolve()}."

    shutil.rmtree("b")
    write_events("b", scalars("loss", [3, 2], start=START + 99), START + 99)
    [other] = imported("tensorboard", "b")
    assert f"rewritten since it was imported as {run['id'][:8]}" in other["remarks"][0]
    assert outcome([other, *imported("tensorboard", "b")]) == [("new", 2), ("unchanged", 0)]
    assert stored(run) == {"loss": [(0, 3), (1, 2), (2, 1), (3, 0.5)]}


@pytest.mark.slow
def test_logs_that_start_alike_are_one_run_only_if_one_became_the_other(imported, stored):
    start = "epoch,loss\n0,1\n1,0.5\n"
    files = {"a": start, "copy": start, "longer": start + "2,0.4\n", "other": start[:-4] + "0.7\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    first = imported("csv", *files)
    assert outcome(first) == [("new", 2), ("unchanged", 0), ("new", 3), ("new", 2)]
    assert outcome(imported("csv", *reversed(files))) == [("unchanged", 0)] * 4

    Path("other").rename("moved").write_text(files["other"] + "2,0.6\n")
    Path("a").write_text("epoch,loss\n0,1\n1,0.9\n")
    moved, rewritten = imported("csv", "moved", "a")
    assert (moved["id"], moved["points"], rewritten["result"]) == (first[3]["id"], 1, "new")
    assert stored(first[0]) == {"train/loss": [(0, 1), (1, 0.5)]}


@pytest.mark.slow
def test_a_run_in_the_trash_does_not_come_back(cli, imported):
    Path("it's.csv").write_text("step,loss\n1,2\n")
    [run] = imported("csv", "it's.csv")
    cli("delete", run["id"])
    assert f"towerwatch undelete {run['id'][:8]}" in cli("import", "csv", "it's.csv").err
    cli("delete", run["id"], "--purge")
    assert outcome(imported("csv", "it's.csv")) == [("new", 1)]


@pytest.mark.slow
def test_imports_at_once_make_one_run(server):
    def read():
        return Source("/nowhere", "a"), [("loss", step, 1.0, START) for step in range(50)]

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: import_all(Api(server.url), [read], json=True), range(3)))
    assert [summary["loss"]["count"] for summary in server.api.column("/runs", "summary")] == [50]
