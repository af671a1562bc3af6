"""The random changes that a training example can get, and the policies made of them."""

from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from towerwatch.spec.values import Real, Section, Share
from towerwatch.wire.datasets import DatasetKind

ChangeName = Literal[
    "flip_left_right",
    "flip_up_down",
    "pad",
    "scale",
    "shift",
    "rotate",
    "blur",
    "brightness",
    "contrast",
    "saturation",
    "hue",
    "flip_x",
    "flip_y",
    "flip_z",
    "intensity_shift",
    "intensity_scale",
    "zoom",
    "tilt",
]
VOLUME_CHANGES = (
    "flip_x",
    "flip_y",
    "flip_z",
    "intensity_shift",
    "intensity_scale",
    "zoom",
    "tilt",
)


class _Amounts(NamedTuple):
    default: list[float]
    least: float
    most: float


_AMOUNTS: dict[ChangeName, _Amounts] = {
    "pad": _Amounts([0, 0.2], 0, 1),
    "scale": _Amounts([0.8, 1.2], 0.1, 10),
    "shift": _Amounts([-0.1, 0.1], -1, 1),
    "rotate": _Amounts([-15, 15], -180, 180),
    "blur": _Amounts([0, 1], 0, 50),
    "brightness": _Amounts([-32, 32], -255, 255),
    "contrast": _Amounts([0.8, 1.2], 0, 10),
    "saturation": _Amounts([0.8, 1.2], 0, 10),
    "hue": _Amounts([-0.1, 0.1], -0.5, 0.5),
    "intensity_shift": _Amounts([-0.1, 0.1], -10, 10),
    "intensity_scale": _Amounts([0.9, 1.1], 0, 10),
    "zoom": _Amounts([0.9, 1.1], 0.25, 4),
    "tilt": _Amounts([-10, 10], -180, 180),
}


class Change(Section):
    """One random change, in the list of `input.augment`."""

    name: ChangeName
    probability: Share | None = Field(None, description="Default: 0.5 for a flip, else 1.")
    range: Annotated[list[Real], Field(min_length=2, max_length=2)] | None = Field(
        None, description="The amount is drawn evenly from this."
    )

    @model_validator(mode="after")
    def _range_fits(self) -> Self:
        if self.range is None:
            return self
        if self.name not in _AMOUNTS:
            raise ValueError(f"{self.name} has a `probability`, and no `range`")
        _, least, most = _AMOUNTS[self.name]
        if not least <= self.range[0] <= self.range[1] <= most:
            raise ValueError(f"the range of {self.name} is [low, high], within [{least}, {most}]")
        return self

    def with_defaults(self) -> "Change":
        amounts = _AMOUNTS.get(self.name)
        return Change(
            name=self.name,
            probability=self.probability or (1 if amounts else 0.5),
            range=self.range or (amounts.default if amounts else None),
        )


def _spelt_out(value: object) -> object:
    if isinstance(value, str) and ("," in value or value in get_args(ChangeName)):
        return [name.strip() for name in value.split(",")]
    return "none" if value in (False, None, "no", "off") else value


def _by_name(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


_Listed = Annotated[Change, BeforeValidator(_by_name, json_schema_input_type=ChangeName | Change)]
Augment = Annotated[
    Literal["none", "standard", "strong"] | Annotated[list[_Listed], Field(max_length=16)],
    BeforeValidator(_spelt_out),
]

_COLOURS = [
    Change(name="brightness"),
    Change(name="hue"),
    Change(name="saturation", range=[0.2, 1.2]),
    Change(name="contrast", range=[0.2, 1.2]),
]
_POLICIES = {
    "none": [],
    "standard": [Change(name="flip_left_right"), *_COLOURS],
    "strong": [
        Change(name="flip_left_right"),
        Change(name="flip_up_down", probability=0.2),
        *_COLOURS,
        # Each half of the time: all five at once leave little of most pictures.
        Change(name="pad", probability=0.5),
        Change(name="scale", probability=0.5, range=[0.5, 1.5]),
        Change(name="shift", probability=0.5, range=[-0.2, 0.2]),
        Change(name="rotate", probability=0.5, range=[-45, 45]),
        Change(name="blur", probability=0.5, range=[0, 2.5]),
    ],
}
_VOLUME_POLICIES = {
    "none": [],
    "standard": [
        Change(name="intensity_shift"),
        Change(name="intensity_scale"),
        Change(name="flip_x"),
        Change(name="flip_y"),
        Change(name="flip_z"),
    ],
}


def changes_of(policy: Augment, kind: DatasetKind = "images") -> list[Change]:
    """In order, each with its defaults filled in."""
    policies = _POLICIES if kind == "images" else _VOLUME_POLICIES
    listed = policies[policy] if isinstance(policy, str) else policy
    return [change.with_defaults() for change in listed]
