"""Which scored examples a list holds, and in what order."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Depends, Query
from numpy.typing import NDArray

from towerwatch.wire.base import FieldError, Text
from towerwatch_server.datasets.examples import class_number
from towerwatch_server.errors import InvalidError

Sort = Literal["loss", "dice", "suspicion"]

_WRONG = "For pictures: only those whose prediction is not their label, or if false the others."
_SORT = (
    "Worst first. `dice` is for volumes. `suspicion` is for a run's pictures: the lowest mean "
    "margin first, where wrong labels gather."
)


@dataclass(frozen=True)
class Choice:
    label: str | None
    prediction: str | None
    sort: Sort | None
    wrong: bool | None = None

    def require_fit_for_pictures(self) -> None:
        if self.sort == "dice":
            raise InvalidError.field("sort", "dice is for volumes. Sort pictures by loss")

    def require_fit_for_volumes(self) -> None:
        message = "a case has a class for each voxel, so this is for pictures. Try sort=dice"
        given = [one for one in ("label", "prediction", "wrong") if getattr(self, one) is not None]
        if given := given + ["sort"] * (self.sort == "suspicion"):
            raise InvalidError([FieldError(field=field, message=message) for field in given])

    def matches(
        self, classes: list[str], labels: NDArray[Any], predictions: NDArray[Any]
    ) -> NDArray[np.bool_]:
        wanted = np.ones(len(labels), bool)
        if self.label is not None:
            wanted &= labels == class_number(classes, self.label, "label")
        if self.prediction is not None:
            wanted &= predictions == class_number(classes, self.prediction, "prediction")
        if self.wrong is not None:
            wanted &= (labels != predictions) == self.wrong
        return wanted


def worst_first(
    badness: NDArray[np.floating[Any]], window: slice = slice(None)
) -> NDArray[np.intp]:
    """A NaN is the worst of all, and ties keep their order. Only that `window` is sorted."""
    start, stop, _ = window.indices(len(badness))
    if start >= stop:
        return np.empty(0, np.intp)
    # An infinity becomes the largest finite double, which leaves the very end to NaN.
    keys = np.nan_to_num(np.negative(badness, dtype=np.float64), copy=False, nan=-np.inf)
    first, last = np.partition(keys, (start, stop - 1))[[start, stop - 1]]
    near, ahead = np.flatnonzero((keys >= first) & (keys <= last)), np.count_nonzero(keys < first)
    return near[np.argsort(keys[near], kind="stable")[start - ahead : stop - ahead]]


async def _choice(
    label: Annotated[Text | None, Query(description="For pictures.")] = None,
    prediction: Annotated[Text | None, Query(description="For pictures.")] = None,
    wrong: Annotated[bool | None, Query(description=_WRONG)] = None,
    sort: Annotated[Sort | None, Query(description=_SORT)] = None,
) -> Choice:
    return Choice(label, prediction, sort, wrong)


ChoiceDep = Annotated[Choice, Depends(_choice)]
