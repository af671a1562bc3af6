"""Name the datasets of Keras's HDF5 layouts LAYER/WEIGHT, in the order of their layers."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, takewhile

import h5py
import numpy as np

Datasets = Mapping[str, h5py.Dataset]

_CONTAINERS = ("layers", "_layer_checkpoint_dependencies")
_VARIABLE = re.compile(rf"((?:{'|'.join(_CONTAINERS)})/.+)/vars/\d+")
_WEIGHT_NAMES = {
    r"dense|(depthwise_)?conv\dd(_transpose)?": (("kernel",), ("kernel", "bias")),
    r"separable_conv\dd": (
        ("depthwise_kernel", "pointwise_kernel"),
        ("depthwise_kernel", "pointwise_kernel", "bias"),
    ),
    r"batch_normalization": (("gamma", "beta", "moving_mean", "moving_variance"),),
    r"(layer|group)_normalization": (("gamma", "beta"),),
    r"normalization": (("mean", "variance", "count"),),
}
"""Keras 3 only numbers a layer's weights. For these classes their count tells their names."""


def name_datasets(root: h5py.File, datasets: Datasets, config: object) -> Datasets:
    """An optimiser's state is left out. A file that Keras did not write keeps its paths."""
    for top in ("model_weights", ""):
        if f"/{top}" in root and (layers := _texts(root[f"/{top}"], "layer_names")):
            return dict(_keras_2(root, top, layers, datasets))
    return dict(_keras_3(root, datasets, config)) or datasets


def _keras_2(
    root: h5py.File, top: str, layers: list[str], datasets: Datasets
) -> Iterator[tuple[str, h5py.Dataset]]:
    for layer in layers:
        group = posixpath.join(top, layer)
        scopes = defaultdict(list)
        for weight in _texts(root[group], "weight_names"):
            scope, _, leaf = weight.rpartition("/")
            scopes[scope].append((leaf.removesuffix(":0"), datasets[f"{group}/{weight}"]))
        for scope, weights in scopes.items():
            # One scope is the layer's own, often with a stray number. Several are a nested model.
            name = layer if len(scopes) == 1 else posixpath.join(layer, scope).rstrip("/")
            yield from ((f"{name}/{leaf}", dataset) for leaf, dataset in weights)


def _texts(group: h5py.Group, attribute: str) -> list[str]:
    """Keras splits a list that is too long for one attribute over numbered ones."""
    numbered = takewhile(group.attrs.__contains__, (f"{attribute}{n}" for n in count()))
    parts = [attribute] if attribute in group.attrs else numbered
    texts = (text for part in parts for text in np.ravel(group.attrs[part]))
    return [text.decode() if isinstance(text, bytes) else str(text) for text in texts]


def _keras_3(
    root: h5py.File, datasets: Datasets, config: object
) -> Iterator[tuple[str, h5py.Dataset]]:
    """A layer's group is named for its class and its place among that class: `conv2d_11`."""
    layers = defaultdict(list)
    for path in sorted(datasets, key=_in_natural_order):
        if variable := _VARIABLE.fullmatch(path):
            layers[variable[1]].append(datasets[path])
    taken = set()
    for group, weights in layers.items():
        name = _layer_name(root, group, config)
        name = group if name in taken else name
        taken.add(name)
        leaves = _weight_names(_class_and_place(posixpath.basename(group))[0], len(weights))
        yield from zip((f"{name}/{leaf}" for leaf in leaves), weights, strict=True)


def _layer_name(root: h5py.File, group: str, config: object) -> str:
    """Early versions of Keras 3 keep the names only in the config, or nowhere."""
    names, keys = [], group.split("/")
    for depth, key in enumerate(keys, 1):
        if key not in _CONTAINERS:
            config = _layer_config(config, key)
            variables = root.get("/".join([*keys[:depth], "vars"]))
            stored = _texts(variables, "name") if variables is not None else []
            match config:
                case {"config": {"name": str(configured)}}:
                    stored.append(configured)
            names.append([*stored, f"unnamed_{key}"][0])
    return "/".join(names)


def _layer_config(model: object, key: str) -> object:
    kind, place = _class_and_place(key)
    match model:
        case {"config": {"layers": list(layers)}}:
            alike = [
                layer
                for layer in layers
                if isinstance(layer, dict)
                and str(layer.get("class_name")).lower() == kind.replace("_", "")
            ]
            return alike[place] if place < len(alike) else None
    return None


def _weight_names(kind: str, weights: int) -> tuple[str, ...]:
    known = (
        names
        for pattern, choices in _WEIGHT_NAMES.items()
        if re.fullmatch(pattern, kind)
        for names in choices
        if len(names) == weights
    )
    return next(known, tuple(map(str, range(weights))))


def _class_and_place(key: str) -> tuple[str, int]:
    kind, _, place = key.rpartition("_")
    return (kind, int(place)) if place.isdecimal() else (key, 0)


def _in_natural_order(path: str) -> list[tuple[str, int]]:
    return [_class_and_place(f"_{key}" if key.isdecimal() else key) for key in path.split("/")]
