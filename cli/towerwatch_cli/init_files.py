"""`init.file`, which only the command line knows: weights on this machine, sent as an upload."""

from pathlib import Path
from typing import Any

from towerwatch.api import Api
from towerwatch.connection import TowerwatchError
from towerwatch_cli.packing import Parcel, parcel_of, parcel_of_files, with_progress
from towerwatch_worker.weights.choice import find_on_disk
from towerwatch_worker.weights.signatures import Kind, foreign, pickled
from towerwatch_worker.weights.stored import WeightsError


def uploaded(api: Api, init: dict[str, Any]) -> dict[str, Any]:
    """The `init` section, with an `upload` in place of its `file`."""
    if others := [key for key in ("upload", "run", "hub") if init.get(key) is not None]:
        raise TowerwatchError(f"Give `init.file` or `init.{others[0]}`, not both.")
    if not isinstance(init["file"], str) or not init["file"]:
        raise TowerwatchError("`init.file` is a path. Quote one that reads as something else.")
    path = Path(init["file"]).expanduser()
    try:
        parcel = _parcel(path)
    except WeightsError as error:
        raise TowerwatchError(f"{path}: {error}") from error
    upload = api.upload(parcel.filename, with_progress(parcel), parcel.size)
    return {key: value for key, value in init.items() if key != "file"} | {"upload": upload.id}


def _parcel(path: Path) -> Parcel:
    """Of a training folder, only the checkpoint that would be loaded."""
    found = find_on_disk(path)
    if found.main.kind is None:
        raise foreign(found.main.head)
    if found.main.kind is Kind.PICKLE:
        raise pickled()
    main, *data = (member.path for member in (found.main, *found.data) if member.path)
    return parcel_of_files(main.stem, main.parent, [main, *data]) if data else parcel_of(main)
