"""Choose the log points that many rows will share, in one pass that holds a block at a time.

The points are cut into equal stretches, and each stretch gives its highest and its lowest. Rows
disagree on where those are, so the row that leaves its usual band by the most decides.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
"""A row for each curve, and a column for each log point."""
Marks = dict[int, float]
"""Values by their places among the log points."""

_SORTS = (np.nan, np.inf, -np.inf)
_SIGNS = np.array([1, -1])[:, None, None]
"""Lows are found as the highs of the negated rows."""


@dataclass(frozen=True)
class Thinned:
    places: list[int]
    landmarks: list[Marks]
    """For each row: those of its extremes and first non-finite values that `places` miss."""


def thin(blocks: Iterable[Matrix], rows: int, count: int, room: int) -> Thinned:
    """`blocks` have `count` columns in all, and are not read if there is room for every one."""
    if count <= room or not rows:
        return Thinned(_filled([count - 1] if count else [], count, room), [{}] * rows)
    survey = _Survey(rows, count, stretches=max(1, room // 3))
    for block in blocks:
        survey.add(block)
    telling = list(dict.fromkeys(survey.most_telling(extremes=max(2, room // 4))))
    places = _filled(telling[:room], count, room)
    shown = set(places)
    marks = (sorted(survey.landmarks(row).items()) for row in range(rows))
    return Thinned(places, [{at: value for at, value in row if at not in shown} for row in marks])


def _filled(chosen: list[int], count: int, room: int) -> list[int]:
    """What room is left goes to evenly spaced points."""
    others = np.delete(np.arange(count), chosen)
    picks = np.linspace(0, len(others), min(count, room) - len(chosen), endpoint=False)
    return sorted(chosen + others[picks.astype(np.intp)].tolist())


class _Survey:
    def __init__(self, rows: int, count: int, stretches: int) -> None:
        self._count, self._stretches, self._seen = count, stretches, 0
        # Of (sign, row, stretch). A stretch with no finite value keeps its peak of -inf.
        self._peaks = np.full((2, rows, stretches), -np.inf)
        self._peak_places = np.zeros((2, rows, stretches), np.intp)
        self._sums, self._finite = np.zeros((2, rows, stretches))
        # Places of non-finite values, where `count` stands for none.
        self._first_of_sort = np.full((len(_SORTS), rows), count)
        self._first_in_stretch = np.full(stretches, count)

    def add(self, block: Matrix) -> None:
        places = np.arange(self._seen, self._seen + block.shape[1])
        self._seen += len(places)
        stretches, starts = np.unique(places * self._stretches // self._count, return_index=True)
        for stretch, start, end in zip(stretches, starts, [*starts[1:], None], strict=True):
            self._add_piece(block[:, start:end], places[start:end], stretch)

    def _add_piece(self, values: Matrix, places: NDArray[np.intp], stretch: int) -> None:
        finite = np.isfinite(values)
        signed = np.where(finite, np.stack([values, -values]), -np.inf)
        peaks = signed.max(axis=2)
        higher = peaks > self._peaks[..., stretch]
        self._peaks[higher, stretch] = peaks[higher]
        self._peak_places[higher, stretch] = places[signed.argmax(axis=2)[higher]]
        self._sums[:, stretch] += values.sum(axis=1, dtype=np.float64, where=finite)
        self._finite[:, stretch] += finite.sum(axis=1)
        if finite.all():
            return
        sorts = np.stack([np.isnan(values), np.isposinf(values), np.isneginf(values)])
        firsts = np.where(sorts, places, self._count).min(axis=2)
        self._first_of_sort = np.minimum(self._first_of_sort, firsts)
        self._first_in_stretch[stretch] = min(self._first_in_stretch[stretch], firsts.min())

    def most_telling(self, extremes: int) -> list[int]:
        """The last, non-finite values, some rows' `extremes`, the first, then each stretch's."""
        salience = self._salience()

        def ranked(best: NDArray[np.intp], axis: int) -> list[int]:
            places, scores = (
                np.take_along_axis(of, best, axis).ravel() for of in (self._peak_places, salience)
            )
            return list(dict.fromkeys(places[np.argsort(-scores, kind="stable")].tolist()))

        places = [
            self._count - 1,
            *np.sort(self._first_of_sort.min(axis=1)).tolist(),
            *ranked(self._peaks.argmax(axis=2, keepdims=True), axis=2)[:extremes],
            0,
            *self._first_in_stretch.tolist(),
            *ranked(salience.argmax(axis=1, keepdims=True), axis=1),
        ]
        return [place for place in places if place < self._count]

    def _salience(self) -> NDArray[np.float64]:
        """How far each peak is from its stretch's mean, in its row's mean height of a stretch."""
        means = self._sums / np.maximum(self._finite, 1)
        reach = np.maximum(self._peaks - _SIGNS * means, 0)
        band = reach.sum(axis=0).mean(axis=1, keepdims=True)
        return np.asarray(reach / np.where(band > 0, band, 1), np.float64)

    def landmarks(self, row: int) -> Marks:
        firsts = zip(self._first_of_sort[:, row].tolist(), _SORTS, strict=True)
        marks: Marks = {place: sort for place, sort in firsts if place < self._count}
        sides = zip((1, -1), self._peaks[:, row], self._peak_places[:, row], strict=True)
        for sign, peaks, places in sides:
            if np.isfinite(peaks.max()):
                marks[int(places[peaks.argmax()])] = sign * float(peaks.max())
        return marks
