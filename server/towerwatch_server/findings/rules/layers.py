"""Rules that name a layer that has stopped learning: `dead_units` and `vanishing_gradients`."""

import math

import numpy as np

from towerwatch.spec.resolve import usual_rate
from towerwatch.spec.scopes import in_any
from towerwatch.spec.timeline import first_position
from towerwatch.wire.weight_stats import WatchedLayers
from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.remedies import calmer, excesses
from towerwatch_server.findings.wording import listed

_POINTS = 3
_DEAD = 0.9
_STILL_DEAD = 0.8
_ALIVE = 0.5
_ENOUGH_UNITS = 6
_EXAMPLES_TO_TELL = 16
"""In a smaller batch, most units of a sparse dense layer are silent by chance."""
_FAINT = 1e-4
_STILL_FAINT = 1e-3
_SLOW = 1e-2
_MOST_LAYERS = 20


def dead_units(record: Record) -> Diagnosis | None:
    log = record.layers
    if len(log.steps) < _POINTS:
        return None
    shares = log.statistics["activdead"]
    least = _STILL_DEAD if "dead_units" in record.standing else _DEAD
    small_batch = _batch_at_log_points(record) < _EXAMPLES_TO_TELL
    dead = [
        row
        for row, shape in enumerate(log.watched.activation_shapes)
        if shares[row, -_POINTS:].min() >= (1 if small_batch and len(shape) <= 1 else least)
        and not _is_gate(log.watched, row)
    ]
    if not dead:
        return None
    chokes = [row for row in dead if _chokes(record, row)]
    dead = chokes or dead
    names = [log.watched.activation_names[row] for row in dead]
    share, since = float(shares[dead[0], -_POINTS:].min()), log.steps[-_POINTS]
    also = f" So have most of those of {listed(names[1:])}." * (len(names) > 1)
    alive = np.array(log.steps)[(shares[dead] < _ALIVE).all(axis=0)].tolist()
    return Diagnosis(
        "warning" if chokes else "info",
        f"Since step {since}, {share:.0%} of the units of {names[0]} have given only zeros.{also}",
        _revival(record, names[0], max(alive, default=None)),
        {"dead_share": share, "since_step": since},
        layers=names[:_MOST_LAYERS],
    )


def _batch_at_log_points(record: Record) -> int:
    """Where epochs are short, every log point may fall on an epoch's ragged last batch."""
    size, examples = record.spec.batch_size, record.facts.splits["train"]
    epoch_steps = math.ceil(examples / record.spec.examples_per_step)
    at_ends = all(step % epoch_steps == 0 for step in record.layers.steps[-_POINTS:])
    return (examples % size or size) if at_ends else size


def _chokes(record: Record, row: int) -> bool:
    """A wide layer can lose most of its units and still carry all that the task needs."""
    log = record.layers
    shape = log.watched.activation_shapes[row]
    if record.spec.watch.layers != "all" and not _is_spread(shape):
        return False  # Without the layers around it, it cannot be told from a gate.
    units = [1, *shape][-1] or 1
    alive = 1 - log.statistics["activdead"][row, -_POINTS:].min()
    return bool(round(alive * units) < _ENOUGH_UNITS)


def _is_gate(watched: WatchedLayers, row: int) -> bool:
    """Squeeze-and-excitation pools to a vector beside the main path. Its silence blocks nothing."""
    spread = list(map(_is_spread, watched.activation_shapes))
    return not spread[row] and any(spread[row + 1 :])


def _is_spread(shape: list[int | None]) -> bool:
    return any(side != 1 for side in shape[:-1])


def _revival(record: Record, layer: str, alive_at: int | None) -> Remedy:
    spec = record.spec
    if spec.trainable_scopes != "all" and not in_any(layer, spec.trainable_scopes):
        return Remedy(f"{layer} is frozen, so check that `init` suits these examples, or train it.")
    if spec.optimizer.learning_rate > usual_rate(spec) or excesses(spec):
        return calmer(spec, record.start_step if alive_at is None else alive_at)
    if alive_at is None and record.start_step > first_position(spec).step:
        return Remedy("They may have died before the fork, and seldom revive: start anew.", {})
    return Remedy(
        f"The learning rate is not high, so look at how {layer} starts: give it biases of zero, "
        "a normalized input or a leaky activation."
    )


def vanishing_gradients(record: Record) -> Diagnosis | None:
    """Each kernel is held against the liveliest, so a run that has converged raises nothing."""
    log = record.layers
    kernels = [row for row, shape in enumerate(log.watched.param_shapes) if len(shape) > 1]
    if not log.steps or not kernels:
        return None
    applied = np.isfinite(log.statistics["gradnorms"]).all(axis=0)  # Float16 may have overflowed.
    if applied.sum() < _POINTS:
        return None
    gradients, updates = (
        log.statistics[name][kernels][:, applied][:, -_POINTS:].astype(float)
        for name in ("gradnorms", "updateratios")
    )
    share = _STILL_FAINT if "vanishing_gradients" in record.standing else _FAINT
    faint = (gradients < share * gradients.max(axis=0)) & (updates < _SLOW * updates.max(axis=0))
    count = int(np.cumprod(faint.all(axis=1)).sum())
    if not count:
        return None
    layers = [log.watched.param_names[row].rpartition("/")[0] for row in kernels]
    names = list(dict.fromkeys(layers[:count]))
    liveliest = int(gradients[:, -1].argmax())
    first, greatest = gradients[0, -1], gradients[liveliest, -1]
    return Diagnosis(
        "warning",
        f"Almost no gradient reaches {listed(names)}: its norm is {first:.2g} at {names[0]}, "
        f"and {greatest:.2g} at {layers[liveliest]}.",
        Remedy(
            f"Between {names[-1]} and the head, use ReLU for sigmoid or tanh, and add "
            "normalization or skip connections, or have fewer layers."
        ),
        {"gradient_norm": first, "greatest_norm": greatest, "update_ratio": updates[0, -1]},
        layers=names[:_MOST_LAYERS],
    )
