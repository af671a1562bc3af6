"""What a queued job waits for, in words."""

from collections.abc import Sequence

from towerwatch_server.queue.data_roots import can_read, roots_agree
from towerwatch_server.queue.model import Demand, Holder, Machine
from towerwatch_server.queue.pools import Pool, Sort

_NO_WORKER = "needs a worker, and none is online; start one with `towerwatch worker`"
_MOST_NAMED = 5
_SLOTS = {"cpu": "a CPU slot", "import": "an import slot", "predict": "a prediction slot"}


def starting(pools: Sequence[Pool]) -> str:
    return f"about to start on {_names(pools)}"


def making_room(rooms: Sequence[tuple[Pool, Sequence[Holder]]]) -> str:
    jobs = {holder.job.id: holder.job.name for _, leaving in rooms for holder in leaving}
    where = _names([pool for pool, leaving in rooms if leaving])
    return f"waiting for {', '.join(jobs.values())} to checkpoint and stop on {where}"


def nowhere(job: Demand, sort: Sort, machines: Sequence[Machine], fitting: Sequence[Pool]) -> str:
    """Too few online workers could take the job, even if they were idle."""
    if job.machines > 1 and machines:
        return _too_few(job, sort, machines, fitting)
    if job.path is not None:
        return _no_reader(job, job.path, machines)
    if job.plugin is not None and machines:
        return _no_builder(job, sort, machines)
    return _no_device(job, sort, machines)


def _too_few(job: Demand, sort: Sort, machines: Sequence[Machine], fitting: Sequence[Pool]) -> str:
    def lack(machine: Machine) -> str:
        if not machine.online:
            return "is offline"
        if machine.fault:
            return f"takes no jobs: {machine.fault}"
        if not machine.takes_peers:
            return "has no `--peer-address`"
        if not machine.can_build(job):
            return f"lacks the model {job.plugin}"
        if sort == "gpu":
            return f"has {_gpus(len(machine.gpus))}{_unavailable(machine)}"
        return "has no CPU slot"

    able = [pool.machine for pool in fitting]
    others = [f"{machine.name} {lack(machine)}" for machine in machines if machine not in able]
    found = [f"only {_names(fitting)} will do"] if able else []
    return "; ".join([_needs_of_each(job, sort), *found, *others[:_MOST_NAMED]])


def _needs_of_each(job: Demand, sort: Sort) -> str:
    unit = _gpus(job.towers) if sort == "gpu" else _SLOTS[sort]
    return f"needs {unit} on each of {job.machines} machines"


def _no_builder(job: Demand, sort: Sort, machines: Sequence[Machine]) -> str:
    needs = f"needs the model {job.plugin}"
    able = [machine for machine in machines if machine.can_build(job)]
    if not able:
        offers = "; ".join(f"{m.name} has {', '.join(m.models)}" for m in machines if m.models)
        return f"{needs}, which no worker has; {offers or 'start one with `--models FOLDER`'}"
    if not any(machine.online for machine in able):
        return f"{needs}; {able[0].name} has it, but is offline"
    names = ", ".join(machine.name for machine in able)
    return f"{_no_device(job, sort, able)} (counting only {names}, with the model {job.plugin})"


def _no_device(job: Demand, sort: Sort, machines: Sequence[Machine]) -> str:
    online = [machine for machine in machines if machine.online]
    if not online:
        return _NO_WORKER
    for machine in online:
        if machine.fault and (sort != "gpu" or len(machine.gpus) >= job.towers):
            return f"{machine.name} takes no jobs: {machine.fault}"
    if sort != "gpu":
        wanted = "a worker with GPUs or a CPU slot" if job.device == "auto" else "a CPU slot"
        return f"needs {wanted}, and every worker was started with `--cpu-slots 0`"
    needs = f"needs {_gpus(job.towers)}"
    if large_enough := [machine for machine in machines if len(machine.gpus) >= job.towers]:
        machine = max(large_enough, key=lambda machine: machine.online)
        if machine.online:
            return needs + _unavailable(machine)
        return f"{needs}; {machine.name} is offline (`device: cpu` would not wait for it)"
    largest = max(len(machine.gpus) for machine in machines)
    return (
        f"{needs}; the largest worker has {largest}" if largest else f"{needs}; no worker has one"
    )


def busy(job: Demand, pools: Sequence[Pool]) -> str:
    """Workers that could take the job are occupied."""
    roomy = [pool for pool in pools if len(pool.free) >= pool.need(job)]
    if len(roomy) >= job.machines:
        pool = next(pool for pool in roomy if pool.blocked)
        return (
            f"is not preemptible, so it may not fill the gap on {pool.machine.name} "
            f"while {pool.blocked[0].name} waits"
        )
    if job.machines > 1:
        room = f"there is room only on {_names(roomy)}" if roomy else "there is room on none"
        return f"{_needs_of_each(job, pools[0].sort)}; {room}"
    pool = max(pools, key=lambda pool: len(pool.free))
    ahead = f", with {len(pool.blocked)} waiting ahead" if pool.blocked else ""
    if pool.sort == "gpu":
        free = f"{len(pool.free)} of {len(pool.machine.gpus)} are free on {pool.machine.name}"
        return f"needs {_gpus(job.towers)}; {free}{ahead}{_unavailable(pool.machine)}"
    return f"needs {_SLOTS[pool.sort]}; {pool.machine.name} is busy{ahead}"


def _no_reader(job: Demand, path: str, machines: Sequence[Machine]) -> str:
    if able := [machine for machine in machines if can_read(machine, job, machines)]:
        machine = max(able, key=lambda machine: machine.online)
        state = f"takes no jobs: {machine.fault}" if machine.online else "is offline"
        return f"needs {path}; {machine.name} can read it, but {state}"
    roots = "; ".join(f"{m.name} has {', '.join(m.data_roots)}" for m in machines if m.data_roots)
    if not path.startswith("/") and not roots_agree(machines):
        return f"{path} is relative, and the data roots differ ({roots}); add it by its full path"
    return f"needs a worker with a `--data-root` that holds {path}; {roots or 'no worker has one'}"


def _unavailable(machine: Machine) -> str:
    by_reason: dict[str, list[str]] = {}
    for gpu, reason in sorted(machine.unavailable.items()):
        by_reason.setdefault(reason, []).append(str(gpu))
    return "".join(
        f"; GPU {', '.join(gpus)} on {machine.name}: {reason}" for reason, gpus in by_reason.items()
    )


def _names(pools: Sequence[Pool]) -> str:
    return ", ".join(pool.machine.name for pool in pools)


def _gpus(count: int) -> str:
    return "1 GPU" if count == 1 else f"{count} GPUs"
