"""The sentence never rounds a figure into saying something else."""

import pytest

from towerwatch.wire.comparisons import ChangedExamples, Interval, Paired
from towerwatch_server.comparisons import verdict


def paired(difference, low, high, p_value):
    changed = ChangedExamples(count=1, items=[])
    return Paired(
        metric="accuracy", a=0.9, b=0.9 + difference, difference=difference,
        interval=Interval(low=low, high=high, confidence=0.95, p_value=p_value, method="mcnemar"),
        example_count=10_000, subject_count=10_000, fixed=changed, broken=changed,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        (
            (0.006, 0.00003, 0.012, 0.0496),
            "B is better than A: accuracy goes from 90.000% to 90.600% on 10,000 examples, a "
            "change of +0.600 points (95% interval +0.003 to +1.200, p = 0.0496).",
        ),
        (
            (-0.05, -0.06, -0.04, 1e-30),
            "B is worse than A: accuracy goes from 90.0% to 85.0% on 10,000 examples, a "
            "change of -5.0 points (95% interval -6.0 to -4.0, p < 0.001).",
        ),
        (
            (0.0, -0.004, 0.004, 1.0),
            "Neither is clearly better: accuracy goes from 90.0% to 90.0% on 10,000 examples, a "
            "change of +0.0 points (95% interval -0.4 to +0.4, p = 1).",
        ),
    ],
)
def test_the_sentence_has_as_many_digits_as_it_needs(figures, expected):
    assert verdict.sentence(paired(*figures)) == expected
