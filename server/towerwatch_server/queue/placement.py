"""Decide what starts where, what gives way, and why the rest waits. A pure function."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from towerwatch_server.queue import reasons
from towerwatch_server.queue.data_roots import can_read
from towerwatch_server.queue.model import Demand, Holder, Machine, Plan, Seat
from towerwatch_server.queue.pools import Pool, Sort, own_slot, pools_of, sort_held

Shares = Counter[tuple[str | None, Sort]]
"""How many units of each sort each submitter holds."""

_PASSED_REMEMBERED = 100


def place(
    machines: Sequence[Machine],
    running: Sequence[Holder],
    queued: Sequence[Demand],
    asking: str | None = None,
) -> Plan:
    """`asking` is the machine that is claiming. It is preferred, being certainly alive."""
    working = [machine for machine in machines if machine.online and machine.fault is None]
    pools = [pool for machine in working for pool in pools_of(machine, running)]
    shares: Shares = Counter()
    for holder in running:
        shares[holder.job.submitter, sort_held(holder)] += len(holder.gpus) or 1

    plan = Plan()
    for job in _in_turn(queued, shares):
        plan.order.append(job)
        sort = _sort_wanted(job, machines)
        fitting = [pool for pool in pools if pool.sort == sort and pool.capacity >= pool.need(job)]
        fitting = [pool for pool in fitting if pool.machine.can_build(job)]
        fitting = [pool for pool in fitting if can_read(pool.machine, job, machines)]
        fitting = [pool for pool in fitting if job.machines == 1 or pool.machine.takes_peers]
        if len(fitting) < job.machines:
            plan.reasons[job.id] = reasons.nowhere(job, sort, machines, fitting)
        elif _start(job, fitting, asking, plan) or _make_room(job, fitting, plan):
            shares[job.submitter, sort] += fitting[0].need(job) * job.machines
            _note_preemptions(pools, plan)
        else:
            plan.reasons[job.id] = reasons.busy(job, fitting)
            for pool in fitting:
                pool.blocked.append(job)
    return plan


def _in_turn(queued: Sequence[Demand], shares: Shares) -> Iterator[Demand]:
    """By priority, then the submitter who holds least, then age. `shares` grows meanwhile."""
    lines: dict[str | None, deque[Demand]] = defaultdict(deque)
    for job in sorted(queued, key=lambda job: (-job.priority, not job.promised, job.id)):
        lines[job.submitter].append(job)

    def rank(submitter: str | None) -> tuple[int, ...]:
        job = lines[submitter][0]
        held = shares[submitter, "gpu"], shares[submitter, "cpu"]
        return -job.priority, not job.promised, *held, job.id

    while lines:
        submitter = min(lines, key=rank)
        yield lines[submitter].popleft()
        if not lines[submitter]:
            del lines[submitter]


def _sort_wanted(job: Demand, machines: Sequence[Machine]) -> Sort:
    if slot := own_slot(job):
        return slot
    if job.device == "auto":
        any_gpus = any(machine.gpus for machine in machines if machine.can_build(job))
        return "gpu" if any_gpus else "cpu"
    return job.device


def _start(job: Demand, pools: Sequence[Pool], asking: str | None, plan: Plan) -> bool:
    ready = [pool for pool in _open_to(job, pools) if len(pool.free) >= pool.need(job)]
    if len(ready) < job.machines:
        return False
    ready.sort(key=lambda pool: (pool.machine.id != asking, len(pool.free)))
    chosen = ready[: job.machines]
    plan.starts[job.id] = [_seat(job, pool) for pool in chosen]
    plan.reasons[job.id] = reasons.starting(chosen)
    return True


def _open_to(job: Demand, pools: Sequence[Pool]) -> list[Pool]:
    """Only a job that can be preempted may fill a gap, or the one it passed could wait for ever."""
    return [pool for pool in pools if job.preemptible or not pool.blocked]


def _seat(job: Demand, pool: Pool) -> Seat:
    units = pool.take(pool.need(job))
    passed = frozenset(other.id for other in pool.blocked[:_PASSED_REMEMBERED])
    return Seat(pool.machine.id, tuple(units) if pool.sort == "gpu" else (), passed)


def _make_room(job: Demand, pools: Sequence[Pool], plan: Plan) -> bool:
    """Reserve what is free or being freed, and preempt for the rest, if that is enough."""
    options = [pool for pool in _open_to(job, pools) if _who_leaves(job, pool) is not None]
    if len(options) < job.machines:
        return False
    chosen = []
    # One at a time, since a run that gives way on one machine may make room on the next.
    for _ in range(job.machines):
        rooms = ((pool, _who_leaves(job, pool) or []) for pool in options)
        pool, leaving = min(rooms, key=lambda room: _cost(*room))
        pool.take(max(0, pool.need(job) - sum(map(pool.release, leaving))))
        for holder in leaving:
            pool.holders.remove(holder)
            if not holder.stopping:
                plan.preemptions[holder.job.id] = job.id
        chosen.append((pool, leaving))
        options.remove(pool)
        _note_preemptions(options, plan)
    plan.reasons[job.id] = reasons.making_room(chosen)
    return True


def _note_preemptions(pools: Sequence[Pool], plan: Plan) -> None:
    """A job that gives way on one machine leaves its others too."""
    for pool in pools if plan.preemptions else ():
        pool.holders = [
            replace(holder, stopping=True) if holder.job.id in plan.preemptions else holder
            for holder in pool.holders
        ]


def _who_leaves(job: Demand, pool: Pool) -> list[Holder] | None:
    """Those already stopping, then the lowest priorities, then the latest to start; none spare."""
    leaving = sorted(
        (holder for holder in pool.holders if holder.stopping or _yields(holder, job)),
        key=lambda holder: (not holder.stopping, holder.job.priority, -holder.since),
    )
    spare = len(pool.free) + sum(map(pool.release, leaving)) - pool.need(job)
    if spare < 0:
        return None
    for holder in leaving[::-1]:
        if pool.release(holder) <= spare:
            spare -= pool.release(holder)
            leaving.remove(holder)
    return leaving


def _yields(holder: Holder, job: Demand) -> bool:
    held = holder.job
    outranked = held.priority < job.priority
    filled_its_gap = held.priority == job.priority and job.id in holder.passed
    return held.preemptible and (outranked or filled_its_gap)


def _cost(pool: Pool, leaving: Sequence[Holder]) -> tuple[float, int]:
    preempted = [holder for holder in leaving if not holder.stopping]
    highest = max((holder.job.priority for holder in preempted), default=float("-inf"))
    return highest, sum(map(pool.release, preempted))
