"""Findings: what went wrong in a run, the evidence for it, and what to do next."""

from typing import Literal

from pydantic import ConfigDict, Field, JsonValue

from towerwatch.wire.base import Number, Reply

FindingKind = Literal[
    "non_finite",
    "diverging",
    "vanishing_gradients",
    "dead_units",
    "not_learning",
    "overfitting",
    "ignored_class",
    "suspect_labels",
    "input_bound",
]
Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")

FROM_THE_START = "start"
"""In place of a checkpoint's id: a fork that trains again from the first step."""


class AdvisedFork(Reply):
    """The body to send to /runs/{id}/fork."""

    checkpoint: str = Field(description="The last healthy checkpoint's id, or `start`.")
    spec: dict[str, JsonValue] = Field(description="The changes.")


class FindingBrief(Reply):
    kind: FindingKind
    severity: Severity


class Finding(FindingBrief):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "kind": "dead_units",
                    "severity": "warning",
                    "step": 96,
                    "cleared_step": None,
                    "layers": ["conv3"],
                    "classes": [],
                    "examples": [],
                    "evidence": {"dead_share": 0.97, "since_step": 40},
                    "message": "Since step 40, 97% of the units of conv3 have given only zeros.",
                    "advice": "Lower the learning rate to 0.002.",
                    "fork": {"checkpoint": "start", "spec": {"optimizer": {"learning_rate": 2e-3}}},
                }
            ]
        }
    )

    step: int = Field(description="At which it was raised.")
    cleared_step: int | None = Field(description="From which it no longer held. Null if it stands.")
    layers: list[str] = Field(description="Those at fault, the first to go first.")
    classes: list[str]
    examples: list[int] = Field(description="By index in the data set, the most telling first.")
    evidence: dict[str, Number]
    message: str
    advice: str
    fork: AdvisedFork | None = Field(description="If it stands, and a change of spec would help.")
