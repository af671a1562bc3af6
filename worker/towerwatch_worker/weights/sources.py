"""A tensor of a file as the source of a variable: under its name there, in the model's layout."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from towerwatch_worker.weights.stored import Shape

Array = NDArray[Any]
Variables = Mapping[str, Shape]
"""A model's variables by path, in the order of its layers."""

VOLUME_KERNEL_AXES = 5


@dataclass(frozen=True)
class Source:
    name: str
    shape: Shape
    read: Callable[[], Array]

    def converted(self, convert: Callable[[Array], Array], shape: Shape | None = None) -> "Source":
        shape = self.shape if shape is None else shape
        return Source(self.name, shape, lambda: convert(self.read()))

    def transposed(self, *axes: int) -> "Source":
        shape = tuple(self.shape[axis] for axis in axes)
        return self.converted(lambda array: array.transpose(axes), shape)

    def as_dense(self) -> "Source":
        """The kernel of a 1x1 convolution of pooled features is that of a dense layer."""
        if len(self.shape) != 4 or self.shape[:2] != (1, 1):
            return self
        return self.converted(lambda array: array[0, 0], self.shape[2:])


Sources = dict[str, Source]


def layer_of(path: str) -> str:
    return path.rpartition("/")[0]


def head_of(variables: Variables) -> tuple[list[str], list[str]]:
    """The variables of the last layer, which has a column for each class, and the head's others."""
    if len(variables.get("head/logits/kernel", ())) == VOLUME_KERNEL_AXES:
        # A segmenter's VAE comes after its head, and all of that head is sized by the classes.
        return [path for path in variables if path.startswith("head/")], []
    last = layer_of([*variables][-1])
    classifier = [path for path in variables if layer_of(path) == last]
    rest = [path for path in variables if path.startswith("head/") and path not in classifier]
    return classifier, rest
