"""Say in one sentence whether B is better than A. Pure functions."""

import math

from towerwatch.wire.comparisons import Declined, Outcome, Paired
from towerwatch.wording import counted
from towerwatch_server.comparisons.bootstrap import FEWEST_SUBJECTS

_OPENINGS: dict[Outcome, str] = {
    "better": "B is better than A",
    "worse": "B is worse than A",
    "unclear": "Neither is clearly better",
}


def outcome_of(found: Paired | Declined) -> Outcome:
    if isinstance(found, Declined):
        return "declined"
    if found.interval is None or found.interval.low <= 0 <= found.interval.high:
        return "unclear"
    return "better" if found.interval.low > 0 else "worse"


def sentence(found: Paired | Declined) -> str:
    if isinstance(found, Declined):
        return found.message
    interval, is_dice = found.interval, found.metric == "macro_dice"
    examples = counted(found.example_count, "case" if is_dice else "example")
    if found.subject_count < found.example_count:
        examples += f" of {counted(found.subject_count, 'subject')}"
    if not (found.fixed.count or found.broken.count):
        alike = "have the same Dice" if is_dice else "are right and wrong alike"
        return f"A and B {alike} throughout the {examples}."

    limits = [interval.low, interval.high] if interval else []
    scale, places = (1, 3) if is_dice else (100, 1)
    places = _places([scale * value for value in (found.difference, *limits)], places)
    a, b = (f"{scale * score:.{places}f}{'' if is_dice else '%'}" for score in (found.a, found.b))
    change, *ends = (f"{scale * value:+.{places}f}" for value in (found.difference, *limits))
    facts = (
        f"{'Dice' if is_dice else 'accuracy'} goes from {a} to {b} on {examples}, "
        f"a change of {change}{'' if is_dice else ' points'}"
    )
    if interval is None:
        return (
            f"Too few to tell: {facts}, and an interval needs {FEWEST_SUBJECTS} subjects or more."
        )
    return (
        f"{_OPENINGS[outcome_of(found)]}: {facts} ({interval.confidence:.0%} interval "
        f"{ends[0]} to {ends[1]}, {_p_value(interval.p_value, 1 - interval.confidence)})."
    )


def _places(values: list[float], fewest: int) -> int:
    """Enough that the figure nearest to zero shows which side it is on, within reason."""
    needed = [-math.floor(math.log10(abs(value))) for value in values if abs(value) > 1e-12]
    return min(max([fewest, *needed]), fewest + 3)


def _p_value(p: float, level: float) -> str:
    """Never rounded onto the level, which would hide the side that it is on."""
    if p < 0.001:
        return "p < 0.001"
    shown = (f"{p:.{digits}g}" for digits in range(2, 8))
    return f"p = {next((text for text in shown if not math.isclose(float(text), level)), p)}"
