"""Ask the database for the news of all of a server's viewers at once."""

import asyncio
from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch_server.db.database import Database
from towerwatch_server.events.service import News, Seen, news_since
from towerwatch_server.http.threads import STREAMS

_POLL_SECONDS = 0.2
_NO_NEWS = News([], hurry=False, ended=False)

_Answers = list[News] | None


@dataclass
class Viewer:
    seen: Seen
    stamp: object = None
    """Of the events, when they were last read for it."""


class Poller:
    """It keeps nothing between polls. Its answer is None while the database is away."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: list[Viewer] = []
        self._coming: asyncio.Task[_Answers] | None = None

    async def now(self, viewer: Viewer) -> News | None:
        answers = await STREAMS.run(self._read, [viewer])
        return answers[0] if answers else None

    async def at_next_poll(self, viewer: Viewer) -> News | None:
        if self._coming is None:
            self._coming = asyncio.create_task(self._poll())
        place = len(self._waiting)
        self._waiting.append(viewer)
        answers = await asyncio.shield(self._coming)  # One who leaves must not end it for all.
        return answers[place] if answers else None

    async def _poll(self) -> _Answers:
        await asyncio.sleep(_POLL_SECONDS)
        viewers, self._waiting, self._coming = self._waiting, [], None
        stamp = self._db.changes.stamp("events")
        if all(viewer.stamp == stamp for viewer in viewers):
            return [_NO_NEWS] * len(viewers)
        return await STREAMS.run(self._read, viewers)

    def _read(self, viewers: list[Viewer]) -> _Answers:
        stamp = self._db.changes.stamp("events")
        for viewer in viewers:
            viewer.stamp = stamp
        try:
            with self._db.read() as tx:
                return news_since(tx, [viewer.seen for viewer in viewers])
        except (sa.exc.OperationalError, sa.exc.TimeoutError):
            return None
