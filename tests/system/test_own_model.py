"""The example plug-in, through a real worker."""

import hashlib
import io
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from ruamel.yaml import YAML

from tests.support.cluster import Cluster
from tests.support.datasets import noisy_patterns
from tests.support.records import differences, patterns_archive, record_of

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("own model"), pytest.mark.slow]

EXAMPLES = Path(__file__).parents[2] / "examples"
EXAMPLE = EXAMPLES / "models/separable.py"
SPEC = YAML(typ="safe").load(EXAMPLES / "own-model.yaml") | {
    "dataset": "patterns",
    "epochs": 3,
    "batch_size": 8,
}
IN_STOCK_KERAS = """
import sys
sys.modules.update(towerwatch=None, towerwatch_worker=None)
import keras, numpy
numpy.save("probabilities", keras.saving.load_model("model.keras")(numpy.load("pixels.npy")))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("own-model")) as started:
        models = started.folder / "models"
        models.mkdir()
        started.worker = started.start_worker(TOWERWATCH_MODELS=str(models))
        started.worker.says("Its own models: none")
        shutil.copy(EXAMPLE, models)
        started.add_dataset("patterns", patterns_archive(450))
        started.worker.says("Its own models: separable")
        yield started


@pytest.fixture(scope="module")
def run(cluster):
    run = cluster.submit(SPEC)
    cluster.reaches(run, "succeeded")
    return run


def test_it_trains_on_two_towers_with_statistics_by_scope(cluster, run):
    log = cluster.api.get(f"{run}/log").text
    assert f"separable.py (SHA-256 {hashlib.sha256(EXAMPLE.read_bytes()).hexdigest()})" in log
    assert "2 CPU towers" in log
    assert cluster.api.read(run)["best"]["metrics"]["val/accuracy"] > 0.8
    with h5py.File(io.BytesIO(cluster.api.get(f"{run}/weight-stats.h5").content)) as h5:
        assert b"block2/conv/depthwise_kernel" in list(h5["param_names"])
        assert b"block2/relu" in list(h5["activation_names"])
    card = cluster.api.read(f"{run}/checkpoints/best/card.json")
    assert card["embedding_layer"] == "head.embedding"


def test_its_export_gives_the_runs_score_in_stock_keras(cluster, run, tmp_path):
    pixels, labels = (part[297:] for part in noisy_patterns(450, classes=6))
    np.save(tmp_path / "pixels", pixels[..., None].astype(np.float32))
    model = cluster.api.get(f"{run}/checkpoints/best/model.keras").content
    (tmp_path / "model.keras").write_bytes(model)
    subprocess.run([sys.executable, "-c", IN_STOCK_KERAS], cwd=tmp_path, check=True)
    loss = -np.log(np.load(tmp_path / "probabilities.npy")[np.arange(len(labels)), labels]).mean()
    assert loss == pytest.approx(cluster.api.read(run)["best"]["metrics"]["val/loss"], rel=1e-3)


@pytest.mark.slow
def test_it_resumes_exactly(cluster, run):
    broken = cluster.submit(SPEC | {"checkpoints": {"every_steps": 1}})
    cluster.trains(broken)
    cluster.worker.child().kill()
    _, second = cluster.reaches(broken, "succeeded")["attempts"]
    assert second["start_step"] < cluster.api.read(run)["step"]
    assert differences(record_of(cluster.api, broken), record_of(cluster.api, run)) == []


@pytest.mark.slow
def test_a_misspelt_option_fails_the_run_without_a_retry(cluster):
    run = cluster.submit(SPEC | {"model": SPEC["model"] | {"options": {"widht": 8}}})
    failed = cluster.reaches(run, "failed")
    assert "The model 'separable' has no option `widht`" in failed["state_reason"]
    assert len(failed["attempts"]) == 1
