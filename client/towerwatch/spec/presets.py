"""What a preset, or a model on the hub, implies for the fields that a spec leaves out."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from towerwatch.spec.changes import overridden, value_at
from towerwatch.spec.parts import HUB_MODEL

Preset = Literal["se-resnet-cosine", "fcn3d", "vae-unet3d"]

_PRESETS: dict[str, dict[str, Any]] = {
    "se-resnet-cosine": {
        "model": {
            "name": "resnet_v2",
            "depth": 50,
            "stem": "7x7",
            "se_ratio": 8,
            "norm_momentum": 0.997,
            "head": "cosine",
            "head_norm_momentum": 0.999,
        },
        "input": {"size": [224, 224], "channels": 3, "augment": "standard"},
        # The original sums the losses of a tower's 8 examples, at 3e-4 with a decay of 1e-4.
        "optimizer": {
            "name": "sgd",
            "learning_rate": 2.4e-3,
            "momentum": 0,
            "weight_decay": 1.25e-5,
            "last_layer_multiplier": 1,
        },
        "schedule": {"name": "poly", "power": 0.9, "total_steps": 300_000},
        "epochs": 100,
        "batch_size": 32,
        "validation": {"crop": 0.875},
        "checkpoints": {"keep_best": 100},
    },
    "fcn3d": {
        "model": {"name": "fcn3d"},
        "loss": {"name": "cross_entropy"},
        # The original has a rate of 1, on raw intensities.
        "optimizer": {"name": "sgd", "learning_rate": 0.1, "momentum": 0},
        "schedule": {"name": "step", "factor": 0.5},
        "batch_size": 2,
    },
    "vae-unet3d": {
        "model": {"name": "vae_unet3d"},
        "input": {"size": [128, 128, 128], "augment": "standard", "foreground_share": 0},
        "optimizer": {"name": "adam", "learning_rate": 1e-4},
        "schedule": {"name": "poly", "power": 0.9, "per": "epoch"},
        "epochs": 300,
        "batch_size": 1,
        "validation": {"every_epochs": 1},
    },
}
_TIMM_RESNET = re.compile(r"timm/resnet(18|34|50|101|152)\..+")


def rate_of(preset: Preset | None, optimizer: str) -> float | None:
    """None unless the preset has that optimizer."""
    own = _PRESETS[preset]["optimizer"] if preset else {}
    return float(own["learning_rate"]) if own.get("name") == optimizer else None


def with_implied(spec: Mapping[str, Any]) -> dict[str, Any]:
    """`spec` is as someone wrote it, and may be wrong in any way."""
    preset, hub = spec.get("preset"), value_at(spec, "init.hub")
    implied = _PRESETS.get(preset, {}) if isinstance(preset, str) else {}
    named = value_at(spec, "model.name") is not None
    if isinstance(hub, str) and not implied and (known := _TIMM_RESNET.fullmatch(hub)):
        implied = {"model": {"name": "resnet", "depth": int(known[1])}}
    elif isinstance(hub, str) and HUB_MODEL.fullmatch(hub) and not named:
        raise ValueError(
            f"say in `model.name` which model the weights of {hub} are for. It goes without saying "
            "only for timm's resnet18, 34, 50, 101 and 152, such as timm/resnet18.a1_in1k, and "
            "then only without a preset"
        )
    if value_at(spec, "init.run") and "model" in spec and not (named or implied):
        raise ValueError("leave `model` out to take that of `init.run`, or give it with its `name`")
    return overridden(implied, spec) if implied else dict(spec)
