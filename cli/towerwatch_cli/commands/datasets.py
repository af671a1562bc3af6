"""`towerwatch dataset`: add, list, show and remove."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.datasets import DEFAULT_MAX_SIDE, Dataset, ImportOptions, Layout, NewDataset
from towerwatch_cli.dataset_report import address, print_report
from towerwatch_cli.groups import Commands
from towerwatch_cli.import_flags import normalizations, numbers, pairs, words
from towerwatch_cli.options import Connected, Json, option
from towerwatch_cli.output import file_size, print_json, print_table, remark, say
from towerwatch_cli.packing import parcel_of, with_progress
from towerwatch_cli.waiting import Unfinished, await_end

app = Commands(help="Import and look at data sets.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="NAME for the newest version, or NAME@VERSION.")]

_DEFAULTS = ImportOptions()
_picture = partial(option, rich_help_panel="Pictures")
_volume = partial(option, rich_help_panel="Volumes")


@app.command()
def add(
    api: Connected,
    name: Annotated[str, typer.Argument(help="A name that exists gets a new version.")],
    path: Annotated[
        Path,
        typer.Argument(help="A folder or an archive of pictures or NIfTI files, or TFRecords."),
    ],
    on_worker: Annotated[
        bool, option("--on-worker", "Upload nothing: PATH is under a worker's --data-root.")
    ] = False,
    validation_fraction: Annotated[
        float, option("--validation-fraction", "The share held out, without a validation folder.")
    ] = _DEFAULTS.validation_fraction,
    group_pattern: Annotated[
        str | None,
        option(
            "--group-pattern",
            "Its first group names the subject, who stays in one split.",
            metavar="REGEX",
        ),
    ] = None,
    group_size: Annotated[
        int | None,
        option("--group-size", "The group is a number; this many in a row are one subject."),
    ] = None,
    layout: Annotated[
        Layout | None, option("--layout", "Where the labels are, if that is in doubt.")
    ] = None,
    classes: Annotated[
        str | None,
        option("--classes", "Names for TFRecords' labels or masks' values.", metavar="A,B,..."),
    ] = None,
    max_side: Annotated[
        int | None,
        _picture("--max-side", f"Shrink to this many pixels a side. Default: {DEFAULT_MAX_SIDE}."),
    ] = None,
    manifest: Annotated[
        str | None, _picture("--manifest", "The table that is the manifest.", metavar="FILE")
    ] = None,
    path_column: Annotated[
        str | None, _picture("--path-column", "The manifest's column of paths: heading or number.")
    ] = None,
    label_column: Annotated[
        str | None, _picture("--label-column", "The manifest's column of labels.")
    ] = None,
    mask: Annotated[
        str | None, _volume("--mask", "The mask's file in each case's folder.", metavar="NAME")
    ] = None,
    label_map: Annotated[
        list[str] | None,
        _volume(
            "--label-map", "Renumber or merge masks' values. May be repeated.", metavar="4=3,..."
        ),
    ] = None,
    modalities: Annotated[
        str | None,
        _volume("--modalities", "Choose and order them, or name all channels.", metavar="A,B,..."),
    ] = None,
    normalization: Annotated[
        str | None,
        _volume("--normalization", "zscore, nonzero, ct or none: one, or one for each modality."),
    ] = None,
    ct_window: Annotated[
        str | None, _volume("--ct-window", "The values that become -1 and 1.", metavar="LOW,HIGH")
    ] = None,
    spacing: Annotated[
        str | None,
        _volume("--spacing", "Resample to this, in mm. Default: the median.", metavar="X,Y,Z"),
    ] = None,
    shape: Annotated[
        str | None, _volume("--shape", "Of the volumes in TFRecords.", metavar="X,Y,Z")
    ] = None,
    json: Json = False,
) -> None:
    """Import pictures or volumes as a data set, and wait for the result."""
    request = {
        "name": name,
        "validation_fraction": validation_fraction,
        "max_side": max_side,
        "layout": layout,
        "manifest": manifest,
        "path_column": path_column,
        "label_column": label_column,
        "group_pattern": group_pattern,
        "group_size": group_size,
        "classes": words(classes),
        "mask": mask,
        "label_map": pairs(label_map),
        "modalities": words(modalities),
        "normalization": normalizations(normalization),
        "ct_window": numbers(ct_window),
        "spacing": sides * 3 if (sides := numbers(spacing)) and len(sides) == 1 else sides,
        "shape": numbers(shape),
    }
    source = {"path": str(path)} if on_worker else {"upload": ""}
    try:  # Before the upload, which may be long.
        NewDataset.model_validate(request | source)
    except ValidationError as error:
        first = error.errors()[0]
        message = first["msg"].removeprefix("Value error, ")
        raise TowerwatchError(": ".join([*map(str, first["loc"][:1]), message])) from error

    if not on_worker:
        parcel = parcel_of(path)
        source = {"upload": api.upload(parcel.filename, with_progress(parcel), parcel.size).id}
    dataset = api.create("/datasets", Dataset, request | source)
    try:
        dataset = await_import(api, dataset)
    except KeyboardInterrupt:
        target = shlex.quote(address(dataset))
        remark(f"The import goes on. To cancel it: towerwatch dataset remove {target}")
        raise
    if dataset.state == "failed":
        more = f"\nThe files at fault: towerwatch dataset show {address(dataset)}"
        raise TowerwatchError(
            f"The import failed: {dataset.error}" + more * bool(dataset.problem_count)
        )
    _print_dataset(api, dataset, brief=True, json=json)


@app.command("list")
def list_datasets(api: Connected, json: Json = False) -> None:
    """List every version of every data set."""
    datasets = api.items("/datasets", Dataset)
    if json:
        return print_json(datasets)
    header = ("NAME", "STATE", "CLASSES", "TRAIN", "VALIDATION", "SIZE", "PROBLEMS")
    rows = (
        (
            address(dataset),
            dataset.state,
            len(dataset.classes),
            dataset.splits.get("train"),
            dataset.splits.get("validation"),
            file_size(dataset.size_bytes),
            dataset.problem_count,
        )
        for dataset in datasets
    )
    return print_table(header, rows, "No data sets yet: towerwatch dataset add NAME FOLDER")


@app.command()
def show(api: Connected, name: Name, json: Json = False) -> None:
    """Show a data set's class counts and splits, and every problem its import found."""
    _print_dataset(api, api.get(route("datasets", name), Dataset), brief=False, json=json)


@app.command()
def remove(
    api: Connected,
    name: Name,
    force: Annotated[bool, option("--force", "Even if finished runs were trained on it.")] = False,
) -> None:
    """Delete one version of a data set, or cancel its import."""
    version = address(api.get(route("datasets", name), Dataset))
    api.delete(route("datasets", version), force=force)
    say(f"Removed {version}.")


def await_import(api: Api, dataset: Dataset) -> Dataset:
    def status(found: Dataset) -> Unfinished | None:
        delay = found.waiting_for and f"The import is waiting: {found.waiting_for}"
        return Unfinished(found.progress, delay) if found.state == "importing" else None

    return await_end(api, route("datasets", address(dataset)), dataset, "importing", status)


def _print_dataset(api: Api, dataset: Dataset, *, brief: bool, json: bool) -> None:
    if json:
        print_json(dataset)
    else:
        print_report(api, dataset, brief=brief)
