"""`towerwatch cancel`, `pause`, `resume`, `delete` and `undelete`."""

from typing import Annotated

import typer

from towerwatch.api import Api, route
from towerwatch.connection import DEFAULT_SERVER
from towerwatch.wire.runs import Run
from towerwatch_cli.options import RunId, Server, option
from towerwatch_cli.output import say

app = typer.Typer()


@app.command()
def cancel(run: RunId, server: Server = DEFAULT_SERVER) -> None:
    """End a run. One that is training writes a last checkpoint first."""
    _act(server, run, "cancel", once_stopped="cancelled")


@app.command()
def pause(run: RunId, server: Server = DEFAULT_SERVER) -> None:
    """Checkpoint a run and free its devices, until it is resumed."""
    _act(server, run, "pause", once_stopped="paused")


@app.command()
def resume(run: RunId, server: Server = DEFAULT_SERVER) -> None:
    """Put a paused run back in the queue."""
    _act(server, run, "resume")


@app.command()
def delete(
    run: RunId,
    purge: Annotated[bool, option("--purge", "Delete it for good.")] = False,
    server: Server = DEFAULT_SERVER,
) -> None:
    """Move a run to the trash, cancelling it if it has not ended."""
    api = Api(server)
    found = api.get(route("runs", run), Run)
    api.delete(route("runs", found.id), purge=purge)
    undo = f"is in the trash. To undo this: towerwatch undelete {found.id[:8]}"
    say(f"{found.name} {'is deleted for good.' if purge else undo}")


@app.command()
def undelete(run: RunId, server: Server = DEFAULT_SERVER) -> None:
    """Take a run out of the trash."""
    say(f"{Api(server).post(route('runs', run, 'restore'), Run).name} is out of the trash.")


def _act(server: str, run: str, action: str, once_stopped: str | None = None) -> None:
    changed = Api(server).post(route("runs", run, action), Run)
    if once_stopped and changed.state == "running":
        say(f"{changed.name} will be {once_stopped} once it has checkpointed.")
    else:
        say(f"{changed.name} is {changed.state}.")
