"""Rules that name a layer that has stopped learning: `dead_units` and `vanishing_gradients`."""

import numpy as np

from towerwatch.spec.resolve import usual_rate
from towerwatch.wire.weight_stats import WatchedLayers
from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import LayerLog, Record
from towerwatch_server.findings.remedies import calmer, decays_too_fast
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
    small_batch = record.spec.batch_size < _EXAMPLES_TO_TELL
    dead = [
        row
        for row, shape in enumerate(log.watched.activation_shapes)
        if shares[row, -_POINTS:].min() >= (1 if small_batch and len(shape) <= 1 else least)
        and not _is_gate(log.watched, row)
    ]
    if not dead:
        return None
    chokes = [row for row in dead if _chokes(log, row)]
    dead = chokes or dead
    names = [log.watched.activation_names[row] for row in dead]
    share, since = float(shares[dead[0], -_POINTS:].min()), log.steps[-_POINTS]
    also = f" So have most of those of {listed(names[1:])}." * (len(names) > 1)
    alive = np.array(log.steps)[(shares[dead] < _ALIVE).all(axis=0)].tolist()
    return Diagnosis(
        "warning" if chokes else "info",
        f"Since step {since}, {share:.0%} of the units of {names[0]} have given only zeros.{also}",
        _revival(record, names[0], max(alive, default=record.start_step)),
        {"dead_share": share, "since_step": since},
        layers=names[:_MOST_LAYERS],
    )


def _chokes(log: LayerLog, row: int) -> bool:
    """A wide layer can lose most of its units and still carry all that the task needs."""
    units = ([1, *log.watched.activation_shapes[row]][-1]) or 1
    alive = 1 - log.statistics["activdead"][row, -_POINTS:].min()
    return bool(round(alive * units) < _ENOUGH_UNITS)


def _is_gate(watched: WatchedLayers, row: int) -> bool:
    """Squeeze-and-excitation pools to a vector beside the main path. Its silence blocks nothing."""
    spread = [any(side != 1 for side in shape[:-1]) for shape in watched.activation_shapes]
    return not spread[row] and any(spread[row + 1 :])


def _revival(record: Record, layer: str, healthy_step: int) -> Remedy:
    spec = record.spec
    rate = spec.optimizer.learning_rate * max(1, spec.optimizer.last_layer_multiplier / 10)
    if rate > usual_rate(spec) or decays_too_fast(spec):
        return calmer(spec, healthy_step)
    return Remedy(
        f"The learning rate is not high, so look at how {layer} starts: give it biases of zero, "
        "a normalized input or a leaky activation."
    )


def vanishing_gradients(record: Record) -> Diagnosis | None:
    """Each kernel is held against the liveliest, so a run that has converged raises nothing."""
    log = record.layers
    kernels = [row for row, shape in enumerate(log.watched.param_shapes) if len(shape) > 1]
    if len(log.steps) < _POINTS or not kernels:
        return None
    gradients, updates = (
        log.statistics[name][kernels, -_POINTS:].astype(float)
        for name in ("gradnorms", "updateratios")
    )
    if not np.isfinite(gradients).all():  # Float16 overflowed, and the update was skipped.
        return None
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
