"""Ask the database for the news of all of a server's viewers at once."""

import asyncio

import sqlalchemy as sa

from towerwatch_server.db.database import Database
from towerwatch_server.events.service import News, Seen, news_since
from towerwatch_server.http.threads import STREAMS

_POLL_SECONDS = 0.2

_Answers = list[News] | None


class Poller:
    """It keeps nothing between polls. Its answer is None while the database is away."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: list[Seen] = []
        self._coming: asyncio.Task[_Answers] | None = None

    async def now(self, seen: Seen) -> News | None:
        answers = await STREAMS.run(self._read, [seen])
        return answers[0] if answers else None

    async def at_next_poll(self, seen: Seen) -> News | None:
        if self._coming is None:
            self._coming = asyncio.create_task(self._poll())
        place = len(self._waiting)
        self._waiting.append(seen)
        answers = await asyncio.shield(self._coming)  # One who leaves must not end it for all.
        return answers[place] if answers else None

    async def _poll(self) -> _Answers:
        await asyncio.sleep(_POLL_SECONDS)
        viewers, self._waiting, self._coming = self._waiting, [], None
        return await STREAMS.run(self._read, viewers)

    def _read(self, viewers: list[Seen]) -> _Answers:
        try:
            with self._db.read() as tx:
                return news_since(tx, viewers)
        except (sa.exc.OperationalError, sa.exc.TimeoutError):
            return None
