"""PyTorch's names and axis order, as timm and torchvision save them, as our paths and layout."""

from towerwatch_worker.weights.sources import Sources, Variables

_NORM_LEAVES = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


def from_torch(tensors: Sources, variables: Variables) -> Sources:
    sources = {}
    for name, source in tensors.items():
        layer, _, leaf = name.rpartition("/")
        layer = "head/logits" if layer == "fc" else layer
        if leaf == "weight" and len(source.shape) > 1:
            # From (out, in, *window) to (*window, in, out).
            sources[f"{layer}/kernel"] = source.transposed(*range(2, len(source.shape)), 1, 0)
        elif f"{layer}/beta" in variables:
            sources[f"{layer}/{_NORM_LEAVES.get(leaf, leaf)}"] = source
        else:
            sources[f"{layer}/{leaf}"] = source
    return sources
