"""The statistics that a model's weights alone can give. A callback never sees a gradient."""

import math

import keras
import numpy as np
from numpy.typing import NDArray

from towerwatch.histograms import histogram
from towerwatch.wire.insights import NewLogPoint
from towerwatch.wire.weight_stats import Statistic

Tensors = dict[str, NDArray[np.float32]]

_POINTS_TO_A_HISTOGRAM = 10


class WeightWatch:
    def __init__(self, start: Tensors) -> None:
        self._baseline = start
        self._points = 0

    def log_point(self, step: int, now: Tensors, before: Tensors | None, last: bool) -> NewLogPoint:
        """`before` is the weights one update ago, if they could be seen."""
        norms = list(map(_norm, now.values()))
        with np.errstate(all="ignore"):  # Weights that are not finite are to be logged as such.
            statistics: dict[Statistic, list[float]] = {
                "means": [float(one.mean(dtype=np.float64)) for one in now.values()],
                "norms": norms,
                "wtdiffnorms": _distances(now, self._baseline),
            }
            if before is not None:
                statistics["wtdiffs"] = updates = _distances(now, before)
                pairs = zip(updates, norms, strict=True)
                statistics["updateratios"] = [one / norm if norm else 0.0 for one, norm in pairs]
        counted = last or self._points % _POINTS_TO_A_HISTOGRAM == 0
        self._baseline, self._points = now, self._points + 1
        return NewLogPoint(
            step=step,
            tensors={name: list(one.shape) for name, one in now.items()},
            statistics=statistics,
            weights=list(map(histogram, now.values())) if counted else None,
        )


def tensors_of(model: keras.Model) -> Tensors:
    """Frozen weights too, so that unfreezing some for a second `fit()` leaves the list as it is."""
    found: Tensors = {}
    for weight in model.weights:
        if "float" in str(weight.dtype) and 0 not in weight.shape:
            name, copies = weight.path.removeprefix(f"{model.name}/"), 1
            while (unique := name if copies == 1 else f"{name} ({copies})") in found:
                copies += 1
            found[unique] = np.array(keras.ops.convert_to_numpy(weight), np.float32)
    return found


def _distances(now: Tensors, then: Tensors) -> list[float]:
    return [_norm(one - then[name]) for name, one in now.items()]


def _norm(tensor: NDArray[np.float32]) -> float:
    values = tensor.reshape(-1)
    return math.sqrt(np.einsum("i,i", values, values, dtype=np.float64))
