"""The manual's Python works as it is printed, and the client installs and logs alone."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.cluster import Cluster, environment
from tests.support.records import patterns_archive

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TRACKING = "docs/how-to/track-a-script.md"


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_python(python, source, cluster):
    settings = environment(TOWERWATCH_SERVER=cluster.url, TOWERWATCH_HOME=str(cluster.folder))
    return subprocess.check_output(
        [python, "-c", source], cwd=cluster.folder, env=settings, text=True
    )


def test_the_manuals_examples(tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.start_worker()
        cluster.add_dataset("digits", patterns_archive())
        output = run_python(sys.executable, "\n".join(examples(TRACKING)), cluster)
        runs = list(cluster.api.items("/runs", project="demo"))
    assert [run["state"] for run in runs] == ["succeeded"] * 3
    assert [(run["name"], run["step"]) for run in runs[1:]] == [("keras", 60), ("by-hand", 101)]
    assert "Saved step" in output
    assert "by-hand 0.93 0.009" in output
    assert "model.weights.h5" in zipfile.ZipFile(tmp_path / "model.keras").namelist()


def test_the_client_alone_in_a_fresh_environment(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", ROOT / "client"], check=True)
    listed = subprocess.check_output([python, "-m", "pip", "list", "--format=json"])
    installed = {package["name"].lower() for package in json.loads(listed)}
    assert "towerwatch-client" in installed
    assert not installed & {"towerwatch", "tensorflow", "keras", "fastapi", "sqlalchemy"}
    reading = "print(towerwatch.Client().run(run.id).series('train/loss').steps.sum())"
    with Cluster(tmp_path / "cluster") as cluster:
        source = "\n".join([*examples("docs/quickstart.md"), examples(TRACKING)[0], reading])
        assert run_python(python, source, cluster).endswith("5050\n")
        assert cluster.api.column("/runs", "state") == ["succeeded"] * 2
