"""Compare two sides: their specs always, and their examples where those can be paired."""

from collections.abc import Mapping
from typing import Any

from towerwatch.wire.comparisons import Comparison, Declined, Paired, SpecDifference
from towerwatch_server.backend import Backend
from towerwatch_server.comparisons import difference, pairing, results, verdict
from towerwatch_server.comparisons.sides import Scoring, Side
from towerwatch_server.datasets import records

_NO_SUBJECTS = (
    "The data set has been deleted, so its subjects are not known. "
    "If some have several examples, the interval is too narrow."
)


def compare(backend: Backend, a: Side, b: Side, limit: int) -> Comparison:
    found, warnings = _paired(backend, a, b, limit)
    return Comparison(
        a=a.view,
        b=b.view,
        outcome=verdict.outcome_of(found),
        verdict=verdict.sentence(found),
        spec_differences=_spec_differences(a.settings, b.settings),
        paired=found if isinstance(found, Paired) else None,
        declined=found if isinstance(found, Declined) else None,
        warnings=[*a.warnings, *b.warnings, *warnings],
    )


def _spec_differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[SpecDifference]:
    return [
        SpecDifference(path=path, a=a.get(path), b=b.get(path))
        for path in sorted({*a, *b})
        if a.get(path) != b.get(path)
    ]


def _paired(backend: Backend, a: Side, b: Side, limit: int) -> tuple[Paired | Declined, list[str]]:
    if isinstance(a.scoring, Declined):
        return a.scoring, []
    if isinstance(b.scoring, Declined):
        return b.scoring, []
    if unlike := pairing.unlike_models(a.scoring, b.scoring):
        return unlike, []
    own, other = _scored(backend, a, a.scoring), _scored(backend, b, b.scoring)
    if isinstance(pairs := pairing.pair(own, other), Declined):
        return pairs, []
    subjects = pairing.subjects(own, other, pairs)
    may_have_subjects = a.scoring.has_cases or a.scoring.dataset.options.get("group_pattern")
    warnings = [_NO_SUBJECTS] if may_have_subjects and own.index is None else []
    return difference.measure(own.results, other.results, pairs, subjects, limit), warnings


def _scored(backend: Backend, side: Side, scoring: Scoring) -> pairing.Scored:
    index = None if scoring.index is None else records.stored_index(backend, scoring.index)
    return pairing.Scored(side.view, results.read(backend, side.view, scoring), index)
