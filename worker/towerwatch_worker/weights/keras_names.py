"""Pair the layers of a Keras file with a model's: by name, and else by order, as Keras does."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from towerwatch_worker.weights.sources import Array, Source, Sources, Variables, head_of
from towerwatch_worker.weights.stored import Shape

_Item = TypeVar("_Item")
_Ours = Mapping[str, Mapping[str, Shape]]
_Theirs = Mapping[str, Mapping[str, Source]]

_AUTOMATIC = re.compile(
    r"(?!head/)(.+/)?((depthwise_|separable_)?conv(olution)?\dd(_transpose)?|dense"
    r"|(batch_?|layer_|group_)?normalization)(_\d+)?"
)
"""Keras numbers these through a whole process, so the same name may be another layer."""
_RESNET_V2 = {
    r"conv1_conv": "stem/conv",
    r"post_bn": "postnorm",
    r"(block\d/unit_\d+)_preact_bn": r"\1/preact",
    r"(block\d/unit_\d+)_0_conv": r"\1/shortcut",
    r"(block\d/unit_\d+)_(\d)_conv": r"\1/conv\2",
    r"(block\d/unit_\d+)_(\d)_bn": r"\1/norm\2",
}
_OLD_RESNET = re.compile(r"(res|bn)(\d)([a-f])_branch(1|2[abc])")
_OLD_RESNET_ENDS = {"conv1": "conv1_conv", "bn_conv1": "conv1_bn"}
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def from_keras(tensors: Sources, variables: Variables) -> Sources:
    ours, theirs = _by_layer(variables), _by_layer(_for_efficientnet(tensors, variables))
    classifier, rest_of_head = head_of(variables)
    head = _by_layer(dict.fromkeys([*rest_of_head, *classifier]))

    pairs = _by_name(ours, theirs)
    body = {name: ours[name] for name in ours if name not in pairs and name not in head}
    pairs |= _by_order(body, _unpaired(theirs, pairs))
    last, left = [*head][-1], _unpaired(theirs, pairs)
    if last not in pairs and len(left) == 1 and all(name in pairs for name in body):
        pairs[last] = next(iter(left))

    sources: Sources = {}
    for our, their in pairs.items():
        weights = theirs[their]
        # Early files have other names for a layer's weights, and late ones none.
        if weights.keys() != ours[our].keys() and _fits(weights, ours[our]):
            weights = dict(zip(ours[our], weights.values(), strict=True))
        sources |= {f"{our}/{leaf}": source for leaf, source in weights.items()}
    return _for_head(sources, variables, last)


def _by_layer(items: Mapping[str, _Item]) -> dict[str, dict[str, _Item]]:
    layers: dict[str, dict[str, _Item]] = defaultdict(dict)
    for path, item in items.items():
        layer, _, leaf = path.rpartition("/")
        layers[layer][leaf] = item
    return dict(layers)


def _fits(weights: Mapping[str, Source], shapes: Mapping[str, Shape]) -> bool:
    """But for their sizes, so that a wrong size is reported as one."""
    return [len(source.shape) for source in weights.values()] == list(map(len, shapes.values()))


def _unpaired(theirs: _Theirs, pairs: Mapping[str, str]) -> _Theirs:
    paired = set(pairs.values())
    return {name: weights for name, weights in theirs.items() if name not in paired}


def _by_name(ours: _Ours, theirs: _Theirs) -> dict[str, str]:
    """Either side may have the layers inside another model, and Keras 2's `a/b` is now `a_b`."""
    innermost = Counter(name.rpartition("/")[2] for name in ours)
    spelt = {
        last: name
        for name in ours
        if innermost[last := name.rpartition("/")[2]] == 1 and not _AUTOMATIC.fullmatch(last)
    }
    spelt |= {name.replace("/", "_"): name for name in ours if not _AUTOMATIC.fullmatch(name)}
    found = defaultdict(list)
    for name in theirs:
        parts = name.split("/")
        endings = ("_".join(parts[start:]) for start in range(len(parts)))
        spellings = (*endings, _in_resnet_v2(parts[-1]).replace("/", "_"), _modern(parts[-1]))
        if our := next((spelt[spelling] for spelling in spellings if spelling in spelt), None):
            found[our].append(name)
    # Of two nested models with the same layers, only `checkpoint_scope` can choose.
    return {
        our: our if our in names else names[0]
        for our, names in found.items()
        if our in names or len(names) == 1
    }


def _in_resnet_v2(layer: str) -> str:
    """Keras's ResNet50V2 is `resnet_v2`, under other names."""
    name = re.sub(r"^conv(\d)_block", lambda stage: f"block{int(stage[1]) - 1}/unit_", layer)
    renamed = (m.expand(ours) for p, ours in _RESNET_V2.items() if (m := re.fullmatch(p, name)))
    return next(renamed, layer)


def _modern(layer: str) -> str:
    """Until Keras 2.2, ResNet50 had Caffe's names, and its shortcuts came in another order."""
    if not (old := _OLD_RESNET.fullmatch(layer)):
        return _OLD_RESNET_ENDS.get(layer, layer)
    block, place = "abcdef".index(old[3]) + 1, ("1", "2a", "2b", "2c").index(old[4])
    return f"conv{old[2]}_block{block}_{place}_{'conv' if old[1] == 'res' else 'bn'}"


def _by_order(ours: _Ours, theirs: _Theirs) -> dict[str, str]:
    """Among layers of the same shapes, since Keras 3 keeps the order only within each class.

    It pairs all or none: when some find no partner, the rest would agree only by chance.
    """
    alike: dict[tuple[Shape, ...], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name, shapes in ours.items():
        alike[tuple(shapes.values())][0].append(name)
    for name, weights in theirs.items():
        alike[tuple(source.shape for source in weights.values())][1].append(name)
    pairs: dict[str, str] = {}
    for our_names, their_names in alike.values():
        if not our_names:
            continue
        if len(our_names) != len(their_names):
            return {}
        # Keras 2 lists a nested model's trainable layers first. Their numbers undo that.
        if all(map(_AUTOMATIC.fullmatch, our_names + their_names)):
            our_names.sort(key=_number)
            their_names.sort(key=_number)
        pairs.update(zip(our_names, their_names, strict=True))
    # Chosen names come in the model's order. If that differs from ours, so may equal shapes'.
    named = [pairs[our] for our in ours if not _AUTOMATIC.fullmatch(pairs[our])]
    return pairs if named == [name for name in theirs if name in named] else {}


def _number(name: str) -> int:
    number = name.rpartition("_")[2]
    return int(number) if number.isdecimal() else 0


def _for_efficientnet(tensors: Sources, variables: Variables) -> Sources:
    if not {"normalization/variance", "stem_conv/kernel"} <= variables.keys():
        return tensors
    return {
        name: source.converted(_true_variance) if name.endswith("/variance") else source
        for name, source in tensors.items()
    }


def _true_variance(stored: Array) -> Array:
    """The published files hold the deviation, and Keras adds a layer to make up for it."""
    return stored**2 if np.allclose(stored, _IMAGENET_DEVIATION) else stored


def _for_head(sources: Sources, variables: Variables, layer: str) -> Sources:
    kernel, rho = f"{layer}/kernel", f"{layer}/rho"
    if len(variables.get(kernel, ())) == 2 and kernel in sources:
        sources[kernel] = sources[kernel].as_dense()
        if rho in variables and rho not in sources:
            sources[rho] = sources[kernel].converted(_rho, ())
    return sources


def _rho(kernel: Array) -> Array:
    """An exported cosine head has its scale, softplus(rho), as the length of every column."""
    scale = np.linalg.norm(kernel.astype(np.float64), axis=0).mean()
    return np.asarray(scale + np.log(-np.expm1(-scale)))
