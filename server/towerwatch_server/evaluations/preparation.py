"""Whether a data set's volumes were prepared as a model's were. An import does that for good."""

import json
import math
from collections.abc import Iterator

from towerwatch.modalities import channels_by_name, modality_key
from towerwatch.wire.volumes import Modality, VolumeFacts
from towerwatch_server.errors import InvalidError

_SPACING_TOLERANCE = 0.05
"""Each import takes its own cases' median, so sets from one scanner differ a little."""


def require_same(trained: VolumeFacts, given: VolumeFacts, name: str) -> None:
    if (channels := channels_by_name(trained, given)) is None and not _fits_in_order(
        trained, given
    ):
        raise InvalidError.field(
            "dataset",
            f"the model takes the modalities {_names(trained)}, and {name} has {_names(given)}. "
            f"If its files have the model's, import them with `modalities: {_names(trained)}`",
        )
    read = given.modalities if channels is None else [given.modalities[n] for n in channels]
    if found := list(_differences(trained, given, read)):
        faults, options = zip(*found, strict=True)
        raise InvalidError.field(
            "dataset",
            f"{name} was not prepared as the run's data set was: {'; '.join(faults)}. "
            f"Import it again with {' and '.join(options)}",
        )


def warnings(trained: VolumeFacts, given: VolumeFacts) -> Iterator[str]:
    if channels_by_name(trained, given) is None:
        own, wanted = _names(given), _names(trained)
        yield f"Its modalities {own} are taken for the model's {wanted}, in order."
    if trained.has_geometry != given.has_geometry:
        which = "The data set" if trained.has_geometry else "The run's data set"
        yield (
            f"{which} came from TFRecords, which have no "
            "geometry, so the two may differ in orientation and spacing."
        )


def _fits_in_order(trained: VolumeFacts, given: VolumeFacts) -> bool:
    """As many, and none is named for another of the model's."""
    wanted, present = ([modality_key(m.name) for m in one.modalities] for one in (trained, given))
    return len(wanted) == len(present) and not any(
        own != other and own in wanted for own, other in zip(present, wanted, strict=True)
    )


def _differences(
    trained: VolumeFacts, given: VolumeFacts, read: list[Modality]
) -> Iterator[tuple[str, str]]:
    """Each with the option that would remove it."""
    if (own := _scalings(read)) != _scalings(trained.modalities):
        # The option's entries go by place, so they need the model's order.
        order = f"`modalities: {_names(trained)}` and " * (read != given.modalities)
        yield f"its normalization is {own}", order + _scaling_options(trained)
    pairs = zip(given.spacing, trained.spacing, strict=True)
    is_close = all(math.isclose(a, b, rel_tol=_SPACING_TOLERANCE) for a, b in pairs)
    if not is_close and trained.has_geometry == given.has_geometry:
        yield (
            f"its spacing is {_numbers(given.spacing)} mm",
            f"`spacing: {_numbers(trained.spacing)}`",
        )


def _scalings(modalities: list[Modality]) -> str:
    return ", ".join(map(_scaling, modalities))


def _scaling(modality: Modality) -> str:
    return modality.normalization + (f" {_numbers(modality.window)}" if modality.window else "")


def _scaling_options(facts: VolumeFacts) -> str:
    kinds = [one.normalization for one in facts.modalities]
    option = f"`normalization: {kinds[0] if len(set(kinds)) == 1 else json.dumps(kinds)}`"
    window = next((one.window for one in facts.modalities if one.window), None)
    return f"{option} and `ct_window: {_numbers(window)}`" if window else option


def _numbers(values: list[float]) -> str:
    return f"[{', '.join(f'{value:g}' for value in values)}]"


def _names(facts: VolumeFacts) -> str:
    return json.dumps([one.name for one in facts.modalities], ensure_ascii=False)
