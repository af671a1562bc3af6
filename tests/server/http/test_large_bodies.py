"""Large bodies are worked on one at a time, and hold up nothing else."""

import asyncio

from starlette.requests import Request

from towerwatch.wire.limits import Limits
from towerwatch_server.http.body_limit import BodyLimit

LARGE = b" " * (5 << 20)


async def at_work_together(bodies, *, stalled):
    """How many the route has been given, once all that can go on have."""
    working, release = [], asyncio.Event()

    async def route(scope, receive, send):
        working.append(await Request(scope, receive).body())
        await release.wait()
        await send({"type": "http.response.start", "status": 200})

    async def request(*messages):
        queue = asyncio.Queue()
        for message in messages:
            queue.put_nowait({"type": "http.request", **message})
        scope = {"type": "http", "method": "POST", "headers": [], "state": {"caller": None}}
        await limit(scope, queue.get, queue.put)

    limit = BodyLimit(route, Limits())
    slow = asyncio.create_task(request({"body": stalled, "more_body": True}))
    requests = asyncio.gather(*(request({"body": body}) for body in bodies))
    for _ in range(10):
        await asyncio.sleep(0)
    together = list(map(len, working))
    release.set()
    await requests
    slow.cancel()
    assert len(working) == len(bodies)
    return together


def test_a_large_body_waits_only_for_another_that_has_all_arrived():
    together = asyncio.run(at_work_together([LARGE, LARGE, b"{}"], stalled=LARGE))
    assert together == [len(LARGE), 2]
