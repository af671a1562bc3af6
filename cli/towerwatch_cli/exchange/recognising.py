"""Find the run that an earlier import made of a source.

Two tags name the candidates, and their points decide. Nothing here expires, and nothing is kept on
the importing machine.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from towerwatch.api import Api
from towerwatch.wire.base import made_storable
from towerwatch.wire.runs import RunBrief
from towerwatch.wording import counted
from towerwatch_cli.exchange.source import Source
from towerwatch_cli.exchange.spool import Overlap, Spool
from towerwatch_cli.exchange.stored_series import pages

KEY_TAG = "import.key"
PLACE_TAG = "import.source"


@dataclass(frozen=True)
class Earlier:
    run: RunBrief
    overlap: Overlap
    is_copy: bool
    """The source is a second copy of one that is still where it was imported from."""


def runs_tagged(api: Api, tag: str, value: str) -> list[RunBrief]:
    """Newest first, and then those in the trash."""
    quoted = made_storable(value).replace("'", "''")
    wanted = f"tags.`{tag}` = '{quoted}' and kind = 'tracked'"
    return [
        run
        for trash in (False, True)
        for run in api.items("/runs", RunBrief, filter=wanted, trash=trash)
    ]


def recognise(api: Api, source: Source, spool: Spool, key: str) -> Earlier | None:
    """Leaves the spool marked with what the run holds, and a remark on whatever is unusual."""
    here = [] if source.identity else runs_tagged(api, PLACE_TAG, source.place)
    known = {run.id for run in here}
    alike = [run for run in runs_tagged(api, KEY_TAG, key) if run.id not in known]
    for run in (*here, *alike):
        overlap = spool.compare(partial(pages, api, run))
        old_place = run.tags.get(PLACE_TAG, "")
        elsewhere = old_place != made_storable(source.place)
        is_copy = elsewhere and not source.identity and _exists(old_place)
        if _is_same(source, run, overlap, key, elsewhere=elsewhere, is_copy=is_copy):
            if elsewhere:
                source.remarks.append(f"It was imported before, from {old_place}.")
            if overlap.foreign:
                gone = counted(overlap.foreign, "point")
                source.remarks.append(f"The run keeps {gone} that the source does not have.")
            return Earlier(run, overlap, is_copy)

    spool.compare(lambda _name: ())
    if here:
        source.remarks.append(
            f"It has been rewritten since it was imported as {here[0].id[:8]}, which is kept."
        )
    elif alike:
        source.remarks.append(f"It starts as the run {alike[0].id[:8]} does, and then differs.")
    return None


def _is_same(
    source: Source, run: RunBrief, overlap: Overlap, key: str, *, elsewhere: bool, is_copy: bool
) -> bool:
    if source.identity:
        return True
    if is_copy:
        # With both in existence, one that goes on from the other is a rerun or a branch of it.
        return not overlap.missing and not overlap.foreign
    if not overlap.shared:
        # Its import was cut off before the first points, or the log had none yet.
        return not run.summary and (run.tags.get(KEY_TAG) == key or _began_alike(source, run))
    if source.timed and not elsewhere:
        return True
    return not (overlap.missing and overlap.foreign)


def _began_alike(source: Source, run: RunBrief) -> bool:
    if source.started_at is None or run.started_at is None:
        return False
    return abs(source.started_at - run.started_at.timestamp()) < 0.002


def _exists(place: str) -> bool:
    try:
        return bool(place) and Path(place).exists()
    except OSError:  # In a folder of someone else's.
        return True
