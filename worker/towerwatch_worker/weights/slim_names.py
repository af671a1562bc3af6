"""TF-Slim's names for `resnet_v2`, with those of its gates and its cosine head, as our paths."""

import re

from towerwatch_worker.weights.sources import Sources, Variables

_ROOT = re.compile(r"^(tower_?0(/|$))?(resnet_v2_\d+(/|$))?")
_RENAMINGS = {
    r"^conv1\b": "stem/conv",
    r"/bottleneck_v2\b": "",
    r"/conv(\d)/BatchNorm\b": r"/norm\1",
    r"/se_block\b": "/se",
    r"/bottleneck_fc\b": "/reduce",
    r"/recover_fc\b": "/expand",
    r"^fc1/(.+/)?(bn|BatchNorm)\b": "head/norm",
    r"^fc1\b": "head/dense",
    r"^ball/mean_vectors$": "head/logits/kernel",
    r"^ball/scale$": "head/logits/rho",
    r"^(ball|logits)\b": "head/logits",
    r"/weights$": "/kernel",
    r"/biases$": "/bias",
}
_OUR_SCOPE = re.compile(r"(stem|block\d|postnorm|head)(/.+)?")


def from_slim(tensors: Sources, variables: Variables) -> Sources:
    # A file can have both ImageNet's logits and the cosine head that replaced them.
    other_head = "logits/" if "head/logits/rho" in variables else "ball/"
    sources = {
        _path_of(name): source
        for name, source in tensors.items()
        if not _ROOT.sub("", name).startswith(other_head)
    }
    if kernel := sources.get("head/logits/kernel"):
        sources["head/logits/kernel"] = kernel.as_dense()
    return sources


def scope_of_slim(scope: str) -> list[str]:
    """The scopes that hold the same variables here. There are none if it is not the model's."""
    if not (path := _path_of(scope.strip("/"))):
        return ["stem", "block*", "postnorm", *(["head"] * ("resnet_v2" not in scope))]
    # Slim keeps a layer's batch norm inside the layer's scope.
    if path == "head/dense":
        return [path, "head/norm"]
    if convolution := re.fullmatch(r"(.+)/conv([12])", path):
        return [path, f"{convolution[1]}/norm{convolution[2]}"]
    return [path] if _OUR_SCOPE.fullmatch(path) else []


def _path_of(name: str) -> str:
    path = _ROOT.sub("", name)
    for theirs, ours in _RENAMINGS.items():
        path = re.sub(theirs, ours, path)
    return path
