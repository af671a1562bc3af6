"""A ResNet-50's log of 5,000 points makes small JSON, and no reply holds the log in memory."""

import tracemalloc

import pytest

from tests.server.insights.long_log import RESNET_50, store_long_log

pytestmark = pytest.mark.heavy

TENSOR = RESNET_50.param_names[80]


def peak_memory(api, path):
    """The server is in this process, and NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    try:
        with api.stream("GET", path) as reply:
            for _ in reply.raise_for_status().iter_bytes():
                pass
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_the_json_is_bounded_whatever_is_asked_and_whole_when_narrow(server, api, track):
    run = track()
    store_long_log(server.backend, run, points=5000, histogram_count=130)
    path = f"{run}/weight-stats"
    assert len(api.get(path).raise_for_status().content) < 350_000
    assert len(api.get(f"{path}?max_points=100000").raise_for_status().content) < 1_500_000
    assert len(api.read(path, name=TENSOR, statistic="norms")["steps"]) == 5000
    assert api.read(path, from_step=2001, to_step=2015)["steps"] == list(range(2001, 2016))
    assert len(api.read(f"{run}/histograms", name=TENSOR)["steps"]) == 128


@pytest.mark.slow
def test_memory_does_not_grow_with_the_log(server, api, track):
    short, long = track(), track()
    store_long_log(server.backend, short, points=1000, histogram_count=140)
    store_long_log(server.backend, long, points=5000, histogram_count=400)  # 40 MB more
    for request in ("weight-stats.h5", "weight-stats", f"histograms?name={TENSOR}"):
        before, after = (peak_memory(api, f"{run}/{request}") for run in (short, long))
        assert after < min(before + 2e6, 16e6), request
