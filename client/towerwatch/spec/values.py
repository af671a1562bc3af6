"""The kinds of value that a spec's fields hold, and the bases of its sections."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from towerwatch.wire.base import Request

_LARGEST_REAL = 1e38
"""Training computes in 32-bit floats."""


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def _listed(value: object) -> object:
    if isinstance(value, str):
        return value.split(",")
    return [value] if isinstance(value, int) else value


# Bounds go before a validator. After it, pydantic cannot put them into the JSON schema.
NOT_A_FLAG = BeforeValidator(_not_a_flag)
Whole = Annotated[int, NOT_A_FLAG]
Real = Annotated[float, Field(allow_inf_nan=False), NOT_A_FLAG]
Count = Annotated[int, Field(ge=1, le=2**31 - 1), NOT_A_FLAG]
CountOrZero = Annotated[int, Field(ge=0, le=2**31 - 1), NOT_A_FLAG]
Positive = Annotated[float, Field(gt=0, le=_LARGEST_REAL, allow_inf_nan=False), NOT_A_FLAG]
NonNegative = Annotated[float, Field(ge=0, le=_LARGEST_REAL, allow_inf_nan=False), NOT_A_FLAG]
Fraction = Annotated[float, Field(ge=0, lt=1, allow_inf_nan=False), NOT_A_FLAG]
Share = Annotated[float, Field(gt=0, le=1, allow_inf_nan=False), NOT_A_FLAG]
Probability = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), NOT_A_FLAG]
Size = Annotated[
    list[Annotated[int, Field(ge=4, le=4096), NOT_A_FLAG]],
    Field(min_length=1, max_length=3, description="Height and width, x, y and z, or one for all."),
    BeforeValidator(_listed),
]


class Section(Request):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Variant(Section):
    """A section whose `name` decides which of its other fields mean something."""

    name: str | None
    users: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For each field that only some names use, those names."""

    @model_validator(mode="after")
    def _fields_apply(self) -> Self:
        for field in self.foreign_fields(self.name):
            if getattr(self, field) is not None:
                users = " or ".join(self.users[field])
                fault = f"not to {self.name}" if self.name else "so give that as the `name`"
                raise ValueError(f"`{field}` belongs to {users}, {fault}")
        return self

    @classmethod
    def foreign_fields(cls, name: str | None) -> list[str]:
        return [field for field, users in cls.users.items() if name not in users]
