"""Choose what every case is prepared with: each modality's normalization, and the spacing."""

from collections.abc import Sequence
from statistics import median_low

import numpy as np

from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.volumes import Modality, Normalization
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.volumes.channels import Channel
from towerwatch_worker.importers.volumes.survey import Survey

_BY_NAME: dict[str, Normalization] = {"ct": "ct", "nonorm": "none"}
"""As nnU-Net reads a channel's name."""
_WINDOW_PERCENTILES = (0.5, 99.5)


def stated_normalizations(
    channels: Sequence[Channel], options: ImportOptions
) -> list[Normalization | None]:
    """What the options and the names say. None is for the voxels to decide."""
    given = (
        [options.normalization] if isinstance(options.normalization, str) else options.normalization
    )
    names = ", ".join(channel.name for channel in channels)
    stated: list[Normalization | None]
    if given is None:
        stated = [
            _BY_NAME.get(c.name.casefold(), _BY_NAME.get(c.found_as.casefold())) for c in channels
        ]
        stated = ["ct"] if options.ct_window and len(channels) == 1 else stated
    elif len(given) in (1, len(channels)):
        stated = list(given * (len(channels) // len(given)))
    else:
        raise JobError(
            f"normalization has {len(given)} entries, and the modalities are {names}. Give one "
            "for all, or one for each."
        )
    if options.ct_window and "ct" not in stated:
        raise JobError(
            f"ct_window is given, and no modality ({names}) is normalized as `ct`. Set "
            "normalization, or leave ct_window out."
        )
    return stated


def modalities_of(
    channels: Sequence[Channel],
    stated: Sequence[Normalization | None],
    training: Sequence[Survey],
    options: ImportOptions,
) -> list[Modality]:
    modalities = []
    for number, (channel, normalization) in enumerate(zip(channels, stated, strict=True)):
        is_stripped = median_low(survey.zero_shares[number] for survey in training) > 0.5
        is_ct = normalization == "ct"
        modality = Modality(
            name=channel.name,
            normalization=normalization or ("nonzero" if is_stripped else "zscore"),
            window=options.ct_window or _window(training, number) if is_ct else None,
            source_channel=channel.source_channel,
        )
        modalities.append(modality)
    return modalities


def median_spacing(training: Sequence[Survey]) -> list[float]:
    """To the digits that a header's float32 holds, so that 0.8 is not 0.800000012."""
    axes = zip(*(survey.spacing for survey in training), strict=True)
    return [float(f"{median_low(sizes):.6g}") for sizes in axes]


def _window(training: Sequence[Survey], number: int) -> list[float]:
    samples = np.concatenate([survey.samples[number] for survey in training])
    low, high = np.percentile(samples, _WINDOW_PERCENTILES).tolist() if samples.size else (0, 0)
    if low == high:
        raise JobError(
            f"The CT's structures all have the value {low:g}, which gives no window. Set "
            "ct_window, as in `--ct-window=-200,300`."
        )
    return [low, high]
