"""From paired results to the difference, its interval, and the examples behind it."""

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.comparisons import ChangedExample, ChangedExamples, Interval, Paired
from towerwatch_server.comparisons import bootstrap, mcnemar
from towerwatch_server.comparisons.pairing import Pairs
from towerwatch_server.comparisons.results import Results
from towerwatch_server.insights.choice import worst_first


def measure(a: Results, b: Results, pairs: Pairs, subjects: NDArray[np.intp], limit: int) -> Paired:
    changes, has_cases = b.scores[pairs.b] - a.scores[pairs.a], a.labels is None
    sums, sizes = np.bincount(subjects, changes).astype(np.float64), np.bincount(subjects)
    fixed, broken = (_changed(a, b, pairs, changes, sign, limit) for sign in (1, -1))
    if has_cases:
        interval = bootstrap.interval(sums, sizes)
    else:
        interval = mcnemar.interval(fixed.count, broken.count, len(changes))
        if len(sizes) < len(changes):
            interval = _wider(interval, bootstrap.interval(sums, sizes))
    return Paired(
        metric="macro_dice" if has_cases else "accuracy",
        a=float(a.scores.mean()),
        b=float(b.scores.mean()),
        difference=float(changes.mean()),
        interval=interval,
        example_count=len(changes),
        subject_count=len(sizes),
        fixed=fixed,
        broken=broken,
    )


def _wider(exact: Interval, by_subject: Interval | None) -> Interval | None:
    """McNemar is too sure when a subject's pictures err together, a bootstrap when few change."""
    if by_subject is None:
        return None
    return Interval(
        low=min(exact.low, by_subject.low),
        high=max(exact.high, by_subject.high),
        confidence=exact.confidence,
        p_value=max(exact.p_value, by_subject.p_value),
        method="mcnemar_and_bootstrap",
    )


def _changed(
    a: Results, b: Results, pairs: Pairs, changes: NDArray[np.float64], sign: int, limit: int
) -> ChangedExamples:
    chosen = np.flatnonzero(sign * changes > 0)
    rows_a, rows_b = pairs.a[chosen], pairs.b[chosen]
    with np.errstate(invalid="ignore"):  # Both losses may be infinite.
        first = worst_first(sign * (a.badness[rows_a] - b.badness[rows_b]), slice(limit))
    items = [
        ChangedExample(
            index_a=int(a.indices[own]),
            index_b=int(b.indices[other]),
            source=a.source(own),
            label=a.label(own),
            a=a.answer(own),
            b=b.answer(other),
        )
        for own, other in zip(rows_a[first].tolist(), rows_b[first].tolist(), strict=True)
    ]
    return ChangedExamples(count=len(chosen), items=items)
