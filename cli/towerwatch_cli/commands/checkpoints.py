"""`towerwatch checkpoints`, `download`, `pin` and `unpin`."""

from pathlib import Path
from typing import Annotated

import typer

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.checkpoints import Checkpoint
from towerwatch.wire.runs import Run
from towerwatch.wording import counted
from towerwatch_cli import downloading
from towerwatch_cli.following import follow_checkpoints
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, Json, Overwrite, RunId, option
from towerwatch_cli.output import cell, file_size, print_json, print_table, say

app = Commands()

CheckpointId = Annotated[
    str, typer.Argument(help="A checkpoint's id or its start, best or latest.")
]


_HEADER = ("ID", "KIND", "EPOCH", "STEP", "SCORE", "SIZE", "")
_FOLLOWED_ROW = "{:8}  {:6}  {:5}  {:8}  {:9}  {:8}  {}"
"""Rows that are still to come cannot be measured."""


@app.command()
def checkpoints(
    api: Connected,
    run: RunId,
    follow: Annotated[
        bool, option("--follow", "Print each new one too, until the run ends.", "-f")
    ] = False,
    json: Json = False,
) -> None:
    """List a run's kept checkpoints."""
    if follow:
        return _follow(api, api.get(route("runs", run), Run), json=json)
    kept = api.items(route("runs", run, "checkpoints"), Checkpoint)
    if json:
        return print_json(kept)
    return print_table(_HEADER, map(_row, kept), "This run has no checkpoint yet.")


@app.command()
def download(
    api: Connected,
    run: RunId,
    checkpoint: Annotated[
        str | None, option("--checkpoint", "An id, best or latest. Default: best.")
    ] = None,
    every: Annotated[
        bool, option("--all", f"Save every kept model, and the index {downloading.INDEX}.")
    ] = False,
    output: Annotated[
        Path, option("--output", "A folder, or a name that ends in .keras.", "-o")
    ] = Path(),
    overwrite: Overwrite = False,
) -> None:
    """Save the best model, and the card that says how to feed it."""
    named = output.suffix == ".keras"
    if every:
        if checkpoint or named:
            raise TowerwatchError("--all takes no --checkpoint, and a folder as its --output.")
        count = downloading.save_all(api, run, output, overwrite=overwrite)
        index = output / downloading.INDEX
        return say(f"Saved {counted(count, 'model')}. {index} names the best.")
    chosen = downloading.with_model(api, run, checkpoint or "best")
    model = output if named else output / "model.keras"
    card = downloading.card_beside(output) if named else output / "card.json"
    downloading.require_room([model, card], overwrite=overwrite)
    downloading.save(api, run, chosen, model, card)
    return say(f"Saved {model} and {card}, from epoch {chosen.epoch}.")


@app.command()
def pin(api: Connected, run: RunId, checkpoint: CheckpointId = "best") -> None:
    """Keep a checkpoint from ever being pruned."""
    _set_pinned(api, run, checkpoint, pinned=True)


@app.command()
def unpin(api: Connected, run: RunId, checkpoint: CheckpointId) -> None:
    """Let a checkpoint be pruned again, which may happen at once."""
    _set_pinned(api, run, checkpoint, pinned=False)


def _set_pinned(api: Api, run: str, checkpoint: str, *, pinned: bool) -> None:
    path = route("runs", run, "checkpoints", checkpoint)
    changed = api.patch(path, Checkpoint, {"pinned": pinned})
    say(f"{'Pinned' if pinned else 'Unpinned'} {changed.id[:8]}, of step {changed.step}.")


def _follow(api: Api, run: Run, *, json: bool) -> None:
    if not json:
        say(_FOLLOWED_ROW.format(*_HEADER).rstrip())
    for one in follow_checkpoints(api, run):
        line = one.model_dump_json() if json else _FOLLOWED_ROW.format(*map(cell, _row(one)))
        say(line.rstrip())


def _row(one: Checkpoint) -> tuple[object, ...]:
    marks = " ".join(["best"] * one.best + ["pinned"] * one.pinned)
    return one.id[:8], one.kind, one.epoch, one.step, one.value, file_size(one.size), marks
