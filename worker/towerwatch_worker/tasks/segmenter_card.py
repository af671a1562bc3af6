"""Say how to feed a segmenter and read its output, for someone without Towerwatch."""

import keras

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire import volume_steps as steps
from towerwatch.wire.card import Origin, SegmenterCard, Tensor
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.volumes import VolumeFacts
from towerwatch_worker.tasks.segmenter import tiling_of
from towerwatch_worker.volumes.wanted import Wanted
from towerwatch_worker.volumes.windows import SIGMA, THRESHOLD

_AXES = ["batch", "x", "y", "z", "channel"]
_ZOOM = 'scipy.ndimage.zoom(order=1, mode="nearest", grid_mode=True)'


def segmenter_card(
    spec: ResolvedSpec,
    facts: DatasetFacts,
    export: keras.Model,
    metrics: dict[str, float],
    origin: Origin,
) -> SegmenterCard:
    assert facts.volumes is not None
    has_background = export.output.shape[-1] == len(facts.classes)
    channels = "`classes`" if has_background else "`classes` without the first, the background"
    return SegmenterCard(
        task="segmentation",
        classes=facts.classes,
        label_values=[values[0] for values in facts.volumes.label_values],
        modalities=[modality.name for modality in facts.volumes.modalities],
        preprocessing=_preprocessing(facts.volumes),
        windows=_windows(spec),
        tta=spec.validation.tta,
        postprocessing=_postprocessing(has_background),
        input=Tensor(
            shape=list(export.input.shape),
            axes=_AXES,
            range=None,
            meaning="Windows of the preprocessed modalities. Each side must be a multiple of "
            "`windows.multiple`.",
        ),
        output=Tensor(
            shape=list(export.output.shape),
            axes=_AXES,
            range=[0, 1],
            meaning=f"Each voxel's probabilities, in the order of {channels}.",
        ),
        metrics=metrics,
        origin=origin,
    )


def _preprocessing(facts: VolumeFacts) -> list[steps.VolumePreprocessing]:
    return [
        steps.Load(
            source_channels=list(Wanted.by(facts).channels),
            meaning="The values with the header's slope and intercept applied, as float32. A "
            "modality with a `source_channel` is that channel of a 4D file.",
        ),
        _reorient(facts),
        steps.Normalize(
            modalities=facts.modalities,
            meaning="`zscore` subtracts the volume's mean and divides by its standard deviation, "
            "or by 1 if that is 0. `nonzero` does so with, and to, the voxels that are not 0. `ct` "
            "clips to `window` and maps that to -1 and 1. `none` keeps the values. A voxel that is "
            "not finite is left out of the statistics and becomes 0, or -1 under `ct`.",
        ),
        steps.Resample(
            spacing=facts.spacing,
            source_spacing=None if facts.has_geometry else [1, 1, 1],
            meaning="Each side becomes max(1, round(round(side * its spacing in mm / `spacing`, "
            f"2))) voxels long, by {_ZOOM}. An axis's spacing is the length of its column in the "
            "affine, unless `source_spacing` gives it.",
        ),
    ]


def _reorient(facts: VolumeFacts) -> steps.Reorient:
    if facts.has_geometry:
        return steps.Reorient(
            meaning="Swap and reverse axes until they run to the right, the front and the top, as "
            "nibabel.as_closest_canonical does. Nothing is interpolated."
        )
    return steps.Reorient(
        axes="stored",
        meaning="Keep the axes as the first modality's file stores them, since the model was "
        "trained on arrays without an affine. Swap and reverse those of the others to match.",
    )


def _windows(spec: ResolvedSpec) -> steps.Windows:
    tiling = tiling_of(spec)
    return steps.Windows(
        smallest=list(tiling.smallest),
        largest=list(tiling.largest),
        multiple=tiling.multiple,
        overlap=tiling.overlap,
        sigma=SIGMA,
        meaning="Along each axis, a window is the volume's side rounded up to `multiple`, but no "
        "less than `smallest` and no more than `largest`. A shorter side is padded with zeros, "
        "(window - side) // 2 of them before it. A longer one has gaps = ceil((side - window) / "
        "max(1, int(window * (1 - overlap)))), and windows that start at n * (side - window) // "
        "gaps, for n from 0 to gaps. A voxel's probabilities are the mean over its windows, "
        "weighted by a Gaussian about each one's middle, (window - 1) / 2, with a standard "
        "deviation of `sigma` * window along each axis.",
    )


def _postprocessing(has_background: bool) -> list[steps.VolumePostprocessing]:
    rule = "Each voxel takes the class of its highest channel, and of equal ones the first."
    return [
        steps.RestoreSpacing(meaning=f"Bring each channel back to the sides it had, by {_ZOOM}."),
        steps.Decide(
            threshold=None if has_background else THRESHOLD,
            meaning=rule
            if has_background
            else f"{rule} Unless that is above `threshold`, it is background.",
        ),
        steps.RestoreOrientation(
            meaning="Undo `reorient`, put `label_values` for the classes, and save with the "
            "source's affine."
        ),
    ]
