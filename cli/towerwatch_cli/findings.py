"""Print a run's findings, each with the command that follows its advice."""

import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from towerwatch.api import Api, route
from towerwatch.connection import DEFAULT_SERVER
from towerwatch.wire.findings import Finding
from towerwatch.wire.runs import Run

_MOST_EXAMPLES = 10


def findings_of(api: Api, run: Run) -> list[Finding]:
    return api.items(route("runs", run.id, "findings"), Finding)


def described(api: Api, run: Run, finding: Finding) -> Iterator[str]:
    """Its lines."""
    heading = f"{finding.kind} at step {finding.step}"
    if finding.cleared_step is not None:
        yield f"cleared: {heading}, until step {finding.cleared_step}. {finding.message}"
        return
    yield f"{finding.severity}: {heading}"
    yield f"  {finding.message}"
    yield f"  {finding.advice}"
    if examples := finding.examples:
        more = ", ..." * (len(examples) > _MOST_EXAMPLES)
        yield f"  Examples: {', '.join(map(str, examples[:_MOST_EXAMPLES]))}{more}"
    if command := next_command(api, run, finding):
        yield f"  {command}"


def next_command(api: Api, run: Run, finding: Finding) -> str | None:
    if finding.fork is not None:
        words = ["fork", run.id[:8], "--checkpoint", finding.fork.checkpoint]
        words += [word for change in _assignments(finding.fork.spec) for word in ("--set", change)]
    elif finding.kind == "suspect_labels":
        words = ["examples", run.id[:8], "--sort", "suspicion"]
    else:
        return None
    elsewhere = ["--server", api.server] * (api.server != DEFAULT_SERVER)
    return shlex.join(["towerwatch", *words, *elsewhere])


def _assignments(changes: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={value if isinstance(value, str) else json.dumps(value)}"
