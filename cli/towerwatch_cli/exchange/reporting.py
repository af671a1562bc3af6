"""Import one source after another, and say what became of each."""

from collections.abc import Callable, Iterable

import typer

from towerwatch.api import Api
from towerwatch.connection import TowerwatchError, UnreachableError
from towerwatch.wording import counted
from towerwatch_cli.exchange.importing import Imported, alone, import_run
from towerwatch_cli.exchange.source import Point, Source, SourceAwayError
from towerwatch_cli.output import cell, print_json, remark, say

Reader = Callable[[], tuple[Source, Iterable[Point]]]


def import_all(api: Api, readers: Iterable[Reader], *, json: bool) -> None:
    """One that cannot be read does not stop the others, but the command fails in the end."""
    results, failed = [], False
    with alone(api):
        for read in readers:
            try:
                result = import_run(api, *read())
            except (UnreachableError, SourceAwayError):
                raise
            except (TowerwatchError, OSError) as error:
                remark(_cause(error))
                failed = True
                continue
            results.append(result)
            failed = failed or result.failures > 0
            if not json:
                _print(result)
    if json:
        print_json(results)
    if failed:
        raise typer.Exit(1)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _print(result: Imported) -> None:
    counts = {"point": result.points, "file": result.files}
    added = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    line = f"{cell(result.id):8.8}  {result.result:9}  {cell(result.name)}"
    say(f"{line}  (+{added})" if added else line)
    if result.left_out:
        kinds = (counted(count, noun) for noun, count in sorted(result.left_out.items()))
        remark(f"  Left out: {', '.join(kinds)}.")
    for text in result.remarks:
        remark(f"  {text}")
