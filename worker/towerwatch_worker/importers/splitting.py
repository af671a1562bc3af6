"""Hold out part of each class for validation, by name, so that examples keep their side."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import Examples, draw, some_of


def hold_out_validation(examples: Examples, fraction: float) -> None:
    """Move some training examples to validation, unless there is a validation split already."""
    if examples.classes("validation"):
        return
    _require_two_each(examples)
    ledger, draws = examples.ledger, _draws(examples)
    rows = ledger.execute(f"SELECT label, draw FROM {draws} GROUP BY 1, 2 ORDER BY 1, 2")
    limits = {
        label: last_held_out(array("d", (value for _, value in members)), fraction)
        for label, members in groupby(rows, key=lambda row: row[0])
    }
    ledger.create_function("limit_of", 1, limits.get)
    ledger.execute(f"""
        UPDATE {examples.table} SET split = 'validation'
        WHERE rowid IN (SELECT example FROM {draws} WHERE draw <= limit_of(label))
    """)


def last_held_out(draws: Sequence[float], fraction: float) -> float:
    """Of two or more ascending draws, those below `fraction` are held out, but never none or all.

    Taking an exact share would move some names across whenever others are added. So chance is
    overruled only where it gives a small class less than half or more than twice its share.
    """
    share = fraction * len(draws)
    fewest = max(1, math.floor(share / 2))
    most = min(len(draws) - 1, math.ceil(share * 2))
    by_chance = bisect_left(draws, fraction)
    return draws[min(max(by_chance, fewest), most) - 1]


def _draws(examples: Examples) -> str:
    """A table with a draw for each training example."""
    ledger = examples.ledger
    ledger.create_function("draw", 2, draw)
    draws = ledger.new_table("example, label, source, draw")
    # Copies of a picture go by one name, or validation would score what training has seen.
    ledger.execute(f"""
        INSERT INTO {draws}
        SELECT rowid, label, source, draw('split', min(key) OVER (PARTITION BY digest))
        FROM {examples.table} WHERE split = 'train'
    """)
    # A class of nothing but copies must be divided all the same.
    ledger.execute(f"""
        UPDATE {draws} SET draw = draw('split', source)
        WHERE label IN (SELECT label FROM {draws} GROUP BY label HAVING min(draw) = max(draw))
    """)
    return draws


def _require_two_each(examples: Examples) -> None:
    rows = examples.ledger.execute(
        f"SELECT label FROM {examples.table} WHERE split = 'train' GROUP BY 1 HAVING count(*) < 2"
    )
    if alone := [repr(label) for (label,) in rows]:
        raise JobError(
            "Every class needs at least 2 readable pictures, one to train on and one to validate "
            f"with, but there is only one in {some_of(alone, most=20)}. Add pictures, remove the "
            "class, or bring train and validation folders of your own."
        )
