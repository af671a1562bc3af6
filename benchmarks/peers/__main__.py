"""Measure Towerwatch beside Trackio, MLflow and TensorBoard, all on loopback.

The first run installs them from PyPI into .peers, or the folder in TOWERWATCH_BENCH_PEERS. Their
data goes in the temporary folder (TMPDIR), which must be on a disk for the writes to mean anything.
"""

import argparse
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.peers.field import CONTENDERS, Field
from benchmarks.peers.report import row_lines, setting_lines
from benchmarks.peers.rows import ROWS
from benchmarks.peers.workload import Sizes


def compare(rows: Collection[str], peers: Collection[str], sizes: Sizes) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        field = Field(Path(folder), stack, sizes, peers)
        for row in (ROWS[name] for name in rows):
            yield from row_lines(row, row.measure(field, row.peers), sizes)
        yield from setting_lines(
            {name.partition(",")[0]: one.version for name, one in field.started.items()}
        )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, help="these rows")
    parser.add_argument("--alone", action="store_true", help="measure no peer")
    parser.add_argument("--rounds", type=int, default=Sizes.rounds)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    peers = () if options.alone else CONTENDERS
    for line in compare(options.only, peers, Sizes(rounds=options.rounds)):
        print(line, flush=True)


if __name__ == "__main__":
    main()
