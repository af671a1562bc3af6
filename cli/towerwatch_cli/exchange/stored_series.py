"""Read a run's series from the server a stretch at a time, however long they are."""

from collections.abc import Iterator

from towerwatch.api import Api, route
from towerwatch.wire.metrics import Series
from towerwatch.wire.runs import RunBrief

PAGE_POINTS = 100_000
_OUTLINE_POINTS = 8
"""A series thinned to this many still has its first and last point."""


def pages(api: Api, run: RunBrief, name: str) -> Iterator[Series]:
    """In step order. None is empty, and the points of one step are never parted."""
    path = route("runs", run.id, "series")

    def between(first: int | None, last: int | None, *, short: bool) -> Iterator[Series]:
        query = {"name": name, "from_step": first, "to_step": last}
        if not short:
            outline = api.get(path, Series, max_points=_OUTLINE_POINTS, **query)
            if outline.count > PAGE_POINTS and outline.steps[0] < outline.steps[-1]:
                middle = (outline.steps[0] + outline.steps[-1]) // 2
                yield from between(first, middle, short=False)
                yield from between(middle + 1, last, short=False)
                return
        if (page := api.get(path, Series, **query)).steps:
            yield page

    if name in run.summary:
        yield from between(None, None, short=run.summary[name].count <= PAGE_POINTS)
