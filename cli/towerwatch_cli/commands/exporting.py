"""`towerwatch export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from towerwatch.api import route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.runs import FINAL_STATES, Run
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, Overwrite, RunId, option
from towerwatch_cli.output import remark, say

app = Commands()


@app.command()
def export(
    api: Connected,
    run: RunId,
    kind: Annotated[
        Literal["folder", "csv", "tensorboard"] | None,
        option("--format", "Default: csv for an --output that ends in .csv, or else folder."),
    ] = None,
    output: Annotated[
        Path | None,
        option("--output", "Default: named for the run's id. - prints the CSV.", "-o"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Save a run as a folder with everything, or its series as CSV or TensorBoard events."""
    # Here, so that no other command waits for protobuf to load.
    from towerwatch_cli.exchange import folder_export, saving, series_export

    printed = output == Path("-")
    named_csv = printed or (output is not None and output.suffix.lower() == ".csv")
    kind = kind or ("csv" if named_csv else "folder")
    if named_csv and kind != "csv":
        raise TowerwatchError(f"--format {kind} writes a folder, which {output} does not name.")
    found = api.get(route("runs", run), Run)
    if found.state not in FINAL_STATES:
        remark(f"The run is {found.state}, so this is what it has so far.")
    if printed:
        sys.stdout.buffer.writelines(series_export.as_csv(api, found))
        return

    target = output or Path(f"run-{found.id[:8]}{'.csv' * (kind == 'csv')}")
    if kind == "csv":
        saving.save_file(target, series_export.as_csv(api, found), overwrite=overwrite)
    elif kind == "tensorboard":
        target = series_export.events_file(found, target)
        saving.save_file(target, series_export.as_events(api, found), overwrite=overwrite)
    else:
        folder_export.save_folder(api, found, target, overwrite=overwrite)
    say(f"Saved {target}.")
