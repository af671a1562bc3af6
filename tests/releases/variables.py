"""The built-in models' variables, which people's scopes and stored checkpoints name."""

from pydantic import TypeAdapter

from towerwatch.spec.models import ResolvedModel

_PICTURE, _VOLUME = [32, 32, 3], [8, 8, 8, 2]
_COSINE = {"head": "cosine", "head_norm_momentum": 0.9, "initial_scale": 10, "scale_penalty": 0}
_UNET = {"name": "vae_unet3d", "base_filters": 4, "depth": 2, "groups": 1}
_RESNET_V2 = {"name": "resnet_v2", "blocks": [2, 1], "width": 4}
_SAMPLES = [
    ({"name": "convnet", "stages": 2, "pooling": "flatten"}, _PICTURE),
    ({"name": "resnet", "depth": 18}, _PICTURE),
    (_RESNET_V2 | {"stem": "7x7"}, _PICTURE),
    (_RESNET_V2 | {"stem": "3x3", "se_ratio": 2} | _COSINE, _PICTURE),
    ({"name": "keras_application", "application": "VGG16"}, _PICTURE),
    ({"name": "fcn3d"}, _VOLUME),
    (_UNET | {"vae": True}, _VOLUME),
    (_UNET | {"vae": False, "downsampling": "max", "upsampling": "linear"}, _VOLUME),
]


def today():
    return [
        {"model": model, "input": shape, "variables": variables_of(model, shape)}
        for model, shape in _SAMPLES
    ]


def variables_of(model, shape):
    """Their shapes by path, for three classes. This loads TensorFlow."""
    from towerwatch_worker.models.building import build_model, weights_by_path

    built = build_model(TypeAdapter(ResolvedModel).validate_python(model), shape, 3)
    return {path: list(weight.shape) for path, weight in weights_by_path(built).items()}
