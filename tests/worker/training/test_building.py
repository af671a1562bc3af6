"""Variables have paths that hold from one build to the next, whatever Keras calls them."""

import numpy as np
import psutil
import pytest

from tests.support.datasets import noisy_patterns, store, train_job
from tests.worker.training.runs import last_checkpoint, run_with_spy, succeeded, weights
from towerwatch.spec.models import Plugin, ResnetV2
from towerwatch_worker.child.context import JobError

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("in_process")]

SPEC, SHAPE = Plugin(name="plugin", plugin="nested"), (2, 2, 1)


@pytest.fixture
def nested_model(monkeypatch):
    import keras
    from keras import layers

    from towerwatch_worker.models.registry import MODELS

    def part(name):
        features = keras.Input([4])
        return keras.Model(features, layers.Dense(4, name="mix")(features), name=name)

    def nested(spec, shape, classes):
        pixels, shared = keras.Input(shape), layers.Dense(4, use_bias=False)
        x = layers.Normalization(name="scale")(layers.Flatten()(pixels))
        return keras.Model(pixels, shared(part("b.c")(shared(part("a")(x)))))

    monkeypatch.setitem(MODELS, "plugin", nested)


def test_nested_models_are_scopes_and_a_shared_layer_counts_once(nested_model):
    from towerwatch_worker.models.building import build_model, weights_by_path

    first, second = (set(weights_by_path(build_model(SPEC, SHAPE, 4))) for _ in range(2))
    assert first == second
    assert first == {
        *("scale/mean", "scale/variance", "scale/count", "dense/kernel"),
        *("a/mix/kernel", "a/mix/bias", "b/c/mix/kernel", "b/c/mix/bias"),
    }


def test_a_twin_computes_with_what_it_has_loaded_and_refuses_what_does_not_fit(nested_model):
    from towerwatch_worker.child.context import JobError
    from towerwatch_worker.models.twin import Twin

    arrays = {
        "scale/mean": np.full(4, 3),
        "scale/variance": np.full(4, 4),
        "dense/kernel": np.eye(4),
    }
    for part in ("a", "b/c"):
        arrays |= {f"{part}/mix/kernel": np.eye(4), f"{part}/mix/bias": np.zeros(4)}
    twin = Twin(SPEC, SHAPE, 4)
    with pytest.raises(JobError, match="no scale/count"):
        twin.load(arrays)
    twin.load(arrays | {"scale/count": np.array(1)})
    np.testing.assert_allclose(twin.model(np.full((1, *SHAPE), 11.0)), [[4] * 4])


@pytest.mark.slow
def test_towers_agree_on_a_model_with_a_wrapped_batch_norm_and_a_stopped_gradient(bench):
    dataset = store(bench, *noisy_patterns(22, classes=3), 16)
    jobs = [
        train_job(dataset, towers=n, batch_size=8, optimizer={"name": "sgd"}, epochs=1)
        for n in (1, 2)
    ]
    children = [succeeded(run_with_spy(bench, job, "unusual_model")) for job in jobs]
    first = weights(children[0], children[0].reports("checkpoint")[0])
    one, two = (weights(child, last_checkpoint(child)) for child in children)
    assert [path for path in one if np.array_equal(one[path], first[path])] == ["stopped/kernel"]
    for path in one:
        np.testing.assert_allclose(two[path], one[path], rtol=0, atol=1e-5, err_msg=path)
    assert np.linalg.norm(one["head/kernel"], axis=0) == pytest.approx(1, 1e-5)


def test_an_absurd_model_is_refused_before_its_weights_are_allocated():
    from towerwatch_worker.models.building import build_model

    wide = ResnetV2(name="resnet_v2", width=512, blocks=[1, 1, 1, 1, 1, 9], stem="3x3")
    before = psutil.Process().memory_info().rss
    with pytest.raises(JobError, match=r"has [\d,]{14,} parameters.*--limit model_parameters="):
        build_model(wide, (64, 64, 3), 3)
    build_model(wide.model_copy(update={"width": 1}), (64, 64, 3), 3)
    assert psutil.Process().memory_info().rss - before < 200 << 20
