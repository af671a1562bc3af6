"""A ResNet-50's log of any length, put straight into the store, since a worker would take hours."""

import numpy as np

from tests.support.fake_worker import ENVIRONMENT
from towerwatch.wire.reports import Histograms, LogPoint, Started
from towerwatch.wire.weight_stats import HISTOGRAM_BINS, Histogram
from towerwatch_server.insights import histograms, weight_stats
from towerwatch_server.insights.tables import histograms as histogram_rows
from towerwatch_server.insights.tables import log_points
from towerwatch_server.runs.lookup import find_run

RESNET_50 = weight_stats.Layout(
    param_names=[f"stage{n // 40}/unit{n // 10}/conv{n}/kernel" for n in range(161)],
    param_shapes=[[3, 3, 128, 128]] * 161,
    activation_names=[f"stage{n // 12}/unit{n // 3}/relu{n}" for n in range(50)],
    activation_shapes=[[28, 28, 128]] * 50,
)
_DIFFERENT_POINTS = 50


def store_long_log(backend, run, points, histogram_count):
    """Steps count from 1. The first few are made of noise, and the rest repeat them."""
    random = np.random.default_rng(0)
    rows = weight_stats.row_names(RESNET_50)
    bell = np.exp(-(np.linspace(-4, 4, HISTOGRAM_BINS) ** 2) / 2)
    with backend.db.write() as tx:
        run_id = find_run(tx, run.split("/")[-1]).id
        facts = {"environment": ENVIRONMENT, "variables": [], "inexact_reasons": []}
        weight_stats.describe_model(tx, run_id, Started(layers=RESNET_50, **facts))
        for step in range(1, _DIFFERENT_POINTS + 1):
            values = {key: random.lognormal(-4, 2, len(rows[key])).tolist() for key in rows}
            weight_stats.record(tx, run_id, LogPoint(step=step, statistics=values))
        for step in range(_DIFFERENT_POINTS + 1, points + 1):
            _repeat(tx, log_points, run_id, step % _DIFFERENT_POINTS + 1, step)

        counts = random.multinomial(3 * 3 * 128 * 128, bell / bell.sum(), 161).tolist()
        each = [Histogram(low=-0.1, high=0.1, counts=one) for one in counts]
        histograms.record(tx, run_id, Histograms(step=1, weights=each, gradients=each[::-1]))
        for step in range(2, histogram_count + 1):
            _repeat(tx, histogram_rows, run_id, 1, step)


def _repeat(tx, table, run_id, earlier, step):
    tx.copy(table, (table.c.run_id == run_id) & (table.c.step == earlier), step=step)
