"""The work of each row, and the checks that it was done.

No cache of results can flatter a read: before each, and off the clock, a point is logged to the
series or to one of the runs, and each search has another threshold. The operating system's cache
of files is warm for all.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import numpy as np

from benchmarks.peers.contender import Charter, Logger, Searcher, Server, Values, require
from benchmarks.peers.field import OURS, Field, LongRun
from benchmarks.peers.log_loop import Loop, run_loop
from benchmarks.peers.turns import in_turns, mean_of, timed
from benchmarks.peers.workload import LOSS, NAMES, SPIKE, Query, blocks, sweep

_CHART_POINTS = 1000
_READS_A_ROUND = 5


@dataclass(frozen=True)
class Costs:
    """Seconds or bytes, so less is better."""

    rounds: Mapping[str, Sequence[float]]
    notes: Mapping[str, str] = field(default_factory=dict)


def writing(series: int, steps: int, field: Field, peers: Collection[str]) -> list[Costs]:
    """One client, which sends the next request when it has the reply to the last."""
    servers: dict[str, Server] = field.entrants(peers)
    runs = {name: server.new_run() for name, server in servers.items()}
    sent: dict[str, dict[str, list[float]]] = {name: {} for name in servers}

    def requests(name: str) -> Iterator[float]:
        for block in blocks(NAMES[:series], steps):
            for key, values in block.values.items():
                sent[name].setdefault(key, []).extend(values)
            yield timed(servers[name].write, runs[name], block)[0]

    rounds = _means({name: requests(name) for name in servers}, field)
    for name, server in servers.items():
        for key, values in sent[name].items():
            stored = server.read(runs[name], key)
            require(np.array_equal(stored, values), f"{name} has not stored {key} as it was sent")
    return [Costs(rounds)]


def logging(field: Field, peers: Collection[str]) -> list[Costs]:
    def loop(name: str, logger: Logger) -> Loop:
        # Long enough for threads that deliver twice a second to be at work during it.
        done = run_loop(logger.script(), 1.5 * field.sizes.round_seconds)
        require(logger.logged(done.run) == done.calls, f"{name} has lost logged points")
        return done

    work = {name: partial(loop, name, logger) for name, logger in field.entrants(peers).items()}
    loops = in_turns(work, field.sizes.rounds).items()
    return [
        Costs({name: [one.seconds / one.calls for one in done] for name, done in loops}),
        Costs({name: [one.processor_seconds / one.calls for one in done] for name, done in loops}),
    ]


def charting(field: Field, peers: Collection[str]) -> list[Costs]:
    notes = {}

    def requests(name: str, charter: Charter, run: LongRun) -> Iterator[float]:
        while True:
            if isinstance(charter, Server):
                _go_on(charter, run)
            seconds, values = timed(charter.chart, run.id, LOSS, _CHART_POINTS)
            require(0.5 < len(values) / _CHART_POINTS < 1.1, f"{name} drew {len(values)} points")
            require(SPIKE in values or name != OURS, f"{name} has lost the spike")
            notes[name] = "spike kept" if SPIKE in values else "spike lost"
            yield seconds

    entrants = field.entrants(peers).items()
    work = {name: requests(name, charter, field.long_run(name)) for name, charter in entrants}
    return [Costs(_means(work, field, _READS_A_ROUND), notes)]


def reading(field: Field, peers: Collection[str]) -> list[Costs]:
    """Towerwatch in two forms, each beside the same figures of the peers, who have only JSON."""

    def requests(name: str, read: Callable[[str, str], Values]) -> Iterator[float]:
        run = field.long_run(name)
        while True:
            _go_on(servers[name], run)
            seconds, values = timed(read, run.id, LOSS)
            require(np.array_equal(values, run.values), f"{name} gave other values than it got")
            yield seconds

    servers = field.entrants(peers)
    for name in servers:
        field.long_run(name)
    work = {name: requests(name, server.read) for name, server in servers.items()}
    work["array"] = requests(OURS, servers[OURS].read_array)
    rounds = _means(work, field, _READS_A_ROUND)
    as_array = rounds.pop("array")
    return [Costs(rounds | {OURS: as_array}), Costs(rounds)]


def searching(field: Field, peers: Collection[str]) -> list[Costs]:
    trials = sweep(field.sizes.runs)

    def requests(name: str, searcher: Searcher, run: str) -> Iterator[float]:
        for number, block in zip(count(), blocks([LOSS], 1)):
            searcher.write(run, block)
            query = Query(accuracy=0.5 + number / 1000)
            seconds, found = timed(searcher.search, query)
            require(found == query.answer(trials), f"{name} found other runs than it should")
            yield seconds

    entrants = field.entrants(peers).items()
    work = {name: requests(name, one, one.store_sweep(trials)) for name, one in entrants}
    return [Costs(_means(work, field, _READS_A_ROUND))]


def storing(field: Field, peers: Collection[str]) -> list[Costs]:
    """How much a contender's folder grew by with the long series."""
    grown = {name: field.long_run(name).disk_bytes for name in field.entrants(peers)}
    for name, size in grown.items():
        require(size > field.sizes.series_points, f"{name}'s folder was not at rest")
    return [Costs({name: [size / field.sizes.series_points] for name, size in grown.items()})]


def _go_on(server: Server, run: LongRun) -> None:
    server.write(run.id, block := next(run.sequel))
    run.values.extend(block.values[LOSS])


def _means(
    requests: Mapping[str, Iterator[float]], field: Field, at_most: int | None = None
) -> dict[str, list[float]]:
    seconds = field.sizes.round_seconds
    work = {name: partial(mean_of, times, seconds, at_most) for name, times in requests.items()}
    return in_turns(work, field.sizes.rounds)
