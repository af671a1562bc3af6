"""Series of numbers, as they are written and read."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from towerwatch.wire.base import MAX_STEP, Name, Number, Reply, Request, Step, Text

Time = Annotated[float, Field(ge=-1e11, le=1e11, description="Unix seconds.")]
MOST_THINNED_POINTS = 100_000
"""Thinning holds many times its result in memory. A whole series is streamed instead."""
MaxPoints = Annotated[int, Field(ge=1, le=MOST_THINNED_POINTS)]
Axis = Literal["step", "epoch", "time"]
_Place = Annotated[float, Field(ge=-MAX_STEP, le=MAX_STEP)]


class Points(Request):
    name: Name
    steps: list[Step]
    values: list[Number]
    times: list[Time] | None = Field(None, description="Default: the time of arrival.")

    @model_validator(mode="after")
    def _equal_lengths(self) -> Self:
        for field, column in (("values", self.values), ("times", self.times)):
            if column is not None and len(column) != len(self.steps):
                raise ValueError(f"there are {len(self.steps)} steps but {len(column)} {field}")
        return self


class MetricsBatch(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"series": [{"name": "loss", "steps": [1, 2], "values": [0.9, "NaN"]}]}]
        }
    )

    batch_id: Name | None = Field(
        None, description="Makes sending the batch again harmless, for 7 days."
    )
    series: list[Points]


class BatchReceipt(Reply):
    stored: int = Field(description="Points stored by this call; 0 for a batch seen before.")


class Series(Reply):
    name: str
    count: int = Field(description="Points in the range asked for, before any were left out.")
    steps: list[int]
    values: list[Number]
    times: list[float] = Field(description="Unix seconds.")


class RunSeries(Series):
    run: str
    xs: list[float] | None = Field(
        description="Each point's epoch, or seconds of training. Null by step; and by epoch, with "
        "no points, for a run that has no epochs."
    )
    restarts: list[float] = Field(description="Where on the axis the run was resumed or forked.")


class SomeRuns(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"runs": ["2940", "7f3a"]}]})

    runs: list[Text] = Field(min_length=1, max_length=1000, description="Ids, or prefixes.")


class SeriesNames(Reply):
    run_counts: dict[str, int] = Field(description="How many of the runs have each series.")


class SeriesQuery(SomeRuns):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"runs": ["2940"], "names": ["train/loss"], "max_points": 500}]
        }
    )

    names: list[Name] = Field(min_length=1, max_length=1000)
    max_points: MaxPoints | None = Field(
        None, description="Of each series. Default: every point, or by time the most allowed."
    )
    from_step: Step | None = None
    to_step: Step | None = None
    attempt: int | None = Field(
        None, ge=0, lt=2**31, description="What it wrote, superseded or not."
    )
    axis: Axis = Field("step", description="What the points are ordered and thinned along.")
    from_x: _Place = Field(-MAX_STEP, description="On that axis.")
    to_x: _Place = MAX_STEP


class Summary(Reply):
    last: Number = Field(description="The value at the greatest step; of several, the latest.")
    min: float | None = Field(description="Over finite values; null when there is none.")
    max: float | None
    count: int
