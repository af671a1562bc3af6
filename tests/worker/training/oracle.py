"""A one-stage convnet in float64 NumPy, with gradients by finite differences."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

MODEL = {"width": 2, "stages": 1, "pooling": "flatten", "dropout": 0}


def forward(weights, pixels, training=True):
    """The activations by name. The last are the logits."""

    def convolve(x, name):
        padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = sliding_window_view(padded, (3, 3), axis=(1, 2))
        return np.einsum("nhwcij,ijcf->nhwf", windows, weights[f"{name}/kernel"])

    def normalize(x, name):
        if training:
            mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
        else:
            mean, variance = weights[f"{name}/moving_mean"], weights[f"{name}/moving_variance"]
        standard = (x - mean) / np.sqrt(variance + 1e-3)
        return standard * weights[f"{name}/gamma"] + weights[f"{name}/beta"]

    x = convolve(pixels[..., None] / 127.5 - 1, "stage1/conv1")
    count, height, width, filters = x.shape
    pooled = x.reshape(count, height // 2, 2, width // 2, 2, filters).max((2, 4))
    first = normalize(pooled, "stage1/norm1").clip(0)
    second = normalize(convolve(first, "stage1/conv2"), "stage1/norm2").clip(0)
    logits = second.reshape(count, -1) @ weights["head/logits/kernel"] + weights["head/logits/bias"]
    return {"stage1/relu1": first, "stage1/relu2": second, "head/logits": logits}


def loss(weights, pixels, labels, training=True):
    logits = forward(weights, pixels, training)["head/logits"]
    return np.mean(np.log(np.exp(logits).sum(1)) - logits[np.arange(len(labels)), labels])


def gradients(weights, pixels, labels, nudge=1e-7):
    weights = {path: array.astype(np.float64) for path, array in weights.items()}
    result = {path: np.zeros_like(array) for path, array in weights.items() if "moving" not in path}
    centre = loss(weights, pixels, labels)
    for path, gradient in result.items():
        for place in np.ndindex(gradient.shape):
            original = weights[path][place]
            weights[path][place] = original + nudge
            gradient[place] = (loss(weights, pixels, labels) - centre) / nudge
            weights[path][place] = original
    return result
