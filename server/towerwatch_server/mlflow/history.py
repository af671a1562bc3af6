"""A metric's history, whole or a page of it, written as it is sent."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.metrics.reading import read_in_any_order
from towerwatch_server.mlflow import points
from towerwatch_server.mlflow.messages import HistoryQuery
from towerwatch_server.mlflow.protocol import as_json
from towerwatch_server.mlflow.time_order import KEY, Keys, in_time_order, points_of

_WRITTEN_AT_ONCE = 4096


def read(tx: Tx, run: Row, query: HistoryQuery, folder: Path) -> Iterator[bytes]:
    """The reply's JSON, which needs the transaction no more. A key that the run lacks has none."""
    after, most = _last_key(query.page_token), query.max_results
    blocks = read_in_any_order(tx, run.id, query.metric_key)
    return _written(query.metric_key, in_time_order(blocks, after, most and most + 1, folder), most)


def _last_key(token: str) -> bytes:
    """A token holds the last point of the page before, so one that arrives late shifts nothing."""
    if token and not re.fullmatch(f"[0-9a-f]{{{2 * KEY.itemsize}}}", token):
        message = "this is not a `next_page_token` of a history; start again without it"
        raise InvalidError.field("page_token", message)
    return bytes.fromhex(token)


def _written(name: str, blocks: Iterable[Keys], most: int | None) -> Iterator[bytes]:
    yield b'{"metrics":['
    count, last = 0, b""
    for keys in blocks:
        kept = keys if most is None else keys[: most - count]
        for start in range(0, len(kept), _WRITTEN_AT_ONCE):
            some = kept[start : start + _WRITTEN_AT_ONCE]
            listed = as_json([points.view(name, point) for point in points_of(some).tolist()])
            yield b"," * bool(count) + listed[1:-1]
            count, last = count + len(some), some[-1:].tobytes()
        if len(kept) < len(keys):
            yield b'],"next_page_token":"%b"}' % last.hex().encode()
            return
    yield b"]}"
