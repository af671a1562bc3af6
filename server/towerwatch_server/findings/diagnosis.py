"""What a rule says when it has found something."""

from dataclasses import dataclass, field
from typing import Any

from towerwatch.wire.findings import Severity


@dataclass(frozen=True)
class Remedy:
    advice: str
    changes: dict[str, Any] | None = None
    """To the spec, if any would help."""
    healthy_step: int | None = None
    """The last step whose weights are worth going on from. None: only the start is."""


@dataclass(frozen=True)
class Diagnosis:
    severity: Severity
    message: str
    remedy: Remedy
    evidence: dict[str, float]
    layers: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    examples: list[int] = field(default_factory=list)
