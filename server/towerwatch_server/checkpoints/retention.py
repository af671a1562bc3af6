"""Which checkpoints are best, and which are kept. Pure functions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from towerwatch.spec.schema import ResolvedCheckpoints


@dataclass(frozen=True)
class Candidate:
    step: int
    value: float | None
    """Of the chosen metric. None for a checkpoint that was not scored."""
    wanted: bool = False
    """A pin, fork, finding, prediction or evaluation, or another run's `init`, refers to it."""


def ranked(candidates: Sequence[Candidate], rules: ResolvedCheckpoints) -> list[int]:
    """Steps, best first. A tie goes to the earlier, and a non-finite score is never ranked."""
    sign = 1 if rules.mode == "min" else -1
    scores = [
        (sign * candidate.value, candidate.step)
        for candidate in candidates
        if candidate.value is not None and math.isfinite(candidate.value)
    ]
    return [step for _, step in sorted(scores)]


def kept(candidates: Sequence[Candidate], rules: ResolvedCheckpoints) -> set[int]:
    steps = sorted(candidate.step for candidate in candidates)
    scored = sorted(candidate.step for candidate in candidates if candidate.value is not None)
    period = rules.keep_every_steps
    return {
        *steps[-1:],
        # Two, so that a download of `latest` that has just begun still names a checkpoint.
        *scored[-2:],
        *ranked(candidates, rules)[: rules.keep_best],
        *(candidate.step for candidate in candidates if candidate.wanted),
        *(step for step in steps if period and step and step % period == 0),
    }
