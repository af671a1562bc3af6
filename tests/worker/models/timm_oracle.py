"""PyTorch's ResNet in NumPy, channels first, read from nothing but the names in its state."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def timm_logits(state, pixels):
    def windows(x, size, stride, fill):
        pad = size // 2
        x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)], constant_values=fill)
        return sliding_window_view(x, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]

    def conv_and_norm(x, conv, norm, stride=1):
        kernel = state[f"{conv}.weight"]
        x = np.tensordot(windows(x, kernel.shape[-1], stride, 0), kernel, ([1, 4, 5], [1, 2, 3]))
        x = (x - state[f"{norm}.running_mean"]) / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        return (x * state[f"{norm}.weight"] + state[f"{norm}.bias"]).transpose(0, 3, 1, 2)

    x = np.float32((pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])
    x = conv_and_norm(x.transpose(0, 3, 1, 2), "conv1", "bn1", 2).clip(0)
    x = windows(x, 3, 2, -np.inf).max(axis=(4, 5))
    units = {tuple(map(int, name[5:].split(".")[:2])) for name in state if name.startswith("layer")}
    for stage, number in sorted(units):
        unit, stride = f"layer{stage}.{number}", 2 if stage > 1 and number == 0 else 1
        strides = [1, stride, 1] if f"{unit}.conv3.weight" in state else [stride, 1]
        y = x
        for n, step in enumerate(strides, 1):
            y = conv_and_norm(y.clip(0), f"{unit}.conv{n}", f"{unit}.bn{n}", step)
        if f"{unit}.downsample.0.weight" in state:
            x = conv_and_norm(x, f"{unit}.downsample.0", f"{unit}.downsample.1", stride)
        x = (x + y).clip(0)
    return x.mean(axis=(2, 3)) @ state["fc.weight"].T + state["fc.bias"]


def random_state(depth, classes):
    """The state of timm's `resnet18` or `resnet50`."""
    random, state = np.random.default_rng(0), {}

    def add(conv, norm, outputs, inputs, size):
        kernel = random.standard_normal((outputs, inputs, size, size), np.float32)
        state[f"{conv}.weight"] = kernel / np.float32(size * np.sqrt(inputs))
        for leaf, mean in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            state[f"{norm}.{leaf}"] = np.float32(random.uniform(mean - 0.2, mean + 0.2, outputs))
        state[f"{norm}.num_batches_tracked"] = np.array(5)
        return outputs

    channels = add("conv1", "bn1", 64, 3, 7)
    for stage, units in enumerate({18: [2, 2, 2, 2], 50: [3, 4, 6, 3]}[depth], 1):
        width = 32 << stage
        layers = [(width, 3)] * 2 if depth == 18 else [(width, 1), (width, 3), (4 * width, 1)]
        for unit in (f"layer{stage}.{n}" for n in range(units)):
            entering = channels
            for n, (outputs, size) in enumerate(layers, 1):
                channels = add(f"{unit}.conv{n}", f"{unit}.bn{n}", outputs, channels, size)
            if channels != entering:
                add(f"{unit}.downsample.0", f"{unit}.downsample.1", channels, entering, 1)
    state["fc.weight"] = random.standard_normal((classes, channels), np.float32)
    return state | {"fc.bias": random.standard_normal(classes, np.float32)}
