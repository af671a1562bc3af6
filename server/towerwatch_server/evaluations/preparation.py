"""Whether a data set's volumes were prepared as a model's were. An import does that for good."""

import json
import math
from collections.abc import Iterator

from towerwatch.wire.volumes import Modality, VolumeFacts
from towerwatch_server.errors import InvalidError

_SPACING_TOLERANCE = 0.05
"""Each import takes its own cases' median, so sets from one scanner differ a little."""


def require_same(trained: VolumeFacts, given: VolumeFacts, name: str) -> None:
    if len(given.modalities) != len(trained.modalities):
        raise InvalidError.field(
            "dataset",
            f"the model takes the modalities {_names(trained)}, and {name} has {_names(given)}. "
            f"If its files have the model's, import them with `modalities: {_names(trained)}`",
        )
    if found := list(_differences(trained, given)):
        faults, options = zip(*found, strict=True)
        raise InvalidError.field(
            "dataset",
            f"{name} was not prepared as the run's data set was: {'; '.join(faults)}. "
            f"Import it again with {' and '.join(options)}",
        )


def warnings(trained: VolumeFacts, given: VolumeFacts) -> list[str]:
    if _folded(trained) == _folded(given):
        return []
    return [
        f"Its modalities {_names(given)} are taken for the model's {_names(trained)}, in order."
    ]


def _differences(trained: VolumeFacts, given: VolumeFacts) -> Iterator[tuple[str, str]]:
    """Each with the option that would remove it."""
    wanted = _folded(trained)
    if any(
        own != other and own in wanted for own, other in zip(_folded(given), wanted, strict=True)
    ):
        yield f"its modalities are in the order {_names(given)}", f"`modalities: {_names(trained)}`"
    elif (own := _scalings(given)) != _scalings(trained):
        yield f"its normalization is {own}", _scaling_options(trained)
    pairs = zip(given.spacing, trained.spacing, strict=True)
    if not all(math.isclose(a, b, rel_tol=_SPACING_TOLERANCE) for a, b in pairs):
        yield (
            f"its spacing is {_numbers(given.spacing)} mm",
            f"`spacing: {_numbers(trained.spacing)}`",
        )


def _scalings(facts: VolumeFacts) -> str:
    return ", ".join(map(_scaling, facts.modalities))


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


def _folded(facts: VolumeFacts) -> list[str]:
    return [one.name.casefold() for one in facts.modalities]
