"""`towerwatch examples`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import typer
from pydantic import RootModel

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.cases import ScoredCase
from towerwatch.wire.examples import (
    CaseEpoch,
    CaseHistory,
    EpochPage,
    ExampleEpoch,
    ExampleHistory,
    RecordedExample,
    TrainingCase,
)
from towerwatch_cli.downloading import download, require_room
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, Json, Overwrite, RunId, list_limit, option
from towerwatch_cli.output import cell, print_json, print_table, remark, say

app = Commands()

_Listed = RecordedExample | ScoredCase | TrainingCase
_FILTERS = ("label", "prediction", "wrong", "sort")
_LISTED = 20
_FORMATS = {".csv": "examples.csv", ".h5": "examples.h5", ".hdf5": "examples.h5"}
_COLUMNS = ("source", "label", "prediction", "probability", "loss", "margin", "mean_margin", "dice")


@app.command()
def examples(
    api: Connected,
    run: RunId,
    index: Annotated[
        int | None, typer.Argument(min=0, help="Show this example over the epochs.")
    ] = None,
    split: Annotated[
        str | None,
        option("--split", "train or validation. Default: validation; by suspicion, train."),
    ] = None,
    epoch: Annotated[
        str | None, option("--epoch", "A number, or with --output all. Default: the latest.")
    ] = None,
    label: Annotated[str | None, option("--label", "Only pictures of this class.")] = None,
    prediction: Annotated[
        str | None, option("--prediction", "Only pictures taken for this class.")
    ] = None,
    wrong: Annotated[bool, option("--wrong", "Only pictures taken for another class.")] = False,
    sort: Annotated[
        str | None, option("--sort", "Worst first, by loss, dice, or suspicion of a wrong label.")
    ] = None,
    limit: Annotated[
        int | None, list_limit(f"How many to list. Default: {_LISTED}.", min=1)
    ] = None,
    output: Annotated[
        Path | None, option("--output", "Save them all, in a .csv or .h5 file.", "-o")
    ] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """List what a run made of its examples, follow one over the epochs, or save them."""
    asked = dict(zip(_FILTERS, (label, prediction, wrong or None, sort), strict=True))
    asked |= {"split": split, "epoch": epoch}
    query = {name: value for name, value in asked.items() if value is not None}
    if index is not None:
        _refuse({**query, "limit": limit, "output": output}, "One example's history")
        return _print_history(api, run, index, json=json)
    if output is not None:
        _refuse({"limit": limit, "json": json or None}, "--output saves every example, and")
        return _save(api, run, query, output, overwrite=overwrite)
    if epoch == "all":
        raise TowerwatchError("A list is of one epoch. Save them all with --output examples.csv.")
    return _print_list(api, run, query, limit or _LISTED, json=json)


def _refuse(options: Mapping[str, object], what: str) -> None:
    if given := [f"--{name}" for name, value in options.items() if value is not None]:
        raise TowerwatchError(f"{what} takes no {' or '.join(given)}.")


def _print_list(api: Api, run: str, query: dict[str, Any], limit: int, *, json: bool) -> None:
    path, head = route("runs", run, "examples"), _head(api, run, query)
    items = head.items and api.items(
        path, type(head.items[0]), limit, **query | {"epoch": head.epoch}
    )
    if json:
        return print_json(items)
    _print_figures("index", items, f"No {head.split} example matches in epoch {head.epoch}.")
    if items:
        remark(f"{len(items):,} of {head.total:,} {head.split} examples, in epoch {head.epoch}.")
    return None


def _head(api: Api, run: str, query: Mapping[str, Any]) -> EpochPage[_Listed]:
    """It tells which epoch is the latest, so that all later requests can name that."""
    return api.get(route("runs", run, "examples"), EpochPage[_Listed], limit=1, **query)


def _print_history(api: Api, run: str, index: int, *, json: bool) -> None:
    path = route("runs", run, "examples", str(index))
    history = api.get(path, RootModel[ExampleHistory | CaseHistory]).root
    if json:
        return print_json(history)
    labelled = f", labelled {cell(history.label)}" if isinstance(history, ExampleHistory) else ""
    remark(f"{cell(history.source)}, in {history.split}{labelled}.")
    return _print_figures("epoch", history.epochs, "No epoch has met it.")


def _print_figures(
    first: str, items: Sequence[_Listed | ExampleEpoch | CaseEpoch], empty: str
) -> None:
    header: list[str] = []
    rows = []
    for fields in map(dict, items):
        names = [name for name in (first, *_COLUMNS) if name in fields]
        parts = [
            pair for by in ("class", "region") for pair in (fields.get(f"{by}_dice") or {}).items()
        ]
        header = [*map(str.upper, names), *(cell(name) for name, _ in parts)]
        rows.append([*(fields[name] for name in names), *(dice for _, dice in parts)])
    print_table(header, rows, empty)


def _save(api: Api, run: str, query: dict[str, Any], output: Path, *, overwrite: bool) -> None:
    if (name := _FORMATS.get(output.suffix.lower())) is None:
        raise TowerwatchError(f"--output must end in {', '.join(_FORMATS)}, not {output.name!r}.")
    if name == "examples.h5":
        _refuse({one: query.get(one) for one in _FILTERS}, "HDF5 holds every example, and")
    require_room([output], overwrite=overwrite)
    every = query.get("epoch") == "all"
    head = _head(api, run, query | {"epoch": None} if every else query)
    path = f"{route('runs', run, name)}?{urlencode({'epoch': head.epoch} | query)}"
    download(api, path, output)
    span = "up to" if every else "of"
    say(f"Saved {output}: the {head.split} examples {span} epoch {head.epoch}.")
