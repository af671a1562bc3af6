"""The clock decides when points are sent, and never which."""

from unittest import mock

from towerwatch.spec.timeline import Position
from towerwatch_worker.training import series


def test_points_wait_half_a_second_and_none_is_lost(monkeypatch):
    clock = mock.Mock(**{"monotonic.return_value": 0.0, "time.return_value": 0.0})
    monkeypatch.setattr(series, "time", clock)
    sent = []
    collected = series.Series(sent.append)
    for step in range(1, 13):
        clock.monotonic.return_value = step / 10
        collected.add(Position(step=step), {"train/loss": 1 / step})
        collected.flush_if_due()
    collected.flush()
    collected.flush()
    batches = [(report.step, report.series[0].steps) for report in sent]
    assert batches == [(5, [1, 2, 3, 4, 5]), (10, [6, 7, 8, 9, 10]), (12, [11, 12])]
