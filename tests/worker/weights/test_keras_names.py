"""Keras files whose layers have other names than the model's."""

import numpy as np

from towerwatch_worker.weights.keras_names import from_keras
from towerwatch_worker.weights.sources import Source

SHORTCUT, WIDENING, GAMMA = (1, 1, 4, 16), (1, 1, 2, 16), (16,)
OURS = {
    "conv1_conv/kernel": (7, 7, 3, 4),
    "conv3_block1_0_conv/kernel": SHORTCUT,
    "conv3_block1_3_conv/kernel": WIDENING,
    "conv3_block1_0_bn/gamma": GAMMA,
    "conv3_block1_3_bn/gamma": GAMMA,
    "head/logits/kernel": (16, 3),
}


def paired(*layers):
    """The file's layer for each of ours. The file has the shortcut after the branch."""
    leaves = ["kernel", "kernel", "kernel", "gamma", "gamma"]
    shapes = [(7, 7, 3, 4), WIDENING, SHORTCUT, GAMMA, GAMMA]
    tensors = {
        f"{layer}/{leaf}": Source(layer, shape, lambda shape=shape: np.zeros(shape))
        for layer, leaf, shape in zip(layers, leaves, shapes, strict=True)
    }
    return [source.name for _, source in sorted(from_keras(tensors, OURS).items())]


def test_resnet50s_names_from_caffe_find_their_layers_whatever_the_order():
    found = paired("conv1", "res3a_branch2c", "res3a_branch1", "bn3a_branch2c", "bn3a_branch1")
    assert found == ["conv1", "bn3a_branch1", "res3a_branch1", "bn3a_branch2c", "res3a_branch2c"]


def test_unknown_names_in_another_order_are_not_paired_by_chance():
    assert paired("stem", "wide", "short", "wide_norm", "short_norm") == []
