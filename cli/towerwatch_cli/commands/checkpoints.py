"""`towerwatch checkpoints`, `download`, `pin` and `unpin`."""

from pathlib import Path
from typing import Annotated

import typer

from towerwatch.api import Api, route
from towerwatch.connection import DEFAULT_SERVER, TowerwatchError
from towerwatch.wire.checkpoints import Checkpoint
from towerwatch_cli.options import Json, RunId, Server, option
from towerwatch_cli.output import file_size, print_json, print_table, say
from towerwatch_cli.progress import transfer_bar

app = typer.Typer()

CheckpointId = Annotated[
    str, typer.Argument(help="A checkpoint's id or its start, best or latest.")
]


@app.command()
def checkpoints(run: RunId, server: Server = DEFAULT_SERVER, json: Json = False) -> None:
    """List a run's kept checkpoints."""
    kept = Api(server).items(route("runs", run, "checkpoints"), Checkpoint)
    if json:
        return print_json(kept)
    rows = (
        (
            *(one.id[:8], one.kind, one.epoch, one.step, one.value, file_size(one.size)),
            " ".join(["best"] * one.best + ["pinned"] * one.pinned),
        )
        for one in kept
    )
    header = ("ID", "KIND", "EPOCH", "STEP", "SCORE", "SIZE", "")
    return print_table(header, rows, "This run has no checkpoint yet.")


@app.command()
def download(
    run: RunId,
    checkpoint: Annotated[str, option("--checkpoint", "An id, best or latest.")] = "best",
    output: Annotated[
        Path, option("--output", "A folder, or a name that ends in .keras.", "-o")
    ] = Path(),
    overwrite: Annotated[bool, option("--overwrite", "Replace files that exist.")] = False,
    server: Server = DEFAULT_SERVER,
) -> None:
    """Save the best model, and the card that says how to feed it."""
    api = Api(server)
    chosen = _with_model(api, run, checkpoint)
    named = output.suffix == ".keras"
    model = output if named else output / "model.keras"
    card = output.with_suffix(".card.json") if named else output / "card.json"
    for file in (model, card):
        if file.exists() and not overwrite:
            raise TowerwatchError(f"{file} exists. Choose another --output, or pass --overwrite.")
    model.parent.mkdir(parents=True, exist_ok=True)

    # By id: `best` may move on between the two files.
    with api.stream(route("runs", run, "checkpoints", chosen.id, "card.json")) as response:
        description = response.read()
    with transfer_bar() as bar:
        task = bar.add_task("downloading", total=chosen.size)
        path = route("runs", run, "checkpoints", chosen.id, "model.keras")
        api.download(path, model, chosen.sha256, lambda done: bar.update(task, completed=done))
    card.write_bytes(description)
    say(f"Saved {model} and {card}, from epoch {chosen.epoch}.")


@app.command()
def pin(run: RunId, checkpoint: CheckpointId = "best", server: Server = DEFAULT_SERVER) -> None:
    """Keep a checkpoint from ever being pruned."""
    _set_pinned(server, run, checkpoint, pinned=True)


@app.command()
def unpin(run: RunId, checkpoint: CheckpointId, server: Server = DEFAULT_SERVER) -> None:
    """Let a checkpoint be pruned again, which may happen at once."""
    _set_pinned(server, run, checkpoint, pinned=False)


def _set_pinned(server: str, run: str, checkpoint: str, *, pinned: bool) -> None:
    path = route("runs", run, "checkpoints", checkpoint)
    changed = Api(server).patch(path, Checkpoint, {"pinned": pinned})
    say(f"{'Pinned' if pinned else 'Unpinned'} {changed.id[:8]}, of step {changed.step}.")


def _with_model(api: Api, run: str, checkpoint: str) -> Checkpoint:
    if checkpoint != "latest":
        return api.get(route("runs", run, "checkpoints", checkpoint), Checkpoint)
    kept = api.items(route("runs", run, "checkpoints"), Checkpoint)
    if not (scored := [one for one in kept if one.kind == "scored"]):
        raise TowerwatchError("This run has no model yet: the first comes at an epoch's end.")
    return scored[-1]
