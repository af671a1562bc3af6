"""The columns of a table in which classifiers and segmenters may stand together."""

from collections.abc import Mapping, Sequence


def score_columns(
    rows: Sequence[Mapping[str, float]], prefix: str = ""
) -> dict[str, list[float | None]]:
    """By heading. A segmenter's accuracy is left out: the background makes it nearly 1."""
    dice = [row.get(f"{prefix}macro_dice") for row in rows]
    accuracies = [
        row.get(f"{prefix}accuracy") if own is None else None
        for row, own in zip(rows, dice, strict=True)
    ]
    columns = {"ACCURACY": accuracies, "DICE": dice}
    filled = {name: own for name, own in columns.items() if any(v is not None for v in own)}
    return filled or {"ACCURACY": accuracies}
