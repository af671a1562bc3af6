"""Choose which points a chart gets. They are real points, and never hide a spike or a NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from tsdownsample import MinMaxDownsampler

from towerwatch_server.metrics.codec import PointArray

Indices = NDArray[np.intp]


def in_order(points: PointArray, field: str) -> PointArray:
    """Ties stay as they are."""
    places = points[field]
    return points[np.argsort(places, kind="stable")] if (places[1:] < places[:-1]).any() else points


def thin(points: PointArray, max_points: int, along: NDArray[Any] | None = None) -> PointArray:
    """`points` and the result are in the order of `along`, which by default is their steps."""
    if len(points) <= max_points:
        return points
    values = np.ascontiguousarray(points["value"])
    is_finite = np.isfinite(values)
    finite, non_finite = np.flatnonzero(is_finite), np.flatnonzero(~is_finite)
    positions = _positions(points["step"] if along is None else along)

    landmarks = _landmarks(values, finite, non_finite)[:max_points]
    room = max_points - len(landmarks)
    marks = _spread(non_finite, positions, room // 4 if len(finite) else room)
    envelope = _envelope(finite, positions, values, room - len(marks))
    chosen = np.zeros(len(points), bool)
    chosen[np.concatenate([landmarks, marks, envelope])] = True
    return points.compress(chosen)


def _positions(places: NDArray[Any]) -> NDArray[np.float64]:
    """From 0 to 1 along the axis, or by arrival when all points share one place."""
    offsets = places - places[0]
    along = offsets if offsets[-1] else np.arange(len(places))
    return np.asarray(along / along[-1], np.float64)


def _landmarks(values: NDArray[np.float64], finite: Indices, non_finite: Indices) -> Indices:
    """Most telling first: the last, the extremes, each sort of non-finite value, the first."""
    chosen = [len(values) - 1]
    if len(finite):
        numbers = _at(values, finite)
        chosen += [finite[numbers.argmax()], finite[numbers.argmin()]]
    for is_sort in (np.isnan, np.isposinf, np.isneginf) if len(non_finite) else ():
        chosen += list(non_finite[is_sort(values[non_finite])][:1])
    return np.array(list(dict.fromkeys([*chosen, 0])), np.intp)


def _spread(candidates: Indices, positions: NDArray[np.float64], count: int) -> Indices:
    """The first candidate in each of `count` equal stretches."""
    if len(candidates) <= count or count == 0:
        return candidates[:count]
    stretch = np.minimum(positions[candidates] * count, count - 1).astype(np.intp)
    return candidates[np.unique(stretch, return_index=True)[1]]


def _envelope(
    candidates: Indices, positions: NDArray[np.float64], values: NDArray[np.float64], count: int
) -> Indices:
    """The lowest and the highest candidate in each of `count / 2` equal stretches."""
    if len(candidates) <= count:
        return candidates
    if count < 4:  # tsdownsample panics at a single stretch, whose extremes are landmarks anyway.
        return candidates[:0]
    along, heights = _at(positions, candidates), _at(values, candidates)
    axes = (along, heights) if along[0] < along[-1] else (heights,)
    chosen: NDArray[np.uint64] = MinMaxDownsampler().downsample(*axes, n_out=count // 2 * 2)
    return candidates[chosen]


def _at(column: NDArray[np.float64], rising: Indices) -> NDArray[np.float64]:
    return column if len(rising) == len(column) else column[rising]
