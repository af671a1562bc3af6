"""How the cache is divided among jobs."""

from hypothesis import given
from hypothesis import strategies as st

from towerwatch.wire.reports import BlobRef
from towerwatch_worker.child.wish import Wish
from towerwatch_worker.supervisor.allotment import Demand, allot


def files(numbers):
    return tuple(BlobRef(sha256=f"{number:064x}", size=10) for number in numbers)


def demand(shards, needed=(), ahead=(), inputs=()):
    return Demand(files(inputs), files(shards), Wish(needed=files(needed), ahead=files(ahead)))


def allotted(capacity, *demands):
    granted = allot(demands, capacity)
    return [list(dict.fromkeys(int(file.sha256, 16) for file in granted[d])) for d in demands]


def test_a_set_that_fits_is_held_whole_and_what_is_read_soonest_comes_first():
    job = demand(range(5), needed=[3], ahead=[1], inputs=[9])
    assert allotted(60, job) == [[9, 3, 1, 0, 2, 4]]
    assert allotted(59, job) == [[9, 3, 1]]


def test_jobs_take_turns_at_the_room_for_reading_ahead():
    first = demand(range(100), needed=[0], ahead=range(1, 17))
    second = demand(range(100, 200), needed=[100], ahead=range(101, 117))
    assert allotted(60, first, second) == [[0, 1, 2], [100, 101, 102]]


def test_opening_a_shard_takes_nothing_from_another_job():
    other = demand(range(100, 200), needed=[100], ahead=range(101, 117))
    before = demand(range(100), needed=[0], ahead=range(1, 17))
    after = demand(range(100), needed=[0, 1], ahead=range(2, 18))
    assert allotted(60, before, other) == allotted(60, after, other)


def test_a_large_set_leaves_room_for_a_later_one_that_fits():
    large = demand(range(100), needed=[0], ahead=[1, 2])
    assert allotted(80, large, demand(range(100, 105))) == [[0, 1, 2], [100, 101, 102, 103, 104]]


def test_a_set_that_two_jobs_share_counts_once():
    assert allotted(30, demand(range(3)), demand(range(3))) == [[0, 1, 2]] * 2


numbers = st.lists(st.integers(0, 30), max_size=12, unique=True)


@given(st.lists(st.builds(demand, numbers, numbers, numbers, numbers)), st.integers(0, 300))
def test_only_what_jobs_are_reading_passes_the_cap_and_that_is_never_refused(demands, capacity):
    granted = allot(demands, capacity)
    reading = {job: {*job.inputs, *job.wish.needed} for job in demands}
    assert all(reading[job] <= set(granted[job]) for job in demands)
    least = 10 * len(set().union(*reading.values()))
    assert 10 * len(set().union(*granted.values())) <= max(capacity, least)
