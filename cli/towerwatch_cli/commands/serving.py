"""`towerwatch up`, `server` and `worker`. Each imports its part only when it runs."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from towerwatch.connection import DEFAULT_SERVER, chosen_token, server_url
from towerwatch_cli import parts
from towerwatch_cli.groups import Commands
from towerwatch_cli.logs import Logging, start_logging
from towerwatch_cli.options import Server, Token, option
from towerwatch_cli.server_options import Serving
from towerwatch_cli.token_files import read_or_make_token, read_token
from towerwatch_cli.worker_options import Working
from towerwatch_server.settings import GivenToken

app = Commands()

WorkerTokenFile = Annotated[
    Path | None,
    option(
        "--worker-token-file",
        "Let workers in with the token in this file, which is made if missing. Implies --auth.",
        metavar="FILE",
    ),
]
TokenFile = Annotated[
    Path | None, option("--token-file", "Read the token here, in place of --token.", metavar="FILE")
]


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
def server(settings: Serving, logs: Logging, worker_token_file: WorkerTokenFile = None) -> None:
    """Run the server alone."""
    start_logging(logs)
    if worker_token_file:
        given = GivenToken("worker", "worker", read_or_make_token(worker_token_file))
        settings = replace(settings, auth=True, given_tokens=(given,))
    parts.run_server(settings)


@app.command()
def worker(
    settings: Working,
    logs: Logging,
    server: Server = DEFAULT_SERVER,
    token: Token = None,
    token_file: TokenFile = None,
    once: Annotated[bool, option("--once", "Take one job, see it through, and exit.")] = False,
    idle_seconds: Annotated[
        float | None, option("--idle-seconds", "Exit after this long without a job.", min=0)
    ] = None,
) -> None:
    """Run a worker alone."""
    start_logging(logs)
    token = read_token(token_file) if token_file else chosen_token(token)
    settings = replace(settings, server=server_url(server), token=token)
    parts.run_worker(replace(settings, once=once, idle_seconds=idle_seconds))
