"""Start training children, perhaps with a spy inside, and read what they reported."""

import re
import shlex
import sys
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np
import safetensors.numpy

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


def assert_same_figures(child, other, atol):
    """The series, the layers' statistics and each example's figures."""

    def figures(run):
        found = {n: p for n, p in series(run).items() if not re.search("system|per_second", n)}
        for point in run.reports("log_point"):
            found |= {(point.step, name): row for name, row in point.statistics.items()}
        for report in run.reports("examples"):
            arrays = safetensors.numpy.load(run.bench.path(report.table).read_bytes())
            found |= {(report.split, report.epoch, name): one for name, one in arrays.items()}
        return found

    found, expected = figures(child), figures(other)
    assert found.keys() == expected.keys()
    for name, values in found.items():
        np.testing.assert_allclose(values, expected[name], rtol=atol, atol=atol, err_msg=str(name))


def steps(child, name):
    return [step for step, _ in series(child)[name]]
