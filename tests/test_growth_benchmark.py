"""The benchmark of growth, at a tiny size."""

import pytest

from benchmarks.growth.__main__ import DATABASES, PARTS, Size, measure


@pytest.mark.slow
@pytest.mark.parametrize("database", DATABASES)
def test_every_figure_is_measured_and_passes_its_checks(database):
    tiny = Size(points=40_000, runs=500, live_runs=2, viewers=2, live_seconds=1)
    figures = list(measure(database, PARTS, [tiny]))
    assert len(figures) == 25
    assert all(value > 0 for _, (value,) in figures)
