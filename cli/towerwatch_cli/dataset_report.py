"""Print what an import found: sizes, the examples of each class, and the problems."""

from collections.abc import Sequence

from towerwatch.api import Api, route
from towerwatch.wire.datasets import Dataset, DatasetProblem
from towerwatch.wire.volumes import Modality, VolumeFacts
from towerwatch_cli.output import file_size, print_fields, print_table, say

_PROBLEMS_IN_BRIEF = 10
_CLASSES_IN_BRIEF = 20
_LOPSIDED = 3


def address(dataset: Dataset) -> str:
    return f"{dataset.name}@{dataset.version}"


def print_report(api: Api, dataset: Dataset, *, brief: bool) -> None:
    noun = "cases" if dataset.volumes else "pictures"
    print_fields(
        [
            ("data set", address(dataset)),
            ("state", dataset.state),
            ("reason", dataset.error or dataset.waiting_for),
            ("labels from", dataset.layout),
            ("classes", len(dataset.classes) or None),
            *((split, f"{count} {noun}") for split, count in dataset.splits.items()),
            *(_of_volumes(dataset, dataset.volumes) if dataset.volumes else _of_pictures(dataset)),
            ("stored", file_size(dataset.size_bytes)),
            ("problems", dataset.problem_count),
        ]
    )
    most = _PROBLEMS_IN_BRIEF if brief else None
    listed = api.items(route("datasets", address(dataset), "problems"), DatasetProblem, most)
    for problem in listed:
        say(f"  {problem.file}: {problem.message}")
    shown = _print_classes(dataset, brief=brief) if dataset.classes else 0
    if len(listed) < dataset.problem_count or shown < len(dataset.classes):
        say(f"The rest: towerwatch dataset show {address(dataset)}")


def _of_pictures(dataset: Dataset) -> list[tuple[str, str | None]]:
    size = dataset.median_size
    return [
        ("imbalance", _imbalance(dataset)),
        ("median size", f"{size[0]} high, {size[1]} wide" if size else None),
    ]


def _of_volumes(dataset: Dataset, volumes: VolumeFacts) -> list[tuple[str, str | None]]:
    return [
        ("modalities", ", ".join(map(_modality, volumes.modalities))),
        ("spacing", " x ".join(f"{size:g}" for size in volumes.spacing) + " mm"),
        ("median size", " x ".join(map(str, dataset.median_size or [])) + " voxels"),
        *(("region", f"{name}: {', '.join(own)}") for name, own in volumes.regions.items()),
    ]


def _modality(modality: Modality) -> str:
    window = " to ".join(f"{edge:g}" for edge in modality.window or [])
    return f"{modality.name} ({modality.normalization}{window and ', '}{window})"


def _imbalance(dataset: Dataset) -> str | None:
    if (found := dataset.imbalance) is None:
        return None
    words = f"{found.ratio:.1f} to 1"
    if found.largest != found.smallest:
        words += f", {found.largest} to {found.smallest}"
    return words + "; accuracy can hide the small classes" * (found.ratio >= _LOPSIDED)


def _print_classes(dataset: Dataset, *, brief: bool) -> int:
    """Returns how many were shown."""
    counts = dataset.class_counts
    numbers = list(range(len(dataset.classes)))
    if brief and len(numbers) > _CLASSES_IN_BRIEF:
        by_size, half = sorted(numbers, key=counts["train"].__getitem__), _CLASSES_IN_BRIEF // 2
        numbers = sorted(by_size[:half] + by_size[-half:])
        say(f"\nThe {half} largest and the {half} smallest classes:")
    else:
        say("")
    columns: dict[str, Sequence[object]] = {"CLASS": dataset.classes}
    columns |= {split.upper(): column for split, column in counts.items()}
    if volumes := dataset.volumes:
        total = sum(volumes.voxel_counts)
        columns["VOXELS"] = [f"{100 * count / total:.3g}%" for count in volumes.voxel_counts]
        columns["IN THE MASKS"] = [", ".join(map(str, own)) for own in volumes.label_values]
    print_table(tuple(columns), ([column[n] for column in columns.values()] for n in numbers), "")
    return len(numbers)
