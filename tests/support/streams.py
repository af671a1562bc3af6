"""Read server-sent events as they come."""

import json
from collections import namedtuple
from contextlib import contextmanager

Event = namedtuple("Event", "name data id")


@contextmanager
def stream(api, path, last_id=None):
    headers = {} if last_id is None else {"Last-Event-ID": str(last_id)}
    with api.stream("GET", path, headers=headers) as reply:
        assert reply.headers["Content-Type"].startswith("text/event-stream")
        yield _events(reply)


def _events(reply):
    """Split as a browser does. httpx would also end a line at U+2028 and the like."""
    buffer = b""
    for data in reply.iter_bytes():
        *blocks, buffer = (buffer + data).split(b"\n\n")
        for block in blocks:
            fields = dict(line.decode().split(": ", 1) for line in block.splitlines())
            if "event" in fields:
                yield Event(fields["event"], json.loads(fields["data"]), fields["id"])


def replay(api, path, last_id=None):
    with stream(api, path, last_id) as events:
        return list(events)
