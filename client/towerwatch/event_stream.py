"""Follow a run's server-sent events to its end, across dropped connections and restarts."""

import time
from collections.abc import Callable, Iterable, Iterator

from towerwatch.api import Api, route
from towerwatch.connection import UnreachableError
from towerwatch.wire.events import EVENTS, Event

_RECONNECT_SECONDS = 0.5


def follow(
    api: Api, run: str, after: int, on_outage: Callable[[UnreachableError], None]
) -> Iterator[Event]:
    """`after` is a run's `last_event_id`. `on_outage` is called once for each outage."""
    last_id, down = str(after), False
    while True:
        try:
            with api.stream(route("runs", run, "events"), {"Last-Event-ID": last_id}) as response:
                if response.status_code == 204:
                    return
                down = False
                for fields in _messages(response.iter_bytes()):
                    last_id = fields.get("id", last_id)
                    if model := EVENTS.get(fields.get("event", "")):
                        yield model.model_validate_json(fields["data"])
        except UnreachableError as error:
            if not down:
                on_outage(error)
            down = True
            time.sleep(_RECONNECT_SECONDS)


def _messages(chunks: Iterable[bytes]) -> Iterator[dict[str, str]]:
    # Split as bytes: a text splitter would also break at U+2028, which JSON leaves unescaped.
    pending = b""
    for chunk in chunks:
        *whole, pending = (pending + chunk).split(b"\n\n")
        for message in whole:
            lines = (line.decode().partition(":") for line in message.splitlines())
            yield {name: value.removeprefix(" ") for name, _, value in lines}
