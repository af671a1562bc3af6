"""Start a model from the weights that its spec's `init` names, and say what became of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from towerwatch.spec.parts import Init
from towerwatch.wire.base import made_storable
from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.warm_start import Loaded, WarmStart
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.training.scoping import select
from towerwatch_worker.weights import hub
from towerwatch_worker.weights.files import open_weights
from towerwatch_worker.weights.matching import match
from towerwatch_worker.weights.plan import Classes, plan
from towerwatch_worker.weights.sources import Array
from towerwatch_worker.weights.stored import Weights, WeightsError, some

_OPEN_GATE = 4.0
"""Its sigmoid is 0.98, which leaves a branch nearly whole and the gate some slope to learn by."""


class Variable(Protocol):
    @property
    def shape(self) -> Sequence[int]: ...

    def assign(self, value: Array) -> Any: ...


def warm_start(job: TrainJob, context: JobContext, variables: Mapping[str, Variable]) -> WarmStart:
    init = job.spec.init
    assert init is not None
    file, origin = _file_and_origin(job, init, context)
    classes = Classes(job.dataset.facts.classes, job.init.classes if job.init else None)
    try:
        with open_weights(file, context.scratch) as weights:
            origin = f"{weights.member} in {origin}" if weights.member else origin
            report = load(weights, variables, init, classes, made_storable(origin))
    except WeightsError as error:
        raise JobError(f"Cannot start {job.spec.model.name} from {origin}. {error}") from error
    print(described(report))
    return report


def _file_and_origin(job: TrainJob, init: Init, context: JobContext) -> tuple[Path, str]:
    if init.hub is None:
        assert job.init is not None
        return context.blob(job.init.file), job.init.origin
    print(f"Fetching {init.hub}.")
    file, commit = hub.download(init.hub)
    return file, f"{init.hub} at commit {commit}"


def load(
    weights: Weights, variables: Mapping[str, Variable], init: Init, classes: Classes, origin: str
) -> WarmStart:
    shapes = {path: tuple(variable.shape) for path, variable in variables.items()}
    excluded = select(shapes, init.exclude_scopes, "init.exclude_scopes")
    found = match(weights, shapes, init.checkpoint_scope)
    chosen = plan(found, shapes, classes, excluded=excluded, ignore_missing=init.ignore_missing)
    for path, source in chosen.loads.items():
        values = source.read()
        if values.dtype.kind not in "iub":
            values = values.astype(np.float32)
        if not np.isfinite(values).all():
            raise WeightsError(f"{source.name} holds values that are not finite.")
        variables[path].assign(values)
    # As it is made, a gate would halve its branch, which the loaded layers after it never saw.
    for gate in chosen.open_gates:
        for path, value in {f"{gate}/expand/kernel": 0, f"{gate}/expand/bias": _OPEN_GATE}.items():
            variables[path].assign(np.full(shapes[path], value, np.float32))
    return WarmStart(
        origin=origin,
        loaded=[Loaded(name=p, source=made_storable(s.name)) for p, s in chosen.loads.items()],
        fresh=chosen.fresh,
        unused=[made_storable(name) for name in found.unused],
    )


def described(report: WarmStart) -> str:
    total = len(report.loaded) + len(report.fresh)
    lines = [f"Loaded {len(report.loaded):,} of {total:,} variables from {report.origin}."]
    by_cause = defaultdict(list)
    for fresh in report.fresh:
        why = f"New head. {fresh.message}" if fresh.cause == "new_head" else f"{fresh.cause}."
        by_cause[why[0].upper() + why[1:]].append(fresh.name)
    lines += [f"{why} Started afresh: {some(names)}." for why, names in by_cause.items()]
    if report.unused:
        lines.append(f"Unused in the file: {some(report.unused)}.")
    return "\n".join(lines)
