"""One statistic by layer and stretch of steps. Thinned points lean to spikes, so all are read."""

from collections.abc import Sequence

import numpy as np

from towerwatch.wire.heat_maps import HeatMap, Stretch, Summary
from towerwatch.wire.weight_stats import ACTIVATION_STATISTICS, Statistic
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.insights import weight_stats
from towerwatch_server.insights.charts import shortest
from towerwatch_server.insights.thinning import Matrix
from towerwatch_server.insights.window import Window

_USUAL_COLUMNS, _MOST_COLUMNS, _MOST_VALUES = 100, 1000, 100_000
_RECENT_POINTS = 5


def of_statistic(
    tx: Tx, run_id: int, window: Window, statistic: Statistic, summary: Summary
) -> HeatMap:
    watched, logged = weight_stats.layers(tx, run_id), window.within(weight_stats.steps(tx, run_id))
    names = weight_stats.row_names(watched).get(statistic)
    if names is None:
        message = f"the run's script sends no {statistic}, only {', '.join(watched.measured)}"
        raise InvalidError.field("statistic", message)

    def stretch(steps: Sequence[int], summary: Summary) -> Stretch:
        # Copied, or each would keep the other statistics of its block in memory.
        parts = [one[statistic].copy() for one in weight_stats.blocks(tx, run_id, watched, steps)]
        values = shortest(_summarized(np.hstack(parts), summary))
        return Stretch(first_step=steps[0], last_step=steps[-1], values=values)

    room = window.room(_USUAL_COLUMNS, min(_MOST_COLUMNS, _MOST_VALUES // (len(names) or 1)))
    length = -(-len(logged) // room) or 1
    of_activations = statistic in ACTIVATION_STATISTICS
    return HeatMap(
        names=names,
        shapes=[
            *(watched.activation_shapes if of_activations else map(list, watched.param_shapes))
        ],
        count=len(logged),
        columns=[
            stretch(logged[at : at + length], summary) for at in range(0, len(logged), length)
        ],
        recent=stretch(logged[-_RECENT_POINTS:], "median") if logged else None,
    )


def _summarized(values: Matrix, summary: Summary) -> Matrix:
    if summary == "median":
        places = np.argsort(values, axis=1)[:, values.shape[1] // 2]
    else:
        places = np.abs(values).argmax(axis=1)
    broken = ~np.isfinite(values)
    places = np.where(broken.any(axis=1), broken.argmax(axis=1), places)
    return values[np.arange(len(values)), places]
