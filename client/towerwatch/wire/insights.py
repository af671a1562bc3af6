"""The confusion matrices and weight statistics that a tracked run's script sends."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from towerwatch.wire.base import Name, Number, Request, Step
from towerwatch.wire.weight_stats import PARAMETER_STATISTICS, NewHistogram, Statistic

_MOST_CLASSES = 2000

Count = Annotated[int, Field(ge=0, le=2**40)]


class NewConfusion(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"step": 500, "classes": ["cat", "dog"], "matrix": [[48, 2], [5, 45]]}]
        }
    )

    step: Step
    epoch: int | None = Field(None, ge=1, lt=2**30, description="Default: the next.")
    classes: list[Name] = Field(min_length=1, max_length=_MOST_CLASSES)
    matrix: list[list[Count]] = Field(description="Rows are the truth, columns the prediction.")

    @model_validator(mode="after")
    def _square(self) -> Self:
        size = len(self.classes)
        if len(set(self.classes)) < size:
            raise ValueError("two classes have the same name")
        if list(map(len, self.matrix)) != [size] * size:
            raise ValueError(f"there are {size} classes, so the matrix must be {size} by {size}")
        return self


class NewLogPoint(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"step": 20, "tensors": {"head/kernel": [64, 10]}, "statistics": {"norms": [3.2]}}
            ]
        }
    )

    step: Step
    tensors: dict[Name, list[Count]] = Field(min_length=1, description="Shapes, input first.")
    statistics: dict[Statistic, list[Number]] = Field(
        min_length=1, description="Those that are known, each with a value for every tensor."
    )
    weights: list[NewHistogram] | None = Field(None, description="One for every tensor.")
    gradients: list[NewHistogram] | None = Field(
        None, description="Goes with `weights` if, and only if, `gradnorms` is measured."
    )

    @model_validator(mode="after")
    def _one_for_each_tensor(self) -> Self:
        if others := sorted(self.statistics.keys() - set(PARAMETER_STATISTICS)):
            raise ValueError(f"{others[0]} is a statistic of activations, and not of tensors")
        if (self.gradients is None) == (
            self.weights is not None and "gradnorms" in self.statistics
        ):
            raise ValueError("send `gradients` if, and only if, you send `weights` and `gradnorms`")
        columns = [
            *self.statistics.items(),
            ("weights", self.weights),
            ("gradients", self.gradients),
        ]
        for name, column in columns:
            if column is not None and len(column) != len(self.tensors):
                raise ValueError(f"there are {len(self.tensors)} tensors but {len(column)} {name}")
        return self
