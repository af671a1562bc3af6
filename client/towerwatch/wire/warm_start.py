"""What a run's `init` did to each of its variables."""

from typing import Literal

from pydantic import Field

from towerwatch.wire.base import Reply, Text


class Loaded(Reply):
    name: Text
    source: Text = Field(description="Its name in the file.")


class Fresh(Reply):
    name: Text
    cause: Literal["excluded", "new_head", "missing", "misshapen"]
    message: Text


class WarmStart(Reply):
    origin: Text = Field(description="The file, the checkpoint, or the hub's model and commit.")
    loaded: list[Loaded]
    fresh: list[Fresh] = Field(description="The model's variables that were not loaded.")
    unused: list[Text] = Field(description="The file's weights that the model has no place for.")
