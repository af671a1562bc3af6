"""Statistics and histograms as JSON, in replies whose size does not grow with the run."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.weight_stats import (
    Histogram,
    Landmarks,
    Statistic,
    TensorHistograms,
    WatchedLayers,
    WeightStats,
)
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError, did_you_mean
from towerwatch_server.insights import histograms, weight_stats
from towerwatch_server.insights.thinning import Matrix, thin
from towerwatch_server.insights.window import Window

_USUAL_VALUES, _MOST_VALUES = 20_000, 100_000
_USUAL_HISTOGRAMS, _MOST_HISTOGRAMS = 128, 1000


def statistics(
    tx: Tx, run_id: int, window: Window, names: Sequence[str], kinds: Collection[Statistic]
) -> WeightStats:
    """No `names`, or no `kinds`, stands for all of them."""
    watched, logged = weight_stats.layers(tx, run_id), window.within(weight_stats.steps(tx, run_id))
    shown = _narrowed(watched, names) if names else watched
    kept = {*shown.param_names, *shown.activation_names}
    rows = {
        key: [row for row, name in enumerate(row_names) if name in kept]
        for key, row_names in weight_stats.row_names(watched).items()
        if not kinds or key in kinds
    }

    def read(steps: Sequence[int]) -> Iterator[Matrix]:
        for block in weight_stats.blocks(tx, run_id, watched, steps):
            parts = [block[key][chosen] for key, chosen in rows.items()]
            yield np.vstack(parts or [next(iter(block.values()))[:0]])

    height = sum(map(len, rows.values()))
    room = window.room(_USUAL_VALUES // (height or 1), _MOST_VALUES // (height or 1))
    thinned = thin(read(logged), height, len(logged), room)
    steps = [logged[place] for place in thinned.places]
    curves = map(shortest, np.hstack([np.empty((height, 0), np.float32), *read(steps)]))
    landmarks = (
        Landmarks(steps=[logged[place] for place in marks], values=shortest(marks.values()))
        for marks in thinned.landmarks
    )
    return WeightStats(
        **dict(shown),
        count=len(logged),
        steps=steps,
        statistics={key: list(islice(curves, len(chosen))) for key, chosen in rows.items()},
        landmarks={key: list(islice(landmarks, len(chosen))) for key, chosen in rows.items()},
    )


def of_tensor(tx: Tx, run_id: int, window: Window, name: str) -> TensorHistograms:
    watched, logged = weight_stats.layers(tx, run_id), window.within(histograms.steps(tx, run_id))
    if name in watched.activation_names and name not in watched.param_names:
        raise InvalidError.field("name", f"{name!r} is an activation; only tensors have histograms")
    _require_watched([name], watched.param_names)
    row = watched.param_names.index(name)
    shape = watched.param_shapes[row]

    blocks = histograms.blocks(tx, run_id, logged)
    outlines = (_outlines(block[:, row], math.prod(shape)) for block in blocks)
    height = 3 * len(watched.histogram_sides)
    thinned = thin(outlines, height, len(logged), window.room(_USUAL_HISTOGRAMS, _MOST_HISTOGRAMS))
    steps = [logged[place] for place in thinned.places]
    weights: list[Histogram] = []
    gradients: list[Histogram] = []
    for block in histograms.blocks(tx, run_id, steps):
        weights += map(_histogram, block[0, row])
        gradients += map(_histogram, block[1:, row].ravel())
    return TensorHistograms(
        name=name, shape=shape, count=len(logged), steps=steps, weights=weights, gradients=gradients
    )


def _outlines(found: NDArray[np.void], size: int) -> Matrix:
    """For weights and gradients: the lows, the highs, and NaN where values were not counted."""
    whole = np.where(found["counts"].sum(axis=-1) == size, 0, np.nan)
    return np.vstack([found["low"], found["high"], whole], dtype=np.float32)


def _histogram(stored: np.void) -> Histogram:
    low, high = shortest([stored["low"], stored["high"]])
    return Histogram(low=low, high=high, counts=stored["counts"].tolist())


def shortest(values: Iterable[SupportsFloat]) -> list[float]:
    """With the fewest digits that give the same float32: 0.1, and not 0.10000000149011612."""
    return [float(str(value)) for value in np.fromiter(values, np.float32)]


def _require_watched(names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            message = f"the run watches nothing called {name!r}.{did_you_mean(name, known)}"
            raise InvalidError.field("name", message)


def _narrowed(watched: WatchedLayers, only: Sequence[str]) -> WatchedLayers:
    _require_watched(only, [*watched.param_names, *watched.activation_names])
    shapes = dict(zip(watched.param_names, watched.param_shapes, strict=True))
    outputs = dict(zip(watched.activation_names, watched.activation_shapes, strict=True))
    return WatchedLayers(
        param_names=[name for name in shapes if name in only],
        param_shapes=[shape for name, shape in shapes.items() if name in only],
        activation_names=[name for name in outputs if name in only],
        activation_shapes=[shape for name, shape in outputs.items() if name in only],
    )
