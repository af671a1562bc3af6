"""Tell live viewers of new points."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
import orjson

from towerwatch.wire.events import MetricsEvent
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.events.service import publish_json
from towerwatch_server.metrics.codec import PointArray, join
from towerwatch_server.metrics.replies import as_json_list

_MOST_POINTS = 2000


def publish_points(tx: Tx, run: Row, step: int, by_name: Mapping[str, PointArray]) -> None:
    """The event is written from the arrays: through its model it takes three times as long."""
    complete = sum(map(len, by_name.values())) <= _MOST_POINTS
    if not complete:
        by_name = {name: by_name[name][-1:] for name in islice(by_name, _MOST_POINTS)}
    points = join(by_name.values())
    steps, values, times = points["step"].copy(), points["value"].copy(), points["time"] / 1000
    is_finite = np.isfinite(values).all()
    series, start = [], 0
    for name, part in by_name.items():
        place = slice(start, start := start + len(part))
        numbers = values[place] if is_finite else orjson.Fragment(as_json_list(values[place]))
        series.append(
            {"name": name, "steps": steps[place], "values": numbers, "times": times[place]}
        )
    event = {"run": run.uid, "step": step, "series": series, "complete": complete}
    data = orjson.dumps(event, option=orjson.OPT_SERIALIZE_NUMPY)
    publish_json(tx, run.id, MetricsEvent, data.decode())
