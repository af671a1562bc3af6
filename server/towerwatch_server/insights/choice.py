"""Which scored examples a list holds, and in what order."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Depends, Query
from numpy.typing import NDArray

from towerwatch.wire.base import FieldError, Text
from towerwatch_server.errors import InvalidError

Sort = Literal["loss", "dice"]


@dataclass(frozen=True)
class Choice:
    label: str | None
    prediction: str | None
    sort: Sort | None

    def require_fit_for_pictures(self) -> None:
        if self.sort == "dice":
            raise InvalidError.field("sort", "dice is for volumes. Sort pictures by loss")

    def require_fit_for_volumes(self) -> None:
        message = "a case has a class for each voxel, so this is for pictures. Try sort=dice"
        given = [field for field in ("label", "prediction") if getattr(self, field) is not None]
        if given:
            raise InvalidError([FieldError(field=field, message=message) for field in given])


def worst_first(badness: NDArray[np.floating[Any]]) -> NDArray[np.intp]:
    """A NaN is the worst of all, and ties keep their order."""
    return np.lexsort((-badness, ~np.isnan(badness)))


async def _choice(
    label: Annotated[Text | None, Query(description="For pictures.")] = None,
    prediction: Annotated[Text | None, Query(description="For pictures.")] = None,
    sort: Annotated[Sort | None, Query(description="Worst first. `dice` is for volumes.")] = None,
) -> Choice:
    return Choice(label, prediction, sort)


ChoiceDep = Annotated[Choice, Depends(_choice)]
