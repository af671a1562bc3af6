"""Deliver the spools of scripts that have ended."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from towerwatch.api import Api
from towerwatch.connection import TowerwatchError, UnreachableError
from towerwatch.tracking.delivery import Delivery
from towerwatch.tracking.spool import ENDING, HEADER, Spool, roots

_HANDOVER_SECONDS = 5.0


def sync(
    folder: Path | None, server: str | None, token: str | None, say: Callable[[str], None]
) -> None:
    """Raises `TowerwatchError`, once it has tried them all, if anything was not stored."""
    if folder is not None and not folder.is_dir():
        raise TowerwatchError(f"{folder} is not a folder.")
    found = [folder] if folder and (folder / HEADER).exists() else _find(folder)
    failures, stuck = [], set()
    for one in found:
        # A run's later sessions wait for its earlier ones.
        if (run := one.name.partition("-")[0]) in stuck:
            continue
        try:
            delivery = _deliver(one, server, token)
        except TowerwatchError as error:
            stuck.add(run)
            failures.append(f"{one} stays on disk. {error}")
            continue
        if delivery is None:
            say(f"{one} is being sent by another process.")
        elif delivery.refusals:
            failures.append(
                f"Run {run} was sent, but the server refused {delivery.refusals} items."
            )
        else:
            say(f"Sent run {delivery.spool.header.run}.")
    if failures:
        raise TowerwatchError("\n".join(failures))
    if not found:
        say("Nothing is waiting to be sent.")


def send_earlier_sessions(
    run: str, server: str, token: str | None, before: Path | None = None
) -> None:
    """What a resumed run left here last time goes first, as it ends with that session's end."""
    for folder in _find(None):
        if folder.name.startswith(run) and (before is None or folder.name < before.name):
            _deliver(folder, server, token)


def _find(root: Path | None) -> list[Path]:
    headers = [path for one in ([root] if root else roots()) for path in one.glob(f"*/{HEADER}")]
    return sorted((header.parent for header in headers), key=lambda folder: folder.name)


def _take_over(folder: Path) -> Spool | None:
    """Waits for whoever is sending a session's end, which would otherwise end the next session."""
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while (spool := Spool.take_over(folder)) is None:
        if not ((folder / HEADER).exists() and (folder / ENDING).exists()):
            break
        if time.monotonic() > deadline:
            raise UnreachableError("The script that ended the run is still trying to send it.")
        time.sleep(0.02)
    return spool


def _deliver(folder: Path, server: str | None, token: str | None) -> Delivery | None:
    if (spool := _take_over(folder)) is None:
        return None
    try:
        with closing(Api(server or spool.header.server, token)) as api:
            delivery = Delivery(spool, api)
            delivery.drain()
        spool.remove()
    finally:
        spool.release()
    return delivery
