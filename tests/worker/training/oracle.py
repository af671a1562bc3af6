"""The convnet in float64 NumPy, with gradients by finite differences."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

MODEL = {"width": 2, "stages": 1, "pooling": "flatten", "dropout": 0}


def forward(weights, pixels, training=True, pooling="flatten"):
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

    x, activations = pixels[..., None] / 127.5 - 1, {}
    for stage in sorted({path.split("/")[0] for path in weights} - {"head"}):
        x = convolve(x, f"{stage}/conv1")
        count, height, width, filters = x.shape
        x = x.reshape(count, height // 2, 2, width // 2, 2, filters).max((2, 4))
        x = activations[f"{stage}/relu1"] = normalize(x, f"{stage}/norm1").clip(0)
        x = convolve(x, f"{stage}/conv2")
        x = activations[f"{stage}/relu2"] = normalize(x, f"{stage}/norm2").clip(0)
    features = x.mean((1, 2)) if pooling == "average" else x.reshape(count, -1)
    logits = features @ weights["head/logits/kernel"] + weights["head/logits/bias"]
    return activations | {"head/logits": logits}


def loss(weights, pixels, labels, training=True, pooling="flatten"):
    logits = forward(weights, pixels, training, pooling)["head/logits"]
    return np.mean(np.log(np.exp(logits).sum(1)) - logits[np.arange(len(labels)), labels])


def focal(logits, labels, gamma=2, alpha=0.75, label_smoothing=0, class_weights=None):
    """Each example's loss, and the sum of its focal weights."""
    positive = np.eye(logits.shape[1])[labels]
    targets = positive * (1 - label_smoothing) + label_smoothing / logits.shape[1]
    p = 1 / (1 + np.exp(-logits))
    weights = np.where(positive, alpha * (1 - p) ** gamma, (1 - alpha) * p**gamma)
    if class_weights:
        weights *= np.array(class_weights)[labels, None]
    entropy = -targets * np.log(p) - (1 - targets) * np.log(1 - p)
    return (weights * entropy).sum(1), weights.sum(1)


def gradients(weights, pixels, labels):
    return slopes(weights, lambda nudged: loss(nudged, pixels, labels))


def slopes(weights, objective, nudge=1e-7):
    weights = {path: array.astype(np.float64) for path, array in weights.items()}
    result = {path: np.zeros_like(array) for path, array in weights.items() if "moving" not in path}
    centre = objective(weights)
    for path, gradient in result.items():
        for place in np.ndindex(gradient.shape):
            original = weights[path][place]
            weights[path][place] = original + nudge
            gradient[place] = (objective(weights) - centre) / nudge
            weights[path][place] = original
    return result
