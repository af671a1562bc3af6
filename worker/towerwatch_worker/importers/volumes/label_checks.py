"""Find the masks whose values nobody declared, and the classes that look like a slip."""

from collections.abc import Mapping, Sequence

from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.importers.volumes.candidates import Report
from towerwatch_worker.importers.volumes.structures import Structures
from towerwatch_worker.importers.volumes.survey import Survey

_SHOWN = 12
_MANY_CASES = 5


def declared_only(
    surveys: Sequence[Survey], structures: Structures, options: ImportOptions, report: Report
) -> list[Survey]:
    class_of, kept = structures.class_of, []
    occurring = {value for survey in surveys for value in survey.values}
    for survey in surveys:
        if not (unknown := sorted(survey.values.keys() - class_of.keys())):
            kept.append(survey)
            continue
        guess = _guess(survey, sorted(occurring - class_of.keys()), structures, occurring)
        pairs = {**(options.label_map or {}), **guess}
        declared = zip(structures.new_values, structures.names, strict=True)
        report.leave_out(
            survey.case.mask,
            "undeclared_label",
            f"It has the value{'s' * (len(unknown) > 1)} {_some([str(v) for v in unknown])}, and "
            f"{'classes' if options.classes else 'dataset.json'} declares "
            f"{_some([f'{value} ({name})' for value, name in declared])}. Say what is meant with "
            f"label_map, such as `--label-map {','.join(f'{a}={b}' for a, b in pairs.items())}`.",
        )
    return kept


def list_lone_values(surveys: Sequence[Survey], structures: Structures, report: Report) -> None:
    """For a set that declares nothing, where any value becomes a class."""
    for name, values in zip(structures.names[1:], structures.label_values[1:], strict=True):
        having = [survey for survey in surveys if not survey.values.keys().isdisjoint(values)]
        if len(having) == 1 and len(surveys) >= _MANY_CASES:
            message = (
                f"No other mask has the value {values[0]}, which becomes the class {name!r}. If "
                f"that is not meant, use label_map, such as `--label-map {values[0]}=0`."
            )
            report.remark(having[0].case.mask, "doubtful_label", message)


def _guess(
    survey: Survey, unknown: list[int], structures: Structures, occurring: set[int]
) -> Mapping[int, int]:
    """Unknown values may stand for the classes that no mask has, or that this one lacks."""
    classes = list(zip(structures.new_values, structures.label_values, strict=True))[1:]
    for present in (occurring, set(survey.values)):
        absent = [target for target, values in classes if present.isdisjoint(values)]
        if len(absent) == len(unknown):
            return dict(zip(unknown, absent, strict=True))
    return dict.fromkeys(unknown[:_SHOWN], 0)


def _some(words: list[str]) -> str:
    return ", ".join(words[:_SHOWN]) + " and more" * (len(words) > _SHOWN)
