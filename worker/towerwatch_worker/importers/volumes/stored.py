"""Prepare a case and spool its record; and describe the data set that the records make."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.volumes import Case
from towerwatch.wire.datasets import SPLITS, DatasetFacts, DatasetProblem, Split
from towerwatch.wire.volumes import Modality, VolumeFacts
from towerwatch_worker.importers.facts import tally
from towerwatch_worker.importers.spool import Spool
from towerwatch_worker.importers.volumes.candidates import Candidates
from towerwatch_worker.importers.volumes.masks import looked_up
from towerwatch_worker.importers.volumes.structures import Structures
from towerwatch_worker.importers.volumes.survey import Survey
from towerwatch_worker.volumes.preparation import prepare
from towerwatch_worker.volumes.resampling import resample_labels, resampled_shape

_WITHOUT: dict[Split, str] = {
    "train": "No training case has this structure, so a model cannot learn it.",
    "validation": "No validation case has this structure, so no score covers it.",
}


@dataclass(frozen=True)
class Plan:
    structures: Structures
    modalities: list[Modality]
    spacing: list[float]

    def shape_of(self, survey: Survey) -> tuple[int, ...]:
        return resampled_shape(survey.shape, survey.spacing, self.spacing)


@dataclass(frozen=True)
class Stored:
    survey: Survey
    place: tuple[int, int]
    """The record's offset and length in the spool."""
    truth_digest: str
    voxel_counts: NDArray[np.intp]


def store_case(survey: Survey, plan: Plan, spool: Spool) -> Stored:
    scan, mask = survey.case.read()
    truth, shape = looked_up(mask, plan.structures.class_of), plan.shape_of(survey)
    del mask
    labels = resample_labels(truth, shape)
    # Each channel is let go as soon as it has been packed.
    channels = (prepare(scan.channels.pop(0), modality, shape) for modality in plan.modalities)
    record = Case.of(channels, labels, truth, survey.spacing).encode()
    counts = np.bincount(labels[labels > 0], minlength=len(plan.structures.names))
    counts[0] = labels.size - counts.sum()
    place = spool.append(record), len(record)
    return Stored(survey, place, _digest(truth, plan.structures.names), counts)


def _digest(truth: NDArray[np.uint8], classes: Sequence[str]) -> str:
    """Of the name that each voxel is given, however the classes are numbered."""
    names = sorted(classes[1:])  # The first is the background, whatever it is called.
    ranks = np.array([0, *(names.index(name) + 1 for name in classes[1:])], np.uint8)
    digest = hashlib.sha256(json.dumps(names).encode())
    for plane in truth:
        digest.update(ranks.take(plane).data)
    return digest.hexdigest()


def facts_of(
    found: Candidates, plan: Plan, cases: Sequence[Stored], splits: Mapping[Survey, Split]
) -> DatasetFacts:
    structures = plan.structures
    every = {split: [case for case in cases if splits[case.survey] == split] for split in SPLITS}
    sides = {split: own for split, own in every.items() if own}
    volumes = VolumeFacts(
        modalities=plan.modalities,
        source_channels=found.channels.in_files,
        unread_modalities=found.channels.unread,
        has_geometry=found.layout != "records",
        spacing=plan.spacing,
        label_values=structures.label_values,
        voxel_counts=np.sum([case.voxel_counts for case in sides["train"]], axis=0).tolist(),
        regions=structures.regions,
    )
    shapes = [plan.shape_of(case.survey) for case in cases]
    return DatasetFacts(
        kind="volumes",
        layout=found.layout,
        classes=structures.names,
        splits={split: len(own) for split, own in sides.items()},
        class_counts={
            split: [
                sum(not case.survey.values.keys().isdisjoint(values) for case in own)
                for values in structures.label_values
            ]
            for split, own in sides.items()
        },
        fingerprint=_fingerprint(structures.names, volumes, sides),
        median_size=[median_low(axis) for axis in zip(*shapes, strict=True)],
        channels=len(plan.modalities),
        volumes=volumes,
    )


def missing_structures(facts: DatasetFacts) -> Iterator[DatasetProblem]:
    for number, name in enumerate(facts.classes[1:], start=1):
        for split, message in _WITHOUT.items():
            if not facts.class_counts[split][number]:
                yield DatasetProblem(file=name, kind="missing_class", message=message)


def summary(facts: DatasetFacts, problems: Iterable[DatasetProblem]) -> str:
    assert facts.volumes is not None
    splits = ", ".join(f"{count:,} {split}" for split, count in facts.splits.items())
    modalities = ", ".join(f"{m.name} ({m.normalization})" for m in facts.volumes.modalities)
    return (
        f"Imported {sum(facts.splits.values()):,} cases in {len(facts.classes):,} classes: "
        f"{splits}.\nModalities: {modalities}. Spacing: "
        f"{' x '.join(f'{size:g}' for size in facts.volumes.spacing)} mm.\n{tally(problems)}"
    )


def _fingerprint(
    classes: list[str], volumes: VolumeFacts, sides: Mapping[Split, Sequence[Stored]]
) -> str:
    """Of what goes into the records, not their bytes, so that a new compressor leaves it alone."""
    rows = sorted(
        (split, c.survey.digest.hex(), c.truth_digest, [f"{mm:.5g}" for mm in c.survey.spacing])
        for split, own in sides.items()
        for c in own
    )
    content = [classes, volumes.model_dump(exclude={"unread_modalities"}), rows]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
