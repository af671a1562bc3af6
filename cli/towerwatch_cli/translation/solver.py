"""A Caffe solver file, as a spec's optimiser, schedule and length."""

import difflib
import re
from typing import Any

from towerwatch.connection import TowerwatchError
from towerwatch_cli.translation.draft import UNKNOWN_DATASET, Draft
from towerwatch_cli.translation.flags import Reader, count, number, one_of, whole
from towerwatch_cli.translation.prototxt import read_fields

_OPTIMIZERS = {"sgd": "sgd", "nesterov": "sgd", "adam": "adam", "rmsprop": "rmsprop"}
_NUMBERED_TYPES = {"0": "sgd", "1": "nesterov", "2": "adagrad", "3": "rmsprop", "5": "adam"}
_SCHEDULES: dict[str, tuple[str, dict[str, str]]] = {
    "fixed": ("constant", {}),
    "step": ("step", {"gamma": "factor", "stepsize": "every_steps"}),
    "multistep": ("step", {"gamma": "factor"}),
    "exp": ("step", {"gamma": "factor"}),
    "inv": ("inverse", {"gamma": "gamma", "power": "power"}),
    "poly": ("poly", {"power": "power"}),
}
"""For each `lr_policy`, the schedule and the fields that it needs."""
_FOR_SOME_POLICIES = ("gamma", "power", "stepsize", "stepvalue")


class _Solver:
    """Reading a field takes it, so those that are left have not been translated."""

    def __init__(self, data: bytes, origin: str) -> None:
        self._origin = origin
        self.left = read_fields(data, origin)

    def repeated(self, name: str, read: Reader) -> list[Any]:
        values = []
        for value in self.left.pop(name, []):
            try:
                values.append(read(value.text))
            except ValueError as error:
                raise TowerwatchError(
                    f"{self._origin}, line {value.line}: {name} can be translated if it is "
                    f"{error}, and it is {value.text!r}."
                ) from error
        return values

    def optional(self, name: str, read: Reader, default: object = None) -> Any:
        if len(values := self.left.get(name, [])) > 1:
            raise TowerwatchError(f"{self._origin}, line {values[1].line}: {name} is given twice.")
        return next(iter(self.repeated(name, read)), default)

    def required(self, name: str, read: Reader) -> Any:
        if (value := self.optional(name, read)) is None:
            near = difflib.get_close_matches(name, self.left, n=1, cutoff=0.8)
            raise TowerwatchError(
                f"{self._origin} needs a {name}." + (f" Is {near[0]} meant?" if near else "")
            )
        return value


def translate_solver(data: bytes, origin: str) -> Draft:
    solver, draft = _Solver(data, origin), Draft()
    draft.set("dataset", UNKNOWN_DATASET)
    draft.notes.append("Set dataset, model and batch_size: Caffe has them in the net's file.")
    _optimizer(draft, solver)
    _schedule(draft, solver)
    draft.set("max_steps", solver.required("max_iter", _whole), "max_iter")
    draft.set(
        "checkpoints.keep_every_steps", solver.optional("snapshot", _whole) or None, "snapshot"
    )
    if (seed := solver.optional("random_seed", _whole, -1)) >= 0:
        draft.set("seed", seed, "random_seed")
    draft.set("device", solver.optional("solver_mode", _device))

    if idle := [name for name in solver.left if name in _FOR_SOME_POLICIES]:
        draft.notes.append(f"Not needed, since this lr_policy does not use them: {', '.join(idle)}")
    if others := [name for name in solver.left if name not in idle]:
        draft.notes.append(f"Left out, with no counterpart: {', '.join(others)}")
    return draft


def _optimizer(draft: Draft, solver: _Solver) -> None:
    kinds = {solver.optional(field, _type) for field in ("type", "solver_type")} - {None}
    if len(kinds) > 1:
        raise TowerwatchError("type and solver_type disagree. Keep one of them.")
    kind = kinds.pop() if kinds else "sgd"
    draft.set("optimizer.name", _OPTIMIZERS[kind])
    draft.set("optimizer.learning_rate", solver.required("base_lr", _real), "base_lr")
    momentum = solver.optional("momentum", _real, 0.0)
    draft.set("optimizer.momentum", momentum, "momentum")
    if kind == "nesterov" and momentum:
        draft.set("optimizer.nesterov", True)
    if decay := solver.optional("weight_decay", _real):
        solver.optional("regularization_type", one_of("L2"))
        draft.set("optimizer.weight_decay", decay, "weight_decay")
    batches = solver.optional("iter_size", count)
    draft.set("optimizer.accumulate_steps", batches, "iter_size")
    if (limit := solver.optional("clip_gradients", _real, -1)) >= 0:
        # Caffe clips the sum of an update's gradients, and Towerwatch their mean.
        draft.set("optimizer.clip_norm", limit / (batches or 1), "clip_gradients")


def _schedule(draft: Draft, solver: _Solver) -> None:
    policy = solver.required("lr_policy", one_of(*_SCHEDULES))
    if policy == "multistep" and not solver.left.get("stepvalue"):
        policy = "fixed"  # Caffe then never lowers the rate.
    name, fields = _SCHEDULES[policy]
    draft.set("schedule.name", name)
    for theirs, ours in fields.items():
        value = solver.required(theirs, _whole if theirs == "stepsize" else _real)
        draft.set(f"schedule.{ours}", value, theirs)
    if policy == "exp":
        draft.set("schedule.every_steps", 1)
    if policy == "multistep":
        draft.set("schedule.boundaries", solver.repeated("stepvalue", _whole), "stepvalue")


def _real(text: str) -> float:
    return number(re.sub(r"(?<=[\d.])[fF]$", "", text))  # The format allows C's `0.01f`.


def _whole(text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError("a whole number with no separator")
    return whole(text)


def _type(text: str) -> str:
    """`type` is a string such as "Adam", and the older `solver_type` an enum such as ADAM."""
    if (kind := _NUMBERED_TYPES.get(text, text.lower())) not in _OPTIMIZERS:
        raise ValueError("SGD, Nesterov, Adam or RMSProp")
    return kind


def _device(text: str) -> str:
    if (device := {"0": "cpu", "1": "gpu"}.get(text, text.lower())) not in ("cpu", "gpu"):
        raise ValueError("CPU or GPU")
    return "cpu" if device == "cpu" else "auto"
