"""`towerwatch up`, `server` and `worker`. Each imports its part only when it runs."""

from dataclasses import replace
from typing import Annotated

from towerwatch.connection import DEFAULT_SERVER, chosen_token, server_url
from towerwatch_cli import parts
from towerwatch_cli.groups import Commands
from towerwatch_cli.logs import Logging, start_logging
from towerwatch_cli.options import Server, Token, option
from towerwatch_cli.server_options import Serving
from towerwatch_cli.worker_options import Working

app = Commands()


@app.command()
def up(
    serving: Serving,
    working: Working,
    logs: Logging,
    demo: Annotated[bool, option("--demo", "Import a small data set and queue some runs.")] = False,
) -> None:
    """Run a server and a worker, and restart either if it dies."""
    from towerwatch_cli.up import run_both

    start_logging(logs)
    run_both(serving, working, logs, demo=demo)


@app.command()
def server(settings: Serving, logs: Logging) -> None:
    """Run the server alone."""
    start_logging(logs)
    parts.run_server(settings)


@app.command()
def worker(
    settings: Working,
    logs: Logging,
    server: Server = DEFAULT_SERVER,
    token: Token = None,
    once: Annotated[bool, option("--once", "Take one job, see it through, and exit.")] = False,
    idle_seconds: Annotated[
        float | None, option("--idle-seconds", "Exit after this long without a job.", min=0)
    ] = None,
) -> None:
    """Run a worker alone."""
    start_logging(logs)
    settings = replace(settings, server=server_url(server), token=chosen_token(token))
    parts.run_worker(replace(settings, once=once, idle_seconds=idle_seconds))
