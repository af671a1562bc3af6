"""`towerwatch evaluate`, and `towerwatch evaluation`: list, show and remove."""

from typing import Annotated, Literal

import typer

from towerwatch.api import Api, route
from towerwatch.connection import DEFAULT_SERVER
from towerwatch.wire.checkpoints import Confusion
from towerwatch.wire.datasets import Split
from towerwatch.wire.evaluations import Evaluation
from towerwatch_cli import inferences
from towerwatch_cli.inferences import Id, Views
from towerwatch_cli.options import (
    CheckpointChoice,
    Json,
    RunId,
    Server,
    Submitter,
    login_name,
    option,
)
from towerwatch_cli.output import print_fields, print_json, print_table, remark

app = typer.Typer()
group = typer.Typer(help="List, show and remove evaluations.", no_args_is_help=True)
app.add_typer(group, name="evaluation")


@app.command()
def evaluate(
    run: RunId,
    checkpoint: CheckpointChoice = "best",
    dataset: Annotated[str | None, option("--dataset", "Default: the run's.")] = None,
    split: Annotated[
        Split | None, option("--split", "Default: test, or without one validation.")
    ] = None,
    tta: Views = None,
    device: Annotated[
        Literal["auto", "gpu", "cpu"] | None, option("--device", "Default: the run's.")
    ] = None,
    submitter: Submitter = None,
    server: Server = DEFAULT_SERVER,
    json: Json = False,
) -> None:
    """Score a run's model on a test split, or on another data set."""
    api = Api(server)
    request = {
        "dataset": dataset,
        "split": split,
        "tta": tta,
        "device": device,
        "submitter": submitter or login_name(),
    }
    path = route("runs", run, "checkpoints", checkpoint, "evaluations")
    _present(api, api.create(path, Evaluation, request), json=json)


@group.command("list")
def list_evaluations(run: RunId, server: Server = DEFAULT_SERVER, json: Json = False) -> None:
    """List a run's evaluations, newest first."""
    found = Api(server).items(route("runs", run, "evaluations"), Evaluation)
    if json:
        return print_json(found)
    header = ("ID", "DATASET", "SPLIT", "TTA", "EPOCH", "STATE", "LOSS", "ACCURACY", "WHY")
    rows = (
        (
            *(one.id[:8], one.dataset, one.split, one.tta, one.epoch, one.state),
            *(one.metrics.get("loss"), one.metrics.get("accuracy"), one.state_reason or ""),
        )
        for one in found
    )
    return print_table(header, rows, "This run has no evaluations.")


@group.command()
def show(evaluation: Id, server: Server = DEFAULT_SERVER, json: Json = False) -> None:
    """Wait for an evaluation to end, and show its scores."""
    api = Api(server)
    _present(api, api.get(route("evaluations", evaluation), Evaluation), json=json)


@group.command()
def remove(evaluation: Id, server: Server = DEFAULT_SERVER) -> None:
    """Delete an evaluation, and cancel it if it has not ended."""
    inferences.remove(Api(server), "evaluation", evaluation)


def _present(api: Api, found: Evaluation, *, json: bool) -> None:
    for warning in found.warnings:
        remark(warning)
    found = inferences.await_inference(api, "evaluation", found)
    inferences.demand_success("evaluation", found)
    if json:
        return print_json(found)
    print_fields(
        [
            ("id", found.id),
            ("checkpoint", f"{found.checkpoint[:8]}, of epoch {found.epoch}"),
            ("examples", f"{found.example_count:,}, the {found.split} split of {found.dataset}"),
            ("tta", found.tta),
            *found.metrics.items(),
        ]
    )
    print()
    confusion = api.get(route("evaluations", found.id, "confusion"), Confusion)
    rows = ((c.name, c.support, c.precision, c.recall, c.f1) for c in confusion.per_class)
    return print_table(("CLASS", "EXAMPLES", "PRECISION", "RECALL", "F1"), rows, "No classes.")
