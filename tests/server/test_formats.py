"""What a later release has stored is refused in plain words, and never misread."""

import pytest

from towerwatch.wire.reports import Histograms
from towerwatch.wire.weight_stats import HISTOGRAM_BINS
from towerwatch_server.insights.tables import epochs, histograms, log_points

REFUSAL = "has format version 2, and this Towerwatch reads up to 1: upgrade it."


@pytest.mark.parametrize(
    ("column", "path"),
    [
        (log_points.c.data, "/weight-stats"),
        (histograms.c.data, "/histograms?name=head/bias"),
        (epochs.c.confusion, "/confusion"),
    ],
    ids=str,
)
def test_a_row_of_a_later_format_is_refused(server, api, worker, submit, column, path):
    run = submit()
    side = [{"low": 0, "high": 1, "counts": [1] * HISTOGRAM_BINS}] * 3
    worker.claim().start().epoch(0.5).report(Histograms(step=4, weights=side, gradients=side))
    api.get(run + path).raise_for_status()
    with server.backend.db.write() as tx:
        for row in tx.all(column.table.select()):
            tx.update(column.table, row.id, **{column.name: b"\x02" + row._mapping[column][1:]})
    assert api.read(run + path, 500)["detail"].endswith(REFUSAL)


def test_a_shard_of_a_later_format_is_refused(server, api, worker):
    worker.add_dataset(api)
    for file in (server.backend.settings.home / "blobs").glob("*/*"):
        file.write_bytes(file.read_bytes().replace(b"towerwatch shard 1", b"towerwatch shard 2"))
    assert api.read("/datasets/shapes/examples/0/image", 500)["detail"].endswith(f"shard {REFUSAL}")
