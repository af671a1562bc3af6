"""What every reader gives: tensors whose names and shapes are known before any value is read."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from towerwatch.wording import first_few

if TYPE_CHECKING:
    from numpy.typing import NDArray

Shape = tuple[int, ...]

_MOST_NAMED = 4


class WeightsError(Exception):
    """The weights cannot be read or used. The message is for the person who gave them."""


@dataclass(frozen=True)
class Stored:
    shape: Shape
    dtype: str
    read: Callable[[], "NDArray[Any]"]
    """Works while the file is open."""


@dataclass(frozen=True)
class Weights:
    format: Literal["tensorflow", "keras", "safetensors", "towerwatch"]
    tensors: Mapping[str, Stored]
    """Keras's are named LAYER/WEIGHT, and come in the order in which Keras would load them."""
    member: str | None = None
    """Which it is of the things in a folder or an archive."""


@contextmanager
def damage_reported(what: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        # Libraries report bad data as an OSError too. One from the disk has a number.
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise damaged(what, str(error)) from error


def damaged(what: str, cause: str) -> WeightsError:
    cause = cause.strip().partition("\n")[0][:200]
    return WeightsError(f"This {what} is damaged or cut short ({cause}). Copy it again.")


def some(names: Collection[str]) -> str:
    return first_few(names, _MOST_NAMED)
