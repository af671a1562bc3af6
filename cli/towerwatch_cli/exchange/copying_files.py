"""Give a run those of its source's files that it lacks."""

import hashlib
import tempfile

from towerwatch.api import Api, file_route, route
from towerwatch.connection import TowerwatchError, UnreachableError
from towerwatch.wire.files import RunFile
from towerwatch_cli.exchange.source import Source, SourceAwayError, SourceFile
from towerwatch_cli.progress import work_bar

_COMPARED_BYTES = 1 << 20
"""Sources give no checksums, so a larger file that has kept its size is taken to be the same."""


def copy_files(api: Api, run: str, source: Source) -> int:
    """Returns how many were copied. One that fails does not stop the others."""
    if not source.files:
        return 0
    held = {file.name: file for file in api.items(route("runs", run, "files"), RunFile)}
    copied = 0
    with work_bar() as bar:
        task = bar.add_task("Copying", total=len(source.files), detail="")
        for done, file in enumerate(source.files):
            bar.update(task, completed=done, detail=file.name)
            try:
                copied += _copy(api, run, file, held.get(file.name))
            except (UnreachableError, SourceAwayError):
                raise
            except TowerwatchError as error:
                source.fail(f"The file {file.name} was not copied. {error}")
    return copied


def _copy(api: Api, run: str, file: SourceFile, held: RunFile | None) -> bool:
    if held and held.size == file.size and held.size > _COMPARED_BYTES:
        return False
    path = file_route(run, file.name)
    with tempfile.TemporaryFile() as content:
        file.fetch(content)
        content.seek(0)
        if held and hashlib.file_digest(content, "sha256").hexdigest() == held.sha256:
            return False
        content.seek(0)
        api.send("PUT", path, content=content)
    return True
