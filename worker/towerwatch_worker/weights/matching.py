"""Find each of a model's variables in a file, whichever program named its tensors."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from towerwatch.spec.scopes import in_scope
from towerwatch_worker.weights.keras_names import from_keras
from towerwatch_worker.weights.slim_names import from_slim
from towerwatch_worker.weights.sources import Source, Sources, Variables
from towerwatch_worker.weights.stored import Weights, WeightsError, some
from towerwatch_worker.weights.torch_names import from_torch

_Naming = Callable[[Sources, Variables], Sources]

_NAMINGS: dict[str, tuple[_Naming, ...]] = {
    "tensorflow": (from_slim,),
    "keras": (from_keras,),
    "safetensors": (from_torch, from_slim),
    "towerwatch": (),
}
_BOOKKEEPING = re.compile(
    r"(^|/)(Momentum|RMSProp|Adam|Adagrad|Adadelta|Ftrl|ExponentialMovingAverage"
    r"|global_step|beta[12]_power|num_batches_tracked)(_\d+)?$"
)
_TOWER = re.compile(r"tower_?(\d+)/")
_BESIDE_SLIM_ROOT = ("fc1/", "ball/")


@dataclass(frozen=True)
class Match:
    sources: Sources
    """By the model's paths. A source may have another shape than its variable."""
    unused: list[str]


def match(weights: Weights, variables: Variables, scope: str | None = None) -> Match:
    everything = {
        name.replace(".", "/"): Source(name, stored.shape, stored.read)
        for name, stored in weights.tensors.items()
        if not _BOOKKEEPING.search(name.replace(".", "/"))
    }
    first_tower = _of_first_tower(everything)
    tensors = first_tower if scope is None else _within(scope, first_tower, everything)
    readings = [naming(tensors, variables) for naming in _NAMINGS[weights.format]]
    if weights.format != "keras":  # There, an equal name may be one that Keras made up.
        readings.append(tensors)
    best = max(readings, key=lambda sources: len(sources.keys() & variables.keys()))
    sources = {path: best[path] for path in variables if path in best}
    placed = {source.name for source in sources.values()}
    return Match(sources, [s.name for s in first_tower.values() if s.name not in placed])


def _of_first_tower(tensors: Sources) -> Sources:
    """The other towers hold copies."""
    return {
        name[tower.end() :] if tower else name: source
        for name, source in tensors.items()
        if not (tower := _TOWER.match(name)) or int(tower[1]) == 0
    }


def _within(scope: str, first_tower: Sources, everything: Sources) -> Sources:
    parts = scope.replace(".", "/").split("/")
    for tensors in (first_tower, everything):
        inside = {
            "/".join(name.split("/")[len(parts) :]): source
            for name, source in tensors.items()
            if in_scope(name, "/".join(parts))
        }
        if inside:
            return {
                n: s for n, s in first_tower.items() if n.startswith(_BESIDE_SLIM_ROOT)
            } | inside
    roots = dict.fromkeys(name.partition("/")[0] for name in first_tower)
    raise WeightsError(
        f"`init.checkpoint_scope` is {scope!r}, and the file has nothing in that scope. Its "
        f"outermost scopes are {some(roots)}."
    )
