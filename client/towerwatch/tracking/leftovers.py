"""Deliver the spools of scripts that have ended."""

import re
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from towerwatch.api import Api
from towerwatch.connection import TowerwatchError, UnreachableError
from towerwatch.tracking.delivery import Delivery
from towerwatch.tracking.spool import ENDING, HEADER, ORPHANED, Spool, roots
from towerwatch.wording import counted

_HANDOVER_SECONDS = 5.0
_SESSION = re.compile(r"([0-9a-f]{32})-\d+")


def sync(
    folder: Path | None, server: str | None, token: str | None, say: Callable[[str], None]
) -> None:
    """Raises `TowerwatchError`, once it has tried them all, if anything was not stored."""
    if folder is not None and not folder.is_dir():
        raise TowerwatchError(f"{folder} is not a folder.")
    if folder is not None and (folder / HEADER).exists():
        folder = folder.resolve()
        found = [*_sessions(_run_of(folder), folder.parent, before=folder), folder]
    else:
        found = _find(folder)
    failures, stuck = [], set()
    for one in found:
        # A run's later sessions wait for its earlier ones, whose files and params they replace.
        if (run := _run_of(one)) in stuck:
            continue
        try:
            delivery = _deliver(one, server, token)
        except (TowerwatchError, OSError) as error:
            stuck.add(run)
            failures.append(f"{one} stays on disk. {error}")
            continue
        if delivery is None:
            say(f"{one} is being sent by another process.")
        elif delivery.refusals:
            refused = counted(delivery.refusals, "item")
            failures.append(f"Run {run} was sent, but the server refused {refused}.")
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
    for folder in _sessions(run, None, before):
        _deliver(folder, server, token)


def _sessions(run: str, root: Path | None, before: Path | None) -> list[Path]:
    own = (folder for folder in _find(root) if _run_of(folder) == run)
    return [folder for folder in own if before is None or folder.name < before.name]


def _run_of(folder: Path) -> str:
    """A copy under another name counts as a run of its own."""
    return session[1] if (session := _SESSION.fullmatch(folder.name)) else folder.name


def _find(root: Path | None) -> list[Path]:
    headers = [path for one in ([root] if root else roots()) for path in one.glob(f"*/{HEADER}")]
    return sorted((header.parent for header in headers), key=lambda folder: folder.name)


def _take_over(folder: Path) -> Spool | None:
    """Waits for whoever is sending a session that is over, lest it overwrite or end the next."""
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while (spool := Spool.take_over(folder)) is None:
        is_over = (folder / ENDING).exists() or (folder / ORPHANED).exists()
        if not (is_over and (folder / HEADER).exists()):
            break
        if time.monotonic() > deadline:
            raise UnreachableError("Another process is still sending an earlier part of the run.")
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
