"""`towerwatch cancel`, `pause`, `resume`, `delete` and `undelete`."""

from typing import Annotated

from towerwatch.api import Api, route
from towerwatch.wire.runs import Run
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, RunId, option
from towerwatch_cli.output import say

app = Commands()


@app.command()
def cancel(api: Connected, run: RunId) -> None:
    """End a run. One that is training writes a last checkpoint first."""
    _act(api, run, "cancel", once_stopped="cancelled")


@app.command()
def pause(api: Connected, run: RunId) -> None:
    """Checkpoint a run and free its devices, until it is resumed."""
    _act(api, run, "pause", once_stopped="paused")


@app.command()
def resume(api: Connected, run: RunId) -> None:
    """Put a paused run back in the queue."""
    _act(api, run, "resume")


@app.command()
def delete(
    api: Connected,
    run: RunId,
    purge: Annotated[bool, option("--purge", "Delete it for good.")] = False,
) -> None:
    """Move a run to the trash, cancelling it if it has not ended."""
    found = api.get(route("runs", run), Run)
    api.delete(route("runs", found.id), purge=purge)
    undo = f"is in the trash. To undo this: towerwatch undelete {found.id[:8]}"
    say(f"{found.name} {'is deleted for good.' if purge else undo}")


@app.command()
def undelete(api: Connected, run: RunId) -> None:
    """Take a run out of the trash."""
    say(f"{api.post(route('runs', run, 'restore'), Run).name} is out of the trash.")


def _act(api: Api, run: str, action: str, once_stopped: str | None = None) -> None:
    changed = api.post(route("runs", run, action), Run)
    if once_stopped and changed.state == "running":
        say(f"{changed.name} will be {once_stopped} once it has checkpointed.")
    else:
        say(f"{changed.name} is {changed.state}.")
