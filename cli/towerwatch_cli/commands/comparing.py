"""`towerwatch compare`."""

import json as json_text
from typing import Annotated

import typer

from towerwatch.wire.comparisons import ChangedExamples, ComparedSide, Comparison
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, Json, list_limit, option
from towerwatch_cli.output import print_json, print_table, remark, say
from towerwatch_cli.scores import score_columns

app = Commands()

_EITHER = "A run's or an evaluation's id, or the start of it."


@app.command()
def compare(
    api: Connected,
    a: Annotated[str, typer.Argument(metavar="A", help=_EITHER)],
    b: Annotated[str, typer.Argument(metavar="B", help=_EITHER)],
    epoch_a: Annotated[int | None, option("--epoch-a", "Default: the best.", min=1)] = None,
    epoch_b: Annotated[int | None, option("--epoch-b", "Default: the best.", min=1)] = None,
    limit: Annotated[
        int, list_limit("How many fixed and broken examples to list.", min=0, max=1000)
    ] = 5,
    json: Json = False,
) -> None:
    """Say whether B is better than A, and what differs between them."""
    query = {"a": a, "b": b, "epoch_a": epoch_a, "epoch_b": epoch_b, "limit": limit}
    found = api.get("/comparisons", Comparison, **query)
    if json:
        return print_json(found)
    say(found.verdict if found.paired else f"The examples cannot be paired. {found.verdict}")
    for warning in found.warnings:
        remark(warning)
    print()
    _print_sides(found.a, found.b)
    print()
    rows = ((one.path, _setting(one.a), _setting(one.b)) for one in found.spec_differences)
    print_table(("SPEC", "A", "B"), rows, "The specs are the same.")
    if found.paired:
        is_dice = found.paired.metric == "macro_dice"
        _print_changed("Higher Dice" if is_dice else "Fixed", found.paired.fixed, is_dice)
        _print_changed("Lower Dice" if is_dice else "Broken", found.paired.broken, is_dice)
    return None


def _print_sides(a: ComparedSide, b: ComparedSide) -> None:
    scores = score_columns([a.metrics, b.metrics])
    header = ("SIDE", "KIND", "ID", "NAME", "EPOCH", "DATASET", "SPLIT", "LOSS", *scores)
    rows = (
        (
            *(letter, one.kind, one.id[:8], one.name, one.epoch, one.dataset, one.split),
            *(one.metrics.get("loss"), *own),
        )
        for letter, one, *own in zip("AB", (a, b), *scores.values(), strict=True)
    )
    print_table(header, rows, "")


def _print_changed(title: str, changed: ChangedExamples, is_dice: bool) -> None:
    is_cut = 0 < len(changed.items) < changed.count
    print(f"\n{title}: {changed.count:,}" + ", of which these changed most" * is_cut)
    if changed.items and is_dice:
        print_table(("CASE", "A", "B"), ((one.source, one.a, one.b) for one in changed.items), "")
    elif changed.items:
        rows = ((one.source, one.label, one.a, one.b) for one in changed.items)
        print_table(("EXAMPLE", "LABEL", "A", "B"), rows, "")


def _setting(value: object) -> str | None:
    """In full: two rates may differ past the digits that a table shows of a number."""
    if value is None or isinstance(value, str):
        return value
    return json_text.dumps(value, ensure_ascii=False)
