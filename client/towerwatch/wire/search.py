"""The keys and values that runs can be searched by."""

from typing import Literal

from pydantic import Field

from towerwatch.wire.base import Reply

Entity = Literal["metrics", "params", "tags"]


class KeyInUse(Reply):
    entity: Entity
    name: str
    run_count: int = Field(description="How many of the matching runs have it.")


class ValueInUse(Reply):
    value: str = Field(description="As text, which is how a filter's quoted value compares.")
    run_count: int = Field(description="How many of the matching runs have it.")
