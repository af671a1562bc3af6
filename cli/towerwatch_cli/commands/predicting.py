"""`towerwatch predict`, and `towerwatch prediction`: list, show and remove."""

from pathlib import Path
from typing import Annotated

import typer

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.predictions import NewPrediction, Prediction, PredictionItem
from towerwatch_cli import inferences, masks
from towerwatch_cli.downloading import download, require_room, segments, with_model
from towerwatch_cli.groups import Commands
from towerwatch_cli.inferences import Id, Views
from towerwatch_cli.options import (
    CheckpointChoice,
    Connected,
    Json,
    Overwrite,
    RunId,
    option,
)
from towerwatch_cli.output import print_json, print_table, remark
from towerwatch_cli.packing import parcel_of_several, with_progress

app = Commands()
group = Commands(help="List, show and remove predictions.", no_args_is_help=True)
app.add_typer(group, name="prediction")

Csv = Annotated[Path | None, option("--csv", "Save every item in this file.", metavar="FILE")]
Folder = Annotated[
    Path | None, option("--output", "The folder for a segmenter's masks.", "-o", metavar="FOLDER")
]

_DEFAULTS = NewPrediction(upload="")
_MOST_IN_A_TABLE = 1000
_CLASSIFIES = "classifies pictures"


@app.command()
def predict(
    api: Connected,
    run: RunId,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files and folders, or one archive.")
    ],
    checkpoint: CheckpointChoice = "best",
    top: Annotated[
        int | None, option("--top", f"How many classes to give. Default: {_DEFAULTS.top}.", min=1)
    ] = None,
    embedding: Annotated[bool, option("--embedding", "Also give the feature vector.")] = False,
    tta: Views = None,
    csv: Csv = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Classify pictures, or segment scans, with a run's model."""
    # These come before the upload, which may be long.
    segmenter = segments(api, run, with_model(api, run, checkpoint))
    if segmenter:
        _refuse(
            {"--top": top, "--embedding": embedding, "--tta ten_crop": tta == "ten_crop"},
            "segments scans",
        )
    else:
        _refuse({"--output": output}, _CLASSIFIES)
    if embedding and not (csv or json):
        raise TowerwatchError("An embedding does not fit in a table. Add --csv FILE or --json.")
    require_room([csv] if csv else [], overwrite=overwrite)
    masks.require_folder(output)

    parcel = parcel_of_several(paths)
    request = {
        "upload": api.upload(parcel.filename, with_progress(parcel), parcel.size).id,
        **({"top": top} if top else {}),
        "embedding": embedding,
        "tta": tta,
    }
    path = route("runs", run, "checkpoints", checkpoint, "predictions")
    prediction = api.create(path, Prediction, request)
    if segmenter:
        output = output or Path(f"masks-{prediction.id[:8]}")
    _present(api, prediction, csv, output, overwrite=overwrite, json=json)


@group.command("list")
def list_predictions(api: Connected, run: RunId, json: Json = False) -> None:
    """List a run's predictions, newest first."""
    found = api.items(route("runs", run, "predictions"), Prediction)
    if json:
        return print_json(found)
    header = ("ID", "FILE", "EPOCH", "STATE", "ITEMS", "ERRORS", "CREATED", "WHY")
    rows = (
        (
            *(one.id[:8], one.filename, one.epoch, one.state, one.item_count, one.error_count),
            *(one.created_at, one.state_reason or ""),
        )
        for one in found
    )
    return print_table(header, rows, "This run has no predictions.")


@group.command()
def show(
    api: Connected,
    prediction: Id,
    csv: Csv = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Wait for a prediction to end, and show its items."""
    require_room([csv] if csv else [], overwrite=overwrite)
    masks.require_folder(output)
    found = api.get(route("predictions", prediction), Prediction)
    _present(api, found, csv, output, overwrite=overwrite, json=json)


@group.command()
def remove(api: Connected, prediction: Id) -> None:
    """Delete a prediction, and cancel it if it has not ended."""
    inferences.remove(api, "prediction", prediction)


def _refuse(flags: dict[str, object], job: str) -> None:
    if given := [flag for flag, value in flags.items() if value]:
        raise TowerwatchError(f"This run's model {job}. Leave out {' and '.join(given)}.")


def _present(
    api: Api,
    prediction: Prediction,
    csv: Path | None,
    folder: Path | None,
    *,
    overwrite: bool,
    json: bool,
) -> None:
    prediction = inferences.await_inference(api, "prediction", prediction)
    inferences.demand_success("prediction", prediction)
    path = route("predictions", prediction.id, "items")
    # A prediction that succeeded has a result, so one is among this many items.
    sample = api.items(path, PredictionItem, prediction.error_count + 1)
    if not (segmenter := any(item.shape for item in sample)):
        _refuse({"--output": folder}, _CLASSIFIES)
    if csv:
        download(api, f"{path}.csv", csv)

    short, count, errors = prediction.id[:8], prediction.item_count, prediction.error_count
    summary = f"Prediction {short}, by the model of epoch {prediction.epoch}: {count - errors:,} "
    summary += "segmented" if segmenter else "classified"
    summary += f", {errors:,} failed" * bool(errors) + "." + f" Saved {csv}." * bool(csv)
    if segmenter:
        cases = masks.collect(api, prediction, folder, overwrite=overwrite)
        if json:
            print_json(cases)
        elif not csv:
            masks.print_structures(cases)
        for case in cases:
            for warning in case.warnings:
                remark(f"Warning: {case.source}: {warning}")
        hint = f" For the masks: towerwatch prediction show {short} --output FOLDER"
        summary += f" The masks are in {folder}." if folder else hint
    elif json:
        print_json(api.items(path, PredictionItem))
    elif not csv:
        rows = map(_row, api.items(path, PredictionItem, _MOST_IN_A_TABLE))
        print_table(("SOURCE", "PREDICTION", "PROBABILITY", "THEN"), rows, "There are no items.")
        hint = f" The table is cut short. For all: towerwatch prediction show {short} --csv FILE"
        summary += hint * (count > _MOST_IN_A_TABLE)
    remark(summary)


def _row(item: PredictionItem) -> tuple[object, ...]:
    if item.error is not None:
        return item.source, None, None, item.error
    others = ", ".join(f"{one.label} {one.probability:.4f}" for one in item.top[1:])
    return item.source, item.prediction, f"{item.probability:.4f}", others
