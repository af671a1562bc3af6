"""card.json: all that someone without Towerwatch needs to feed a model and read its output."""

from typing import Literal

from towerwatch.wire.base import Number, Reply


class Card(Reply):
    format: Literal["towerwatch-card/1"] = "towerwatch-card/1"
    classes: list[str]
    metrics: dict[str, Number]
