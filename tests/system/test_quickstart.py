"""The quickstart's walk-throughs work as they are printed."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import pytest
from PIL import Image

from tests.support.cluster import Cluster, environment
from tests.support.datasets import noisy_patterns

pytestmark = [pytest.mark.heavy, pytest.mark.slow]

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(tmp_path):
    """Run the commands under a heading, in a folder that has `pictures/`."""
    for number, (pixels, label) in enumerate(zip(*noisy_patterns(60, classes=2), strict=True)):
        (tmp_path / f"pictures/kind {label}").mkdir(parents=True, exist_ok=True)
        name = f"{number}.png" if number % 3 else f"{number}.jpg"
        Image.fromarray(pixels).save(tmp_path / f"pictures/kind {label}" / name)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)

    def commands_under(heading):
        section = (ROOT / "docs/quickstart.md").read_text().partition(f"## {heading}\n")[2]
        script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
        variables = environment(TOWERWATCH_SERVER=cluster.url, no_proxy="127.0.0.1")
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode()

    with Cluster(tmp_path) as cluster:
        cluster.start_worker()
        yield commands_under


def test_the_curl_walk_through(follow, tmp_path):
    output = follow("The same, with curl")
    assert '"state":"succeeded"' in output
    assert '{"name":"kind 1","precision":' in output
    assert "model.weights.h5" in zipfile.ZipFile(tmp_path / "model.keras").namelist()
    assert json.loads((tmp_path / "card.json").read_text())["classes"] == ["kind 0", "kind 1"]
    with h5py.File(tmp_path / "weight-stats.h5") as h5:
        assert h5["norms"].shape[2] > 0


def test_the_command_line_walk_through(follow):
    lines = follow("From pictures to a model").splitlines()
    answers = [json.loads(line) for line in lines if line.startswith("{")]
    assert len(answers) == 60
    assert {answer["class"] for answer in answers} <= {"kind 0", "kind 1"}
