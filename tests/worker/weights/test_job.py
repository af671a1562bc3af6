"""A warm start as part of a training job, in a real child process."""

from threading import Event

import numpy as np
import pytest
import safetensors.numpy

from tests.support.children import Bench
from tests.support.datasets import noisy_patterns, resumed, store, train_job
from tests.worker.training.runs import checkpoints, last_checkpoint, succeed, weights
from tests.worker.weights.samples import (
    assert_close,
    build,
    embeddings,
    pictures,
    scramble,
    stock_model,
)
from towerwatch.wire.protocol import InitFile
from towerwatch_worker.child.context import Devices, JobContext, JobError
from towerwatch_worker.outbox import Outbox
from towerwatch_worker.weights.warm_start import warm_start

pytestmark = pytest.mark.heavy

COMMIT = "c0ffee" + "0" * 34
SPEC = {
    "model": {"name": "convnet", "width": 4},
    "batch_size": 8,
    "max_steps": 2,
    "checkpoints": {"every_steps": 1},
}


@pytest.mark.slow
def test_a_run_starts_from_the_hub_and_resumes_from_itself(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    dataset = store(bench, *noisy_patterns(24, 3), train=16)
    model, variables = build(3, 8, channels=1, **SPEC["model"])
    scramble(model)
    before = {path: variable.numpy() for path, variable in variables.items()}

    cache = tmp_path / "hf" / "models--lab--net"
    (cache / "snapshots" / COMMIT).mkdir(parents=True)
    safetensors.numpy.save_file(before, cache / "snapshots" / COMMIT / "model.safetensors")
    (cache / "refs").mkdir()
    (cache / "refs" / "main").write_text(COMMIT)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache.parent))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    job = train_job(dataset, **SPEC, seed=1, towers=2, init={"hub": "lab/net"})
    tuned = succeed(bench, job)

    assert tuned.reports("started")[0].warm_start.origin == f"lab/net at commit {COMMIT}"
    after = weights(tuned, last_checkpoint(tuned))
    assert f"Loaded {len(before)} of {len(before)} variables" in tuned.log
    unchanged = {path for path in before if np.array_equal(before[path], after[path])}
    assert unchanged == {path for path in before if not path.startswith("head/")}

    (cache / "refs" / "main").unlink()
    again = succeed(bench, resumed(job, tuned, checkpoints(tuned)[1]))
    assert last_checkpoint(again).state == last_checkpoint(tuned).state


def test_a_file_that_cannot_be_used_fails_the_run_by_name(tmp_path):
    bench = Bench(tmp_path)
    job = train_job(store(bench, *noisy_patterns(24, 3), train=16), **SPEC, init={"upload": "id"})
    init = InitFile(file=bench.put(b"\x80\x02}."), origin="net.pth", classes=None)
    context = JobContext(Devices(), bench.cache, tmp_path, Outbox(tmp_path / "outbox"), Event())
    with pytest.raises(JobError, match=r"Cannot start convnet from net\.pth\. This is a pickle"):
        warm_start(job.model_copy(update={"init": init}), context, {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("application", "options"),
    [
        ("EfficientNetB0", {"towers": 2}),
        ("ResNet50", {"precision": "mixed_float16"}),
        ("MobileNetV2", {}),
    ],
)
def test_a_frozen_application_is_exported_with_its_file_s_features(tmp_path, application, options):
    import keras

    stock, prepared = stock_model(application, 32, include_top=False, pooling="avg")
    stock.save_weights(file := tmp_path / "stock.weights.h5")
    bench = Bench(tmp_path)
    job = train_job(
        store(bench, *noisy_patterns(24, 3), train=16),
        model={"name": "keras_application", "application": application},
        input={"size": 32},
        init={"upload": "id"},
        trainable_scopes=["head"],
        epochs=1,
        **options,
    )
    init = InitFile(file=bench.put(file.read_bytes()), origin=file.name, classes=None)
    child = succeed(bench, job.model_copy(update={"init": init}))

    (tmp_path / "model.keras").symlink_to(bench.path(last_checkpoint(child).scores.model))
    exported = keras.saving.load_model(tmp_path / "model.keras")
    assert_close(embeddings(exported, pictures(32)), stock(prepared))
