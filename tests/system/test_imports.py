"""Imports from a data root, with the real commands, server and worker."""

import json
import signal
import subprocess

import pytest

from tests.support.cluster import TOWERWATCH, Cluster, environment, is_running
from tests.support.waiting import wait_for
from tests.worker.importers.uploads import encoded, noise, pictures, tar_of, zip_of

pytestmark = [pytest.mark.heavy, pytest.mark.slow]

PETS = pictures("cat", "dog", each=3)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imports")
    with Cluster(folder) as cluster:
        cluster.root = folder / "data"
        cluster.root.mkdir()
        (cluster.root / "pets.tar").write_bytes(tar_of(PETS))
        cluster.worker = cluster.start_worker("--data-root", cluster.root)
        wait_for(lambda: list(cluster.api.items("/workers")), "the worker")
        yield cluster


def test_a_data_set_is_read_from_the_worker_s_disk(site):
    added = site.cli("dataset", "add", "pets", site.root / "pets.tar", "--on-worker", "--json")
    uploaded = site.add_dataset("uploaded", tar_of(PETS))
    assert json.loads(added.stdout)["fingerprint"] == uploaded["fingerprint"]
    assert str(site.root) in site.cli("workers").stdout


def test_the_report_counts_each_class_and_measures_the_imbalance(site):
    small = [f"train/c{number:02}" for number in range(21)]
    files = pictures(*small) | pictures("train/c10", each=7) | pictures("val/c10", "val/new")
    (site.root / "skewed.zip").write_bytes(zip_of(files))
    added = site.cli("dataset", "add", "skewed", "skewed.zip", "--on-worker").stdout
    shown = site.cli("dataset", "show", "skewed").stdout

    imbalance = site.api.read("/datasets/skewed")["imbalance"]
    assert imbalance == {"ratio": 3.5, "largest": "c10", "smallest": "c00"}
    for output, classes in ((added, 20), (shown, 22)):
        assert "3.5 to 1, c10 to c00" in output
        table = output.partition("CLASS")[2].partition("The rest")[0]
        header, *rows = map(str.split, table.splitlines())
        assert (header, len(rows)) == (["TRAIN", "VALIDATION"], classes)
        assert {("c10", "7", "2"), ("new", "0", "2")} < set(map(tuple, rows))


def test_ctrl_c_says_how_to_cancel_and_that_ends_the_import_s_process(site):
    (endless := site.root / "endless").mkdir()
    (endless / "0.png").write_bytes(encoded(noise("large", (2000, 2000, 3)), compress_level=1))
    for number in range(1, 5000):  # Many minutes of decoding, and one picture's room.
        (endless / f"{number}.png").symlink_to("0.png")
    command = [*TOWERWATCH, "dataset", "add", "endless", endless, "--on-worker"]
    with subprocess.Popen(
        [*command, "--server", site.url],
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as adding:
        try:
            wait_for(lambda: site.api.get("/datasets/endless").json().get("progress"), "progress")
        finally:
            adding.send_signal(signal.SIGINT)
        said = adding.stderr.read()
    assert (adding.returncode, "Traceback" in said) == (130, False)
    child = site.worker.child()

    site.cli(*said.partition("To cancel it: towerwatch ")[2].split())
    wait_for(lambda: not is_running(child), "the import's process to end")
    wait_for(lambda: not list((site.worker.home / "attempts").iterdir()), "its files to go")
    site.api.read("/datasets/endless", expect=404)
    assert site.add_dataset("next", tar_of(PETS))["classes"] == ["cat", "dog"]
