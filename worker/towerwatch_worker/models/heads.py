"""From a backbone's feature vector to logits. Every layer here is in the scope `head`."""

import math
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

from towerwatch_worker.models.stand_in import StandIn

EMBEDDING_LAYER = "head.embedding"


def linear_head(features: keras.KerasTensor, classes: int, dropout: float) -> keras.KerasTensor:
    x = layers.Identity(name=EMBEDDING_LAYER)(features)
    x = layers.Dropout(dropout, name="head.dropout")(x)
    return layers.Dense(classes, name="head.logits")(x)


def cosine_head(
    features: keras.KerasTensor,
    classes: int,
    *,
    dropout: float,
    norm_momentum: float,
    initial_scale: float,
    scale_penalty: float,
) -> keras.KerasTensor:
    """Wojke and Bewley's cosine softmax, whose unit-length feature also serves retrieval."""
    x = layers.Dropout(dropout, name="head.dropout")(features)
    x = layers.Dense(features.shape[-1], use_bias=False, name="head.dense")(x)
    x = layers.BatchNormalization(momentum=norm_momentum, scale=False, name="head.norm")(x)
    x = layers.ReLU(name="head.relu")(x)
    # In half precision a sum of 2,048 squares can overflow.
    x = layers.UnitNormalization(name=EMBEDDING_LAYER, dtype="float32")(x)
    return CosineLogits(classes, initial_scale, scale_penalty, name="head.logits")(x)


class CosineLogits(StandIn):
    """softplus(rho) times the cosine between a unit-length input and each class's vector."""

    def __init__(self, classes: int, initial_scale: float, penalty: float, name: str) -> None:
        super().__init__(name=name, dtype="float32")
        self._classes = classes
        self._initial_rho = initial_scale + math.log(-math.expm1(-initial_scale))
        self._penalty = keras.regularizers.L2(penalty) if penalty else None

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(
            shape=(input_shape[-1], self._classes), initializer="glorot_uniform", name="kernel"
        )
        start = keras.initializers.Constant(self._initial_rho)
        self.rho = self.add_weight(
            shape=(), initializer=start, regularizer=self._penalty, name="rho"
        )

    def call(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        return ops.matmul(inputs, self._folded_kernel())

    def stock_layer(self) -> layers.Dense:
        return layers.Dense(self._classes, use_bias=False, name=self.name)

    def stock_weights(self) -> list[NDArray[Any]]:
        return [np.asarray(self._folded_kernel())]

    def _folded_kernel(self) -> keras.KerasTensor:
        return ops.softplus(self.rho) * ops.normalize(self.kernel, axis=0)
