"""Run the server or the worker in this process: as a command of its own, or as a part of `up`."""

import os
import signal
import sys
import threading

from pydantic import TypeAdapter

from towerwatch.connection import TowerwatchError
from towerwatch_cli.failures import reported_plainly
from towerwatch_cli.loading import loading
from towerwatch_cli.logs import LogSettings, start_logging
from towerwatch_cli.output import say
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings
from towerwatch_worker.supervisor.settings import WorkerSettings

READY = "Towerwatch is at "
FIRST_TOKEN = "This server requires tokens. Its first admin's is "


def run_server(settings: ServerSettings) -> None:
    with loading():
        from towerwatch_server.serve import serve

    try:
        serve(settings, _show_first_token, lambda url: say(READY + url))
    except StartupError as error:
        raise TowerwatchError(str(error)) from error


def _show_first_token(token: str) -> None:
    say(f"{FIRST_TOKEN}{token}")
    say("Keep it: it is not shown again. Sign in with it, and make others with `towerwatch token`.")


def run_worker(settings: WorkerSettings) -> None:
    with loading():
        from towerwatch_worker.supervisor.work import work

    work(settings)


def _run_for_up(logs: str, part: str) -> None:
    """The settings come on standard input, where `ps` cannot show a database's password."""
    start_logging(TypeAdapter(LogSettings).validate_json(logs))
    settings = sys.stdin.buffer.readline()
    threading.Thread(target=_stop_when_up_is_gone, daemon=True).start()
    with reported_plainly():
        if part == "server":
            run_server(TypeAdapter(ServerSettings).validate_json(settings))
        else:
            run_worker(TypeAdapter(WorkerSettings).validate_json(settings))


def _stop_when_up_is_gone() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    _run_for_up(*sys.argv[1:])
