"""Small data sets of volumes, as files."""

import json

import numpy as np

from tests.support.scan_files import nifti
from tests.support.volumes import phantom
from towerwatch.formats.arrays import reader_of
from towerwatch.formats.volumes import Case

SHAPE = (6, 8, 5)
LABELS = {"0": "background", "1": "bright", "2": "dark"}


def image(number, channels=1):
    return phantom(number, SHAPE, channels)[0]


def mask(number, values=(0, 1, 2)):
    """It has all three values."""
    classes = phantom(number, SHAPE)[1]
    classes[0, 0, :3] = 0, 1, 2
    return np.array(values, np.float32)[classes]


def decathlon(count=4, values=(0, 1, 2), channels=1, **description):
    files = {"dataset.json": json.dumps(description).encode()} if description else {}
    for n in range(count):
        files[f"imagesTr/c_{n}.nii.gz"] = nifti(image(n, channels))
        files[f"labelsTr/c_{n}.nii.gz"] = nifti(mask(n, values))
    return files


def by_folder(parts, truth="seg", pattern="c_{n}/{part}.nii.gz", count=3, values=(0, 1, 2)):
    files = {}
    for n in range(count):
        arrays = [*np.moveaxis(image(n, len(parts)), -1, 0), mask(n, values)]
        for part, array in zip([*parts, truth], arrays, strict=True):
            files[pattern.format(n=n, part=part)] = nifti(array)
    return files


def stored(result, source):
    return Case.open(reader_of(result.record(source)))


def modalities(result):
    return [modality.name for modality in result.facts.volumes.modalities]


def zscore(values):
    return (values - values.mean((0, 1, 2))) / values.std((0, 1, 2))
