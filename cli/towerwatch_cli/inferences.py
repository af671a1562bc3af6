"""What the commands for predictions and evaluations share."""

from typing import Annotated, TypeVar

import typer

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.spec.parts import Tta
from towerwatch.wire.inferences import Inference
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_cli.options import option
from towerwatch_cli.output import remark, say
from towerwatch_cli.waiting import Unfinished, await_end

Id = Annotated[str, typer.Argument(metavar="ID", help="Its id, or the start of it.")]
Views = Annotated[Tta | None, option("--tta", "The views to average. Default: the run's.")]

_Job = TypeVar("_Job", bound=Inference)


def await_inference(api: Api, noun: str, job: _Job) -> _Job:
    """`noun` is both the command's name and the route's."""

    def status(found: _Job) -> Unfinished | None:
        delay = f"The {noun} is waiting: {found.state_reason}" if found.state == "queued" else None
        return None if found.state in FINAL_STATES else Unfinished(found.progress, delay)

    try:
        return await_end(api, route(f"{noun}s", job.id), job, noun, status)
    except KeyboardInterrupt:
        remark(f"It goes on. For the result: towerwatch {noun} show {job.id[:8]}")
        remark(f"To cancel it: towerwatch {noun} remove {job.id[:8]}")
        raise


def demand_success(noun: str, job: Inference) -> None:
    if job.state != "succeeded":
        raise TowerwatchError(f"The {noun} {job.id[:8]} ended as {job.state}: {job.state_reason}")


def remove(api: Api, noun: str, ref: str) -> None:
    found = api.get(route(f"{noun}s", ref), Inference)
    api.delete(route(f"{noun}s", found.id))
    say(f"Removed the {noun} {found.id[:8]}.")
