"""Imports from a data root, with the real commands, server and worker."""

import json

import pytest

from tests.support.cluster import Cluster
from tests.support.waiting import wait_for
from tests.worker.importers.uploads import pictures, tar_of

pytestmark = pytest.mark.heavy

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
