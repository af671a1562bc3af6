"""Turn the masks' values into numbered and named classes.

A value in a file is first given its new value by `label_map`. Classes are in the order of the new
values, after the background, which is 0.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.volumes import LONGEST_STRUCTURE_NAME, MOST_CLASSES
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.volumes.candidates import Report
from towerwatch_worker.importers.volumes.description import Description
from towerwatch_worker.importers.volumes.survey import Survey

_BACKGROUND = ("background", "bg")


@dataclass(frozen=True)
class Structures:
    names: list[str]
    new_values: list[int]
    label_values: list[list[int]]
    regions: dict[str, list[str]]

    @property
    def class_of(self) -> dict[int, int]:
        return {value: n for n, values in enumerate(self.label_values) for value in values}


def find_structures(
    surveys: Sequence[Survey], description: Description, options: ImportOptions, report: Report
) -> Structures:
    label_map = options.label_map or {}
    voxels = Counter[int]()
    for found in surveys:
        voxels.update(found.values)
    new = {value: label_map.get(value, value) for value in (0, *description.labels, *voxels)}
    if 0 not in new.values():
        raise JobError("label_map leaves no value for the background. Map one to 0.")
    for value in sorted(label_map.keys() - new.keys()):
        report.remark("label_map", "unused_option", f"It maps {value}, which no mask has.")

    known = [*description.labels, *label_map] if description.labels else list(voxels)
    targets = sorted({new[value] for value in known if value in new} - {0})
    given = _as_given(options.classes, targets) if options.classes else {}
    targets = list(given) or [0, *targets]
    if len(targets) > MOST_CLASSES:
        raise JobError(
            f"The masks have {len(targets):,} values, and the limit is {MOST_CLASSES}. Merge some "
            "with label_map, or check that masks and images have not changed places."
        )
    values = [_sources(target, new, voxels) for target in targets]
    names = _unique(
        given.get(target) or _name(target, own, voxels, description)
        for target, own in zip(targets, values, strict=True)
    )
    regions = _regions(description, new, dict(zip(targets, names, strict=True)), report)
    return Structures(names, targets, values, regions)


def _as_given(names: Sequence[str], targets: list[int]) -> dict[int, str]:
    """Names that do not fit the values count up. One to spare may be of an absent structure."""
    if long := [name for name in names if len(name) > LONGEST_STRUCTURE_NAME]:
        raise JobError(f"Shorten the class {long[0]!r} to {LONGEST_STRUCTURE_NAME} characters.")
    if names[0].casefold() not in _BACKGROUND:
        names = ["background", *names]
    fits = len(names) == len(targets) + 1
    return dict(zip([0, *targets], names, strict=True) if fits else enumerate(names))


def _sources(target: int, new: Mapping[int, int], voxels: Counter[int]) -> list[int]:
    """First the one to write back: one that occurs, was not mapped, or is the commonest."""
    own = [value for value in new if new[value] == target]
    if not own and target in new:
        raise JobError(f"classes names the value {target}, and label_map maps it away. Drop one.")
    occurring = [value for value in own if voxels[value]]
    return sorted(occurring or own or [target], key=lambda v: (v != target, -voxels[v], v))


def _name(target: int, values: list[int], voxels: Counter[int], description: Description) -> str:
    if target == 0:
        return "background"
    declared = [name for value in sorted(values) if (name := description.labels.get(value))]
    # Masks of 0 and 255, mapped to the 1 that dataset.json names.
    inherited = None if voxels[target] else description.labels.get(target)
    return "+".join(dict.fromkeys(declared)) or inherited or f"label {values[0]}"


def _unique(names: Iterable[str], taken: Sequence[str] = ()) -> list[str]:
    found = list(taken)
    for name in names:
        unique, count = name[:LONGEST_STRUCTURE_NAME], 1
        while unique in found:
            count += 1
            unique = f"{name[: LONGEST_STRUCTURE_NAME - 8]} ({count})"
        found.append(unique)
    return found[len(taken) :]


def _regions(
    description: Description, new: Mapping[int, int], names: Mapping[int, str], report: Report
) -> dict[str, list[str]]:
    """`names` has each new value's class."""
    regions = {}
    for region, members in description.regions.items():
        targets = {new[value] for value in members} & names.keys() - {0}
        beyond = {new[value] for value in description.labels if value not in members}
        if targets and targets.isdisjoint(beyond):
            regions[region or "region"] = [names[target] for target in sorted(targets)]
        else:
            message = f"The region {region!r} is no union of the classes that the options leave."
            report.remark("dataset.json", "unused_region", message)
    return dict(zip(_unique(regions, list(names.values())), regions.values(), strict=True))
