"""What MLflow's clients send."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    ConfigDict,
    Field,
    Json,
    JsonValue,
    model_validator,
)

from towerwatch.wire.base import MAX_NAME_LENGTH, Checked, Name, Step, Text, storable

_LAST_MILLISECOND = 10**14


def _decimal(text: str) -> str:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise ValueError(f"expected an experiment's id, which is a number, and got {text[:100]!r}")
    return text


Moment = Annotated[int, Field(ge=0, le=_LAST_MILLISECOND)]
OptionalName = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(storable)]
"""Clients send an empty text for none."""
ExperimentId = Annotated[str, AfterValidator(_decimal)]
ExperimentIds = Annotated[list[ExperimentId], Field(max_length=20_000)]
ViewType = Literal["ACTIVE_ONLY", "DELETED_ONLY", "ALL"]
ModelStatus = Literal["LOGGED_MODEL_PENDING", "LOGGED_MODEL_READY", "LOGGED_MODEL_UPLOAD_FAILED"]


class Message(Checked):
    """Unknown fields are ignored, since each release of MLflow adds some."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, ser_json_inf_nan="strings")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, sent: object) -> object:
        if not isinstance(sent, dict):
            return sent
        return {name: value for name, value in sent.items() if value is not None}


class Pair(Message):
    key: Name
    value: Text = ""


def as_dict(sent: Iterable[Pair]) -> dict[str, str]:
    return {pair.key: pair.value for pair in sent}


class Search(Message):
    filter: Text = ""
    max_results: int = Field(1000, ge=1, le=50_000)
    page_token: str = ""


class OfExperiment(Message):
    experiment_id: ExperimentId


class NewExperiment(Message):
    name: Name
    artifact_location: Text = ""
    tags: list[Pair] = Field([])


class ExperimentChange(OfExperiment):
    new_name: Name


class ExperimentTag(OfExperiment, Pair):
    pass


class ExperimentSearch(Search):
    view_type: ViewType = "ACTIVE_ONLY"
    order_by: list[Text] = Field([], max_length=10)


class OfRun(Message):
    run_id: Text = Field(validation_alias=AliasChoices("run_id", "run_uuid"))


class NewRun(Message):
    experiment_id: ExperimentId = "0"
    run_name: OptionalName = ""
    user_id: OptionalName = ""
    start_time: Moment | None = None
    tags: list[Pair] = Field([])


class RunChange(OfRun):
    status: Literal["SCHEDULED", "RUNNING", "FINISHED", "FAILED", "KILLED"] | None = None
    end_time: Moment | None = None
    run_name: OptionalName = ""


class RunSearch(Search):
    experiment_ids: ExperimentIds = Field([])
    run_view_type: ViewType = "ACTIVE_ONLY"
    order_by: list[Text] = Field([], max_length=10)


class RunPair(OfRun, Pair):
    pass


class Metric(Message):
    key: Name
    value: float
    timestamp: Moment
    step: Step = 0
    model_id: OptionalName = ""
    dataset_name: OptionalName = ""
    dataset_digest: OptionalName = ""


class RunMetric(OfRun, Metric):
    pass


class Batch(OfRun):
    metrics: list[Metric] = Field([])
    params: list[Pair] = Field([])
    tags: list[Pair] = Field([])


class HistoryQuery(OfRun):
    metric_key: Name
    max_results: int | None = Field(None, ge=1, lt=2**31)
    page_token: str = ""


class ArtifactQuery(OfRun):
    path: Text = ""


class Dataset(Message):
    name: Name
    digest: Annotated[Name, Field(max_length=100)]
    source_type: Text
    source: Text
    schema_: Text | None = Field(None, alias="schema")
    profile: Text | None = None


class DatasetInput(Message):
    dataset: Dataset
    tags: list[Pair] = Field([])


class ModelLink(Message):
    model_id: Name
    step: Step = 0


class Outputs(OfRun):
    models: list[ModelLink] = Field([])


class Inputs(Outputs):
    datasets: list[DatasetInput] = Field([])


class ModelRecord(Message):
    """How clients before MLflow 3 tell of a model that they have saved among a run's files."""

    run_id: Text
    artifact_path: Text
    utc_time_created: Text
    model_uuid: Text | None = None
    flavors: dict[Text, dict[Text, JsonValue]]


class RunModelRecord(OfRun):
    record: Json[ModelRecord] = Field(alias="model_json")


class ModelLabels(Message):
    params: list[Pair] = Field([])
    tags: list[Pair] = Field([])


class NewModel(OfExperiment, ModelLabels):
    name: OptionalName = ""
    model_type: OptionalName = ""
    source_run_id: Text = ""


class ModelChange(Message):
    status: ModelStatus


class DatasetChoice(Message):
    dataset_name: Name
    dataset_digest: OptionalName = ""


class ModelOrder(Message):
    field_name: Name
    ascending: bool = True
    dataset_name: OptionalName = ""
    dataset_digest: OptionalName = ""


class ModelSearch(Search):
    experiment_ids: ExperimentIds = Field([])
    datasets: list[DatasetChoice] = Field([], max_length=100)
    order_by: list[ModelOrder] = Field([], max_length=10)
