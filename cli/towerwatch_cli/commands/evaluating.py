"""`towerwatch evaluate`, and `towerwatch evaluation`: list, show and remove."""

from typing import Annotated, Literal

from towerwatch.api import Api, route
from towerwatch.wire.cases import ScoredCase
from towerwatch.wire.checkpoints import Confusion
from towerwatch.wire.datasets import Split
from towerwatch.wire.evaluations import Evaluation
from towerwatch_cli import inferences
from towerwatch_cli.groups import Commands
from towerwatch_cli.inferences import Id, Views
from towerwatch_cli.options import (
    CheckpointChoice,
    Connected,
    Json,
    RunId,
    Submitter,
    option,
)
from towerwatch_cli.output import cell, print_fields, print_json, print_table, remark
from towerwatch_cli.scores import score_columns

app = Commands()
group = Commands(help="List, show and remove evaluations.", no_args_is_help=True)
app.add_typer(group, name="evaluation")

_WORST_CASES = 10


@app.command()
def evaluate(
    api: Connected,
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
    json: Json = False,
) -> None:
    """Score a run's model on a test split, or on another data set."""
    request = {
        "dataset": dataset,
        "split": split,
        "tta": tta,
        "device": device,
        "submitter": submitter,
    }
    path = route("runs", run, "checkpoints", checkpoint, "evaluations")
    _present(api, api.create(path, Evaluation, request), json=json)


@group.command("list")
def list_evaluations(api: Connected, run: RunId, json: Json = False) -> None:
    """List a run's evaluations, newest first."""
    found = api.items(route("runs", run, "evaluations"), Evaluation)
    if json:
        return print_json(found)
    scores = score_columns([one.metrics for one in found])
    header = ("ID", "DATASET", "SPLIT", "TTA", "EPOCH", "STATE", "LOSS", *scores, "WHY")
    rows = (
        (
            *(one.id[:8], one.dataset, one.split, one.tta, one.epoch, one.state),
            *(one.metrics.get("loss"), *own, one.state_reason or ""),
        )
        for one, *own in zip(found, *scores.values(), strict=True)
    )
    return print_table(header, rows, "This run has no evaluations.")


@group.command()
def show(api: Connected, evaluation: Id, json: Json = False) -> None:
    """Wait for an evaluation to end, and show its scores."""
    _present(api, api.get(route("evaluations", evaluation), Evaluation), json=json)


@group.command()
def remove(api: Connected, evaluation: Id) -> None:
    """Delete an evaluation, and cancel it if it has not ended."""
    inferences.remove(api, "evaluation", evaluation)


def _present(api: Api, found: Evaluation, *, json: bool) -> None:
    for warning in found.warnings:
        remark(warning)
    found = inferences.await_inference(api, "evaluation", found)
    inferences.demand_success("evaluation", found)
    if json:
        return print_json(found)
    segmenter = "macro_dice" in found.metrics
    size = f"{found.example_count:,}, the {found.split} split of {found.dataset}"
    print_fields(
        [
            ("id", found.id),
            ("checkpoint", f"{found.checkpoint[:8]}, of epoch {found.epoch}"),
            ("cases" if segmenter else "examples", size),
            ("tta", found.tta),
            *found.metrics.items(),
        ]
    )
    print()
    if segmenter:
        return _print_worst_cases(api, found)
    confusion = api.get(route("evaluations", found.id, "confusion"), Confusion)
    rows = ((c.name, c.support, c.precision, c.recall, c.f1) for c in confusion.per_class)
    return print_table(("CLASS", "EXAMPLES", "PRECISION", "RECALL", "F1"), rows, "No classes.")


def _print_worst_cases(api: Api, evaluation: Evaluation) -> None:
    path = route("evaluations", evaluation.id, "examples")
    cases = api.items(path, ScoredCase, _WORST_CASES, sort="dice")
    names = [cell(name) for case in cases[:1] for name in (*case.class_dice, *case.region_dice)]
    rows = (
        (case.source, case.dice, *case.class_dice.values(), *case.region_dice.values())
        for case in cases
    )
    print_table(("WORST CASES", "DICE", *names), rows, "No cases.")
