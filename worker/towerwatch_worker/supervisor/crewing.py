"""Keep in touch with a run's other machines: through heartbeats, until TensorFlow connects them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from towerwatch.wire.protocol import CrewNews, Peer
from towerwatch.wire.reports import Outcome
from towerwatch_worker.child.context import Place
from towerwatch_worker.supervisor.peers import reserved_port, until_reachable
from towerwatch_worker.supervisor.races import race
from towerwatch_worker.supervisor.settings import WorkerSettings


class Crewing:
    """For a job on one machine there is nothing to wait for."""

    def __init__(self, settings: WorkerSettings, rank: int, machines: int) -> None:
        self.own: Peer | None = None
        """What the heartbeats say of this machine, while it waits for the others."""
        self.connected = False
        """Whether TensorFlow has been seen to start on all of them."""
        self._settings = settings
        self._rank = rank
        self._machines = machines
        self._peers: tuple[Peer, ...] = ()
        self._all_ready = asyncio.Event()
        self._broken = asyncio.Event()

    def hear(self, news: CrewNews) -> None:
        if news.peers:
            self._peers = tuple(news.peers)
            self._all_ready.set()
        if news.broken:
            self._broken.set()

    @asynccontextmanager
    async def gathered(self, threads: int, stop: asyncio.Event) -> AsyncIterator[Place]:
        """Enters once all are ready to start, or `stop` is set."""
        if self._machines == 1:
            yield Place()
            return
        address, name = self._settings.peer_address, self._settings.name
        if address is None:
            raise OSError(f"{name} was started again without its `--peer-address`.")
        with reserved_port(address.port) as port:
            self.own = Peer(name=name, host=address.host, port=port, threads=threads)
            await race(self._all_ready.wait(), stop.wait())
            self.own = None
            yield Place(self._rank, self._peers)

    async def breakdown(self) -> Outcome:
        """Returns when the child can only hang. The server knows why one of the others left."""
        await self._broken.wait()
        return Outcome(outcome="interrupted")

    async def unreachable(self, place: Place) -> Outcome:
        """Returns if a port never answers, for which TensorFlow would wait without a word."""
        seconds = self._settings.peer_seconds
        for peer in place.peers:
            try:
                await asyncio.wait_for(until_reachable(peer), seconds)
            except TimeoutError:
                reason = (
                    f"{self._settings.name} could not reach {peer.name} at {peer.address} within "
                    f"{seconds:g} seconds. Check its `--peer-address`, and any firewall."
                )
                return Outcome(outcome="crashed", reason=reason)
        self.connected = bool(place.peers)
        return await asyncio.Future()
