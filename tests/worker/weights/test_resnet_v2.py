"""`resnet_v2` from slim's checkpoints, from Keras's ResNet50V2, and from its own export."""

import numpy as np
import pytest

from tests.worker.weights.samples import (
    assert_close,
    assert_same,
    build,
    causes,
    embeddings,
    pictures,
    plausible,
    scramble,
    start_from,
    write_checkpoint,
)
from towerwatch_worker.weights.stored import WeightsError

pytestmark = pytest.mark.heavy

SMALL = {"name": "resnet_v2", "blocks": [2, 1], "width": 4, "stem": "7x7"}
NORM = ("gamma", "beta", "moving_mean", "moving_variance")


def slim_names(root="resnet_v2_50", *, gates, cosine):
    """Each of our paths with its name in slim, spelt out."""
    names = {"stem/conv/kernel": f"{root}/conv1/weights", "stem/conv/bias": f"{root}/conv1/biases"}
    norms = {"postnorm": f"{root}/postnorm"}
    for ours in ("block1/unit_1", "block1/unit_2", "block2/unit_1"):
        unit = f"{root}/{ours}/bottleneck_v2"
        norms[f"{ours}/preact"] = f"{unit}/preact"
        for n in (1, 2):
            names[f"{ours}/conv{n}/kernel"] = f"{unit}/conv{n}/weights"
            norms[f"{ours}/norm{n}"] = f"{unit}/conv{n}/BatchNorm"
        for layer in ["conv3", "shortcut"] if ours.endswith("1") else ["conv3"]:
            names[f"{ours}/{layer}/kernel"] = f"{unit}/{layer}/weights"
            names[f"{ours}/{layer}/bias"] = f"{unit}/{layer}/biases"
        for leaf in ("kernel", "bias") if gates else ():
            names[f"{ours}/se/reduce/{leaf}"] = f"{unit}/se_block/bottleneck_fc/{leaf}"
            names[f"{ours}/se/expand/{leaf}"] = f"{unit}/se_block/recover_fc/{leaf}"
    names |= {f"{a}/{leaf}": f"{b}/{leaf}" for a, b in norms.items() for leaf in NORM}
    if not cosine:
        logits = f"{root}/logits"
        return names | {
            "head/logits/kernel": f"{logits}/weights",
            "head/logits/bias": f"{logits}/biases",
        }
    names |= {f"head/norm/{leaf}": f"fc1/fc1/bn/{leaf}" for leaf in NORM[1:]}
    return names | {
        "head/dense/kernel": "fc1/weights",
        "head/logits/kernel": "ball/mean_vectors",
        "head/logits/rho": "ball/scale",
    }


def values_for(variables):
    random = np.random.default_rng(0)
    return {path: plausible(path, tuple(v.shape), random) for path, v in variables.items()}


def values_of(variables):
    return {path: variable.numpy() for path, variable in variables.items()}


def write_published(file, variables, root="resnet_v2_50"):
    """As slim's own are: one file, no gates, and logits that are a 1x1 convolution."""
    values = values_for(variables)
    arrays = {
        name: values[path] for path, name in slim_names(root, gates=False, cosine=False).items()
    }
    arrays[f"{root}/logits/weights"] = values["head/logits/kernel"][None, None]
    write_checkpoint(file, arrays | {"global_step": np.array(9)}, single_file=True)
    return values


@pytest.mark.parametrize(("root", "scope"), [("resnet_v2_50", None), ("my/net", "my/net")])
def test_the_first_tower_of_a_training_checkpoint_loads_tensor_for_tensor(tmp_path, root, scope):
    _, variables = build(5, 16, **SMALL, se_ratio=2, head="cosine")
    values, arrays = values_for(variables), {"global_step": np.array(9)}
    for path, name in slim_names(root, gates=True, cosine=True).items():
        arrays[f"tower0/{name}"] = values[path]
        arrays[f"tower0/{name}/Momentum"] = arrays[f"tower1/{name}"] = values[path] + 1
    file = write_checkpoint(tmp_path / "model.ckpt", arrays)

    report = start_from(file, variables, 5, checkpoint_scope=scope)
    assert_same(values_of(variables), values)
    assert (report.fresh, report.unused) == ([], [])


def test_a_published_checkpoint_loads_tensor_for_tensor(tmp_path):
    _, variables = build(5, 16, **SMALL)
    values = write_published(tmp_path / "resnet.ckpt", variables)
    start_from(tmp_path / "resnet.ckpt", variables, 5)
    assert_same(values_of(variables), values)


def test_fresh_gates_let_a_loaded_branch_through(tmp_path):
    plain, variables = build(5, 16, **SMALL)
    write_published(file := tmp_path / "resnet.ckpt", variables)
    start_from(file, variables, 5)
    gated, variables = build(3, 16, **SMALL, se_ratio=2)
    with pytest.raises(WeightsError, match=r"exclude_scopes: \['\*/\*/se'\]"):
        start_from(file, variables, 3)

    report = start_from(file, variables, 3, exclude_scopes=["*/*/se"])
    expected = embeddings(plain, pictures(16))
    assert np.abs(embeddings(gated, pictures(16)) - expected).max() < 0.03 * expected.max()
    assert causes(report)["head/logits/kernel"] == "new_head"


def test_a_fresh_gate_on_a_fresh_branch_is_left_as_it_was_made(tmp_path):
    write_published(file := tmp_path / "resnet.ckpt", build(5, 16, **SMALL)[1])
    _, variables = build(5, 16, **SMALL, se_ratio=2)
    start_from(file, variables, 5, exclude_scopes=["block2"], ignore_missing=True)
    assert variables["block1/unit_1/se/expand/bias"].numpy().all()
    assert not variables["block2/unit_1/se/expand/bias"].numpy().any()


def test_the_export_of_a_cosine_head_starts_a_model_that_gives_its_logits(tmp_path):
    from tests.support.datasets import facts_of, resolved
    from towerwatch_worker.models.twin import Twin

    spec = SMALL | {"se_ratio": 2, "head": "cosine"}
    twin = Twin(resolved(facts_of(), model=spec).model, (16, 16, 3), 5)
    model, variables = build(5, 16, **spec)
    twin.load(values_for(variables))
    twin.model.save(tmp_path / "model.keras")

    assert start_from(tmp_path / "model.keras", variables, 5).fresh == []
    assert_close(model(pictures(16)), twin.model(pictures(16)))


def test_the_backbone_gives_the_outputs_of_keras_s_resnet50v2(tmp_path):
    import keras

    stock = keras.applications.ResNet50V2(
        weights=None, include_top=False, pooling="avg", input_shape=(64, 64, 3)
    )
    scramble(stock).save_weights(tmp_path / "stock.weights.h5")
    model, variables = build(3, 64, name="resnet_v2", stem="7x7")
    report = start_from(tmp_path / "stock.weights.h5", variables, 3)

    def pooled_as_in_slim(layer):
        if layer.name == "pool1_pad":
            return keras.layers.Identity(name="unpadded")
        if layer.name == "pool1_pool":
            return keras.layers.MaxPooling2D(3, 2, "same", name="pool")
        return layer

    aligned = keras.models.clone_model(stock, clone_function=pooled_as_in_slim)
    prepared = keras.applications.resnet_v2.preprocess_input(pictures(64))
    assert_close(embeddings(model, pictures(64)), aligned(prepared))
    assert (report.unused, set(causes(report).values())) == ([], {"new_head"})
