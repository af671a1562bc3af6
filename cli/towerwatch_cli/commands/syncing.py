"""`towerwatch sync`: send what tracked scripts have left on disk."""

from pathlib import Path
from typing import Annotated

import typer

from towerwatch.tracking import leftovers
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Token, option
from towerwatch_cli.output import say

app = Commands()


@app.command()
def sync(
    folder: Annotated[Path | None, typer.Argument(help="A spool, or one run's part of it.")] = None,
    to: Annotated[
        str | None, option("--to", "Default: the server that each script named.", metavar="URL")
    ] = None,
    token: Token = None,
) -> None:
    """Send what tracked scripts have left on disk."""
    leftovers.sync(folder, to, token, say)
