"""Rules about the classes and their labels: `ignored_class` and `suspect_labels`."""

import numpy as np

from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.wording import listed

_VALIDATIONS = 2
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
    enough = len(record.confusions) >= _VALIDATIONS or record.step >= record.last_step
    if not record.confusions or not enough or not record.has_had(1 / 2):
        return None
    matrix = record.confusions[-1]
    support = matrix.sum(axis=1)
    ignored = (support > 0) & (np.sum(record.confusions, axis=(0, 1)) == 0)
    if not ignored.any() or support[ignored].sum() > _MOST_IGNORED * support.sum():
        return None
    if matrix.trace() < _OTHERWISE_RIGHT * support[~ignored].sum():
        return None
    labels = sorted(np.flatnonzero(ignored).tolist(), key=lambda label: -support[label])
    names = [record.facts.classes[label] for label in labels]
    missed, unit = int(support[ignored].sum()), "voxels" if record.facts.volumes else "examples"
    return Diagnosis(
        "warning" if support[labels[0]] >= _SUPPORT_TO_WARN else "info",
        f"The model never predicts {listed([repr(name) for name in names])}, "
        f"and so gets {missed:,} of the validation {unit} wrong.",
        _attention(record, labels),
        {"classes": len(labels), "missed": missed},
        classes=names[:_MOST_CLASSES],
    )


def _attention(record: Record, labels: list[int]) -> Remedy:
    facts, loss, label = record.facts, record.spec.loss, labels[0]
    counts = facts.volumes.voxel_counts if facts.volumes else facts.class_counts["train"]
    name, weights = repr(facts.classes[label]), loss.class_weights
    if not counts[label]:
        return Remedy(f"No training example is of {name}: add some.")
    if loss.name in ("dice", "dice_vae"):
        return Remedy(f"Train for longer, or raise `input.foreground_share` to see {name} more.")
    masses = np.multiply(counts, weights or 1)
    if masses[label] >= _RARE * masses.max():
        return Remedy(f"Look at its examples: {name} may not be told apart from another class.")
    cause = f"{name} is {counts[label] / sum(counts):.2%} of the training split"
    if weights:
        cause += f", with a weight of {weights[label]:.3g}"
    changes = {"loss": {"class_weights": "balanced"}}
    return Remedy(f"{cause}: give every class the same weight in all.", changes, record.start_step)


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
        Remedy("List the examples by suspicion, mend the wrong labels, and add a new version."),
        {"contradicted": suspects, "share": suspects / examples, "epochs": margins.epochs},
        examples=margins.worst,
    )
