"""Rules about the classes and their labels: `ignored_class` and `suspect_labels`."""

import numpy as np

from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.wording import listed

_VALIDATIONS = 2
_YOUNG_CLASSIFIER = 100
_YOUNG_SEGMENTER = 500
"""In steps."""
_HARDLY_EVER = 0.02
_SUPPORT_TO_WARN = 10
_MOST_IGNORED = 0.4
"""A share of the validation split. A model that ignores more is not learning at all."""
_OTHERWISE_RIGHT = 0.6
_RARE = 0.25
"""Of the largest class's size."""
_MOST_CLASSES = 20

_EPOCHS_OF_MARGINS = 3
_LEARNED = 0.6
_LASTING = 0.8
_SHARE_TO_TELL = 0.005
_SHARE_TO_WARN = 0.02
_COUNT_TO_WARN = 10
_TAIL = 0.35
"""Of the doubted examples. So many more are contradicted where examples are only hard."""


def ignored_class(record: Record) -> Diagnosis | None:
    settled = len(record.confusions) >= _VALIDATIONS and record.has_had(1 / 2)
    if not record.ended and (not settled or _is_young(record)):
        return None
    matrix = record.confusions[-1]
    support, right = matrix.sum(axis=1), matrix.diagonal()
    predicted = np.max([one.sum(axis=0) for one in record.confusions], axis=0)
    wanted = (support > 0) & np.greater(record.spec.loss.class_weights or 1, 0)
    ignored = wanted & (predicted <= _HARDLY_EVER * support)
    if not ignored.any() or support[ignored].sum() > _MOST_IGNORED * support.sum():
        return None
    if right[~ignored].sum() < _OTHERWISE_RIGHT * support[~ignored].sum():
        return None
    labels = sorted(np.flatnonzero(ignored).tolist(), key=lambda label: -support[label])
    names = [record.facts.classes[label] for label in labels]
    missed = int((support - right)[ignored].sum())
    lasting = record.ended or _is_rare(record, labels[0])
    return Diagnosis(
        "warning" if lasting and support[labels[0]] >= _SUPPORT_TO_WARN else "info",
        f"The model {'hardly ever' if predicted[ignored].any() else 'never'} predicts "
        f"{listed([repr(name) for name in names], 'or')}, "
        f"and so gets {missed:,} of the validation {_unit(record)} wrong.",
        _attention(record, labels[0]),
        {"classes": len(labels), "missed": missed},
        classes=names[:_MOST_CLASSES],
    )


def _is_young(record: Record) -> bool:
    """Every segmenter begins by calling everything background."""
    return record.step < (_YOUNG_SEGMENTER if record.facts.volumes else _YOUNG_CLASSIFIER)


def _is_rare(record: Record, label: int) -> bool:
    masses = np.multiply(record.class_sizes, record.spec.loss.class_weights or 1)
    return bool(masses[label] < _RARE * masses.max())


def _unit(record: Record) -> str:
    return "voxels" if record.facts.volumes else "examples"


def _attention(record: Record, label: int) -> Remedy:
    sizes, name = record.class_sizes, repr(record.facts.classes[label])
    if not sizes[label]:
        return Remedy(f"No training example is of {name}: add some.")
    if _is_young(record):
        return Remedy(f"The run has had only {record.step:,} steps: train for longer.")
    if record.spec.loss.name in ("dice", "dice_vae"):
        return Remedy(f"Train for longer, or raise `input.foreground_share` to see {name} more.")
    if not _is_rare(record, label):
        return Remedy(f"If it lasts, look at the examples: {name} may be too like another class.")
    return Remedy(
        f"{name} has {sizes[label]:,} of the {sum(sizes):,} training {_unit(record)}: "
        "add more, or set `loss.class_weights` to balanced.",
        {"loss": {"class_weights": "balanced"}},
        record.start_step,
    )


def suspect_labels(record: Record) -> Diagnosis | None:
    """Only in classes that the model has learned: in the others, it is the one that is wrong.

    A model comes round to its own early mistakes, so their count falls from epoch to epoch.
    """
    if len(record.margins) < 2 or record.margins[-1].epochs < _EPOCHS_OF_MARGINS:
        return None
    before, margins = record.margins[-2:]
    agreed, contradicted = np.array(margins.agreed), np.array(margins.contradicted)
    counts = agreed + margins.doubted + contradicted
    learned = agreed > _LEARNED * counts
    suspects, examples = int(contradicted[learned].sum()), int(counts.sum())
    earlier = np.array(before.contradicted)[learned].sum()
    if suspects <= _SHARE_TO_TELL * examples or suspects < _LASTING * earlier:
        return None
    tail = _TAIL * np.array(margins.doubted)[learned].sum()
    many = suspects >= max(_COUNT_TO_WARN, _SHARE_TO_WARN * examples, tail)
    return Diagnosis(
        "warning" if many else "info",
        f"Over {margins.epochs} epochs, the model has firmly contradicted the labels of "
        f"{suspects:,} of the {examples:,} training examples.",
        Remedy("List the examples by suspicion, mend the wrong labels, and import the data again."),
        {"contradicted": suspects, "share": suspects / examples, "epochs": margins.epochs},
        examples=margins.worst,
    )
