"""Start training children, perhaps with a spy inside, and read what they reported."""

import shlex
import sys
from collections import defaultdict
from pathlib import Path
from unittest import mock

from towerwatch.formats.arrays import read_arrays, reader_of
from towerwatch.formats.example_table import ExampleTable

STATE = ("training state", 1)


def succeed(bench, job, *devices):
    return succeeded(bench.run(job, *devices))


def succeeded(child):
    assert child.outcome.outcome == "succeeded", child.log
    return child


def run_with_spy(bench, job, spy):
    """Run the child with one of the functions in spies.py called first."""
    command = shlex.join([sys.executable, "-P", str(Path(__file__).with_name("spies.py")), spy])
    python = bench.folder / f"python-with-{spy}"
    python.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    python.chmod(0o755)
    with mock.patch.object(sys, "executable", str(python)):
        child = bench.start(job)
    return child.wait()


def checkpoints(child):
    return {report.position.step: report for report in child.reports("checkpoint")}


def last_checkpoint(child):
    return child.reports("checkpoint")[-1]


def read_state(child, checkpoint):
    return read_arrays(child.bench.path(checkpoint.state).read_bytes(), *STATE)


def weights(child, checkpoint):
    arrays, _ = read_state(child, checkpoint)
    return {path[6:]: array for path, array in arrays.items() if path.startswith("model/")}


def example_tables(child, split):
    """Each epoch's report, with its table."""
    reports = [report for report in child.reports("examples") if report.split == split]
    files = [child.bench.path(report.table).read_bytes() for report in reports]
    return list(zip(reports, map(ExampleTable, map(reader_of, files)), strict=True))


def series(child):
    """The (step, value) points of each series."""
    points = defaultdict(list)
    for report in child.reports("metrics"):
        for part in report.series:
            points[part.name] += zip(part.steps, part.values, strict=True)
    return dict(points)


def steps(child, name):
    return [step for step, _ in series(child)[name]]
