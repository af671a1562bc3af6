"""The defaults that a data set of volumes chooses."""

import difflib
import math
from typing import Any

from towerwatch.spec.drafts import Draft, fill, refuse
from towerwatch.spec.schema import RunSpec
from towerwatch.spec.volume_models import VaeUnet3d, VolumeModel
from towerwatch.wire.datasets import DatasetFacts

_LONGEST_SIDE = {"cpu": 64, "gpu": 128}
_FILTERS = {"cpu": 8, "gpu": 32}
_CROPS_IN_A_RUN = {"cpu": 3000, "gpu": 100_000}
_PLUGIN_MULTIPLE = 16
_LEAST_SIDE = 4
_PASSES_IN_A_STEP = 3
"""A training step costs about as much as this many forward passes."""
_MOST_EPOCHS_UNVALIDATED = 10
_LEAST_VALIDATIONS = 4


def default_model(facts: DatasetFacts, *, on_gpu: bool) -> VaeUnet3d:
    depth = max(2, min(4, int(math.log2(min(facts.median_size))) - 2))
    filters = _FILTERS["gpu" if on_gpu else "cpu"]
    return VaeUnet3d(name="vae_unet3d", base_filters=filters, depth=depth, dropout=0.0)


def fill_for_volumes(draft: Draft, spec: RunSpec, facts: DatasetFacts, *, on_gpu: bool) -> None:
    device, cases = "gpu" if on_gpu else "cpu", facts.splits["train"]
    fill(draft, batch_size=max(spec.all_towers, min(2, cases)))
    if spec.max_steps is None:
        fill(draft, epochs=max(10, min(300, _CROPS_IN_A_RUN[device] // cases)))

    multiple = spec.model.multiple if isinstance(spec.model, VolumeModel) else _PLUGIN_MULTIPLE
    sides = [min(side, _LONGEST_SIDE[device]) for side in facts.median_size]
    size = [max(_LEAST_SIDE, multiple, side // multiple * multiple) for side in sides]
    fill(draft["input"], size=size, channels=facts.channels, foreground_share=1 / 3)

    if isinstance(spec.model, VaeUnet3d):
        fill(draft["loss"], name="dice" if spec.model.vae is False else "dice_vae")
        fill(draft["model"], vae=draft["loss"]["name"] == "dice_vae")

    validation = draft["validation"]
    fill(validation, batch_size=draft["batch_size"], window=draft["input"]["size"], overlap=0.5)
    fill(validation, every_epochs=_epochs_between_validations(draft, facts))
    validation["regions"] = _regions(validation["regions"], facts)
    fill(draft["checkpoints"], metric="val/macro_dice")


def _epochs_between_validations(draft: Draft, facts: DatasetFacts) -> int:
    """An epoch sees a crop of each case and validation all of it, which can take far longer."""
    validation, cases = draft["validation"], facts.splits["train"]
    step = 1 - validation["overlap"]
    covered = (
        min(side, window) * (1 + math.ceil(max(0, side - window) / (window * step)))
        for side, window in zip(facts.median_size, validation["window"], strict=True)
    )
    views = 8 if validation["tta"] == "flips" else 1
    validated = math.prod(covered) * views * facts.splits["validation"]
    trained = math.prod(draft["input"]["size"]) * _PASSES_IN_A_STEP * cases
    epochs = draft["epochs"] or draft["max_steps"] * draft["batch_size"] // cases
    most = min(_MOST_EPOCHS_UNVALIDATED, epochs // _LEAST_VALIDATIONS)
    return max(1, min(most, math.ceil(validated / trained)))


def _regions(given: dict[str, list[Any]] | None, facts: DatasetFacts) -> dict[str, list[str]]:
    assert facts.volumes is not None
    if given is None:
        return facts.volumes.regions
    return {
        name: list(dict.fromkeys(_class(member, name, facts) for member in members))
        for name, members in given.items()
    }


def _class(member: int | str, region: str, facts: DatasetFacts) -> str:
    """A region lists classes by name, or by their values in the masks' files."""
    assert facts.volumes is not None
    values = dict(zip(facts.classes[1:], facts.volumes.label_values[1:], strict=True))
    found = [member] if member in values else []
    found += [name for name, own in values.items() if str(member) in map(str, own)]
    if not found:
        near = difflib.get_close_matches(str(member), values, n=12, cutoff=0)
        known = ", ".join(f"{name} ({', '.join(map(str, values[name]))})" for name in near)
        refuse(f"validation.regions.{region}", f"{member!r} is no structure. There are: {known}")
    return str(found[0])
