"""Make few requests of many small reads, since each one to a bucket waits for the network."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from towerwatch.formats.arrays import Read
from towerwatch_server.blobs.store import Store

Item = TypeVar("Item")
Result = TypeVar("Result")
Span = tuple[int, int]

_HEAD_BYTES = 64 << 10
_GAP_BYTES = 256 << 10
"""Reading over this much is quicker than asking again."""
_REQUEST_BYTES = 4 << 20


def side_by_side(
    store: Store, work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`work` reads from the store. The results are in the order of the items."""
    if min(store.reads_at_once, len(items)) <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(store.reads_at_once, "store") as threads:
        return list(threads.map(work, items))


def keeping_head(read: Read) -> Read:
    """The start of a file of arrays has its header and tables. A small file is all start."""
    head = read(0, _HEAD_BYTES)
    return lambda start, end: head[start:end] if end <= len(head) else read(start, end)


def fetching_first(store: Store, read: Read, spans: Iterable[Span]) -> Read:
    """A reader of just these spans, which come in order."""
    requests: list[list[Span]] = []
    for start, end in spans:
        last = requests[-1] if requests else None
        if last and start - last[-1][1] <= _GAP_BYTES and end - last[0][0] <= _REQUEST_BYTES:
            last.append((start, end))
        else:
            requests.append([(start, end)])

    def fetch(near: list[Span]) -> dict[Span, bytes]:
        first = near[0][0]
        data = read(first, near[-1][1])
        return {(start, end): data[start - first : end - first] for start, end in near}

    fetched: dict[Span, bytes] = {}
    for pieces in side_by_side(store, fetch, requests):
        fetched |= pieces
    return lambda start, end: fetched[start, end]
