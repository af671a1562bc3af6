"""What a form needs to ask for a run or a data set."""

from pydantic import Field, JsonValue

from towerwatch.wire.base import Reply


class Condition(Reply):
    """A field, or some of its values, means something only while another field has certain ones."""

    field: str = Field(description="Its path in the request, such as `spec.schedule.power`.")
    values: list[str] = Field(description="Empty if the condition is for the whole field.")
    on: str = Field(description="The path of the field that decides, or `kind`: the data set's.")
    among: list[str]


class Form(Reply):
    json_schema: dict[str, JsonValue] = Field(description="Of the request's body.")
    conditions: list[Condition]


class Choices(Reply):
    spec: dict[str, JsonValue] = Field(
        description="Without the defaults, and without what its preset says anyway."
    )
