"""A throwaway process: load each source named on standard input, and write a line about it."""

import os
import signal
import sys

from pydantic import BaseModel, TypeAdapter

from towerwatch.wire.base import made_storable
from towerwatch_worker.plugins.loading import describe, load
from towerwatch_worker.plugins.sources import Source

SOURCES = TypeAdapter(list[Source])
LOADING_SECONDS = 300


class Finding(BaseModel):
    names: list[str] = []
    fault: str | None = None


def main() -> None:
    sources = SOURCES.validate_json(sys.stdin.buffer.read())
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8") as findings:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a file prints is no finding.
        for source in sources:
            # Unhandled, it ends the process even inside C code, and with no supervisor left.
            signal.alarm(LOADING_SECONDS)
            print(_examine(source).model_dump_json(), file=findings, flush=True)
    os._exit(0)  # A thread that a file has started must not keep the process.


def _examine(source: Source) -> Finding:
    try:
        return Finding(names=[name for name, _ in load(source).functions])
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the edge of someone else's code
        return Finding(fault=made_storable(describe(error, source)))


if __name__ == "__main__":
    main()
