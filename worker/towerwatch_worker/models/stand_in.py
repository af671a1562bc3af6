"""A layer of our own that only training needs."""

import abc
from typing import Any

import keras
from numpy.typing import NDArray


class StandIn(keras.layers.Layer, abc.ABC):  # type: ignore[misc]
    """Validation and the export have a stock layer in its place, which gives the same outputs."""

    @abc.abstractmethod
    def stock_layer(self) -> keras.layers.Layer: ...

    @abc.abstractmethod
    def stock_weights(self) -> list[NDArray[Any]]: ...
