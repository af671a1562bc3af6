"""Properties of placement, over clusters and queues that Hypothesis makes up."""

from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from towerwatch_server.queue.model import Demand, Holder, Machine
from towerwatch_server.queue.placement import place

_MACHINES = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 2), st.sets(st.integers(0, 3), max_size=1),
              st.sampled_from([True, True, True, False])),
    min_size=1, max_size=4,
)  # fmt: skip
_DEMANDS = st.builds(
    Demand,
    id=st.just(0),
    name=st.just("job"),
    device=st.sampled_from(["auto", "auto", "gpu", "cpu"]),
    towers=st.sampled_from([1, 1, 2, 3, 4]),
    machines=st.sampled_from([1, 1, 1, 2, 3]),
    priority=st.integers(-1, 1),
    preemptible=st.sampled_from([True, True, False]),
    submitter=st.sampled_from([None, "ann", "bob"]),
)


@st.composite
def clusters(draw):
    """Machines, what placement started on them from a first queue, and what then waits."""
    machines = [
        Machine(
            f"m{n}",
            f"m{n}",
            up,
            slots,
            tuple(range(gpus)),
            {g: "" for g in out if g < gpus},
            takes_peers=n < 3,
        )
        for n, (gpus, slots, out, up) in enumerate(draw(_MACHINES))
    ]
    demands = draw(st.lists(_DEMANDS, min_size=2, max_size=12))
    jobs = [replace(job, id=n) for n, job in enumerate(demands)]
    running = started(place(machines, [], jobs[: len(jobs) // 2]))
    queued = [job for job in jobs if all(holder.job != job for holder in running)]
    ended = draw(st.sets(st.sampled_from(jobs), max_size=2))
    return machines, [holder for holder in running if holder.job not in ended], queued


def started(plan):
    starts = [(job, plan.starts[job.id]) for job in plan.order if job.id in plan.starts]
    return [Holder(job, at.machine, at.gpus, at.passed) for job, seats in starts for at in seats]


def settle(machines, running, queued):
    """Carry out plans until nothing more starts or gives way, with no job ending."""
    for _ in range(50):
        plan = place(machines, running, queued)
        if not plan.starts and not plan.preemptions:
            return running, queued
        leaving = [holder for holder in running if holder.job.id in plan.preemptions]
        running = [holder for holder in running if holder not in leaving] + started(plan)
        queued = [
            replace(job, promised=job.promised or job.id in plan.preemptions.values())
            for job in queued
            if job.id not in plan.starts
        ] + list({replace(holder.job, promised=False) for holder in leaving})
    raise AssertionError("jobs keep preempting each other")


def free_gpus(machine, running):
    held = {gpu for holder in running if holder.machine == machine.id for gpu in holder.gpus}
    return set(machine.gpus) - set(machine.unavailable) - held


@given(clusters())
def test_no_device_is_given_twice_and_each_job_gets_what_it_asked_for(cluster):
    machines, running, queued = cluster
    new = started(place(*cluster))
    for machine in machines:
        here = [holder for holder in new if holder.machine == machine.id]
        given_out = Counter(gpu for holder in here for gpu in holder.gpus)
        assert given_out <= Counter(free_gpus(machine, running))
        on_cpu = [h for h in running + new if h.machine == machine.id and not h.gpus]
        assert len(on_cpu) <= machine.cpu_slots
        assert machine.online or not here
    any_gpus = any(machine.gpus for machine in machines)
    for holder in new:
        wants_gpus = holder.job.device == "gpu" or (holder.job.device == "auto" and any_gpus)
        assert holder.job in queued
        assert len(holder.gpus) == (holder.job.towers if wants_gpus else 0)
        together = {other.machine for other in new if other.job == holder.job}
        assert len(together) == holder.job.machines
        assert len(together) == 1 or "m3" not in together


@given(clusters())
def test_every_job_is_considered_by_priority_and_has_a_reason(cluster):
    plan, queued = place(*cluster), cluster[2]
    assert Counter(plan.order) == Counter(queued)
    assert [job.priority for job in plan.order] == sorted(
        (j.priority for j in queued), reverse=True
    )
    assert all(plan.reasons[job.id] for job in queued)


@given(clusters())
def test_the_order_that_the_queue_is_read_in_does_not_matter(cluster):
    machines, running, queued = cluster
    assert place(machines, running, queued[::-1]) == place(*cluster)


@given(clusters())
def test_only_a_willing_job_gives_way_to_a_higher_one_or_one_it_passed(cluster):
    _, running, queued = cluster
    waiting = {job.id: job for job in queued}
    for leaving_id, waiting_id in place(*cluster).preemptions.items():
        seats, job = [h for h in running if h.job.id == leaving_id], waiting[waiting_id]
        assert seats[0].job.preemptible
        assert seats[0].job.priority < job.priority + any(job.id in h.passed for h in seats)


@given(clusters())
def test_room_that_is_being_made_is_not_made_twice(cluster):
    machines, running, queued = cluster
    plan = place(*cluster)
    asked = [replace(holder, stopping=holder.job.id in plan.preemptions) for holder in running]
    promised = [replace(job, promised=job.id in plan.preemptions.values()) for job in queued]
    assert place(machines, asked, promised).preemptions == {}


@given(clusters())
def test_preemption_ends_and_leaves_no_usable_gap(cluster):
    running, queued = settle(*cluster)
    online = [machine for machine in cluster[0] if machine.online]
    for job in queued:
        able = [machine for machine in online if machine.takes_peers or job.machines == 1]
        roomy = [machine for machine in able if len(free_gpus(machine, running)) >= job.towers]
        assert len(roomy) < job.machines or not job.preemptible or job.device == "cpu"


@given(st.integers(1, 8), st.lists(st.sampled_from(["ann", "bob", "cy"]), min_size=1, max_size=20))
def test_nobody_waits_while_another_submitter_gets_two_gpus_more(gpus, submitters):
    queued = [Demand(n, "job", submitter=name) for n, name in enumerate(submitters)]
    plan = place([Machine("rig", "rig", gpus=tuple(range(gpus)))], [], queued)
    shares = Counter(holder.job.submitter for holder in started(plan))
    assert shares.total() == min(gpus, len(queued))
    for job in queued:
        assert job.id in plan.starts or shares[job.submitter] >= max(shares.values()) - 1


def test_one_run_gives_way_if_its_machines_are_enough():
    machines = [Machine(name, name, gpus=(0,), takes_peers=True) for name in "abcd"]
    one, other = (Demand(n, "job", machines=2) for n in (1, 2))
    running = [Holder(job, name, (0,)) for job, name in zip([one, other] * 2, "abcd", strict=True)]
    urgent = Demand(3, "urgent", machines=2, priority=1)
    assert place(machines, running, [urgent]).preemptions == {one.id: urgent.id}
