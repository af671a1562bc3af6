"""What is trained. A step takes as long on made-up pixels as on real ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tests.support.datasets import noisy_patterns
from tests.support.pictures import class_folders
from tests.support.scan_files import nifti, tarred
from tests.support.volumes import phantom

Data = tuple[NDArray[Any], NDArray[Any], bytes]
"""The training inputs and labels for the scripts, and an archive of them for the service."""

_VALIDATED = 2


@dataclass(frozen=True)
class Workload:
    name: str
    data: Callable[[], Data]
    model: dict[str, Any]
    batch_size: int
    times_keras: float
    """The target."""

    def spec(self, inputs: NDArray[Any], steps: int) -> dict[str, Any]:
        """All tracking is as by default. The scripts neither augment nor validate."""
        return {
            "dataset": self.name,
            "model": self.model,
            "input": {"size": inputs.shape[1:-1], "augment": "none"},
            "optimizer": {"name": "adam", "learning_rate": 0.001},
            "batch_size": self.batch_size,
            "max_steps": steps,
            "watch": {"histogram_every_steps": 200},  # The default for a run of ordinary length.
            "validation": {"every_epochs": steps},
        }


def _pictures(count: int, side: int, channels: int) -> Data:
    pixels, labels = noisy_patterns(count + 10 * _VALIDATED, classes=10, side=side)
    pixels = np.repeat(pixels.reshape(-1, side, side, 1), channels, axis=-1)
    folders = [f"{'train' if n < count else 'val'}/{label}" for n, label in enumerate(labels)]
    return pixels[:count], labels[:count], class_folders(pixels.squeeze(), folders)


def _volumes(count: int, shape: tuple[int, ...]) -> Data:
    cases = [phantom(seed, shape) for seed in range(count + _VALIDATED)]
    files: dict[str, bytes] = {}
    for n, (image, mask) in enumerate(cases):
        folder = f"{'train' if n < count else 'val'}/case_{n}"
        files |= {f"{folder}/t1.nii.gz": nifti(image[..., 0]), f"{folder}/seg.nii.gz": nifti(mask)}
    images, masks = map(np.stack, zip(*cases[:count], strict=True))
    return (images - images.mean()) / images.std(), masks, tarred(files)


def _unet(filters: int, depth: int) -> dict[str, Any]:
    return {
        "name": "vae_unet3d",
        "base_filters": filters,
        "depth": depth,
        "vae": False,
        "dropout": 0,
    }


ON_CPU = [
    # After three specs in examples/. Batches divide the sets, or fit() would trace a second graph.
    Workload("convnet", partial(_pictures, 59_904, 28, 1), {"width": 16}, 128, 1.5),
    Workload("resnet", partial(_pictures, 320, 160, 3), {"name": "resnet"}, 16, 1.5),
    Workload("unet", partial(_volumes, 60, (32, 48, 32)), _unet(8, 3), 2, 2.5),
]
ON_GPU = [
    Workload("resnet", partial(_pictures, 3200, 224, 3), {"name": "resnet_v2"}, 32, 1),
    Workload("unet", partial(_volumes, 20, (96, 96, 96)), _unet(16, 4), 1, 1),
]
