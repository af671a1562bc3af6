"""Print what an import found: sizes, the pictures of each class, and the problems."""

from towerwatch.api import Api, route
from towerwatch.wire.datasets import Dataset, DatasetProblem
from towerwatch_cli.output import file_size, print_fields, print_table, say

_PROBLEMS_IN_BRIEF = 10
_CLASSES_IN_BRIEF = 20
_LOPSIDED = 3


def address(dataset: Dataset) -> str:
    return f"{dataset.name}@{dataset.version}"


def print_report(api: Api, dataset: Dataset, *, brief: bool) -> None:
    size = dataset.median_size
    print_fields(
        [
            ("data set", address(dataset)),
            ("state", dataset.state),
            ("reason", dataset.error or dataset.waiting_for),
            ("labels from", dataset.layout),
            ("classes", len(dataset.classes) or None),
            *((split, f"{count} pictures") for split, count in dataset.splits.items()),
            ("imbalance", _imbalance(dataset)),
            ("median size", size and f"{size[0]} high, {size[1]} wide"),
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
    rows = ((dataset.classes[n], *(column[n] for column in counts.values())) for n in numbers)
    print_table(("CLASS", *map(str.upper, counts)), rows, "")
    return len(numbers)
