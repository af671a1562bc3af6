"""The comparison with other trackers, at tiny sizes and with Towerwatch alone."""

import pytest

from benchmarks.peers.__main__ import compare
from benchmarks.peers.measurements import Costs
from benchmarks.peers.report import row_lines
from benchmarks.peers.rows import ROWS
from benchmarks.peers.workload import Sizes


@pytest.mark.heavy
def test_every_row_is_measured_and_passes_its_checks():
    tiny = Sizes(series_points=3000, runs=30, rounds=1, round_seconds=0.01)
    lines = list(compare(ROWS, peers=(), sizes=tiny))
    figures = [line for line in lines if line.startswith("  Towerwatch")]
    assert len(figures) == sum(len(row.aspects) for row in ROWS.values())
    assert sum("spike kept" in line for line in figures) == 1


def test_the_report_holds_medians_to_each_target():
    seconds = {"Towerwatch": [0.004, 0.002, 0.001], "Trackio": [0.02], "MLflow": [0.05, 0.05]}
    lines = [
        " ".join(line.split()) for line in row_lines(ROWS["ingest"], [Costs(seconds)], Sizes())
    ]
    assert lines[1:4] == [
        "Towerwatch 500,000 points/s 250,000 to 1,000,000 in 3",
        "Trackio 50,000 points/s 10x, target 5x: met",
        "MLflow 20,000 points/s 20,000 to 20,000 in 2 25x, target 30x: MISSED",
    ]
