"""Find the cases in TFRecords. They have no affine, so their voxels count as 1 mm and canonical."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.members import Rejection, common_folder, format_name
from towerwatch_worker.importers.record_features import parse_arrays, parse_features
from towerwatch_worker.importers.record_members import VOLUME_FEATURES
from towerwatch_worker.importers.records import NO_SPLIT, lost_files, missing_shards
from towerwatch_worker.importers.split_names import split_of_path
from towerwatch_worker.importers.spool import Spool, SpooledScan
from towerwatch_worker.importers.volumes.candidates import Candidate, Candidates, Report
from towerwatch_worker.importers.volumes.channels import numbered_channels
from towerwatch_worker.importers.volumes.description import Description
from towerwatch_worker.volumes.geometry import Geometry
from towerwatch_worker.volumes.nifti import Scan, ScanError

_PICTURE = Rejection("bad_record", "It holds a picture, among records of volumes.")
_RECORDS_ASKED = 5
"""For the number of channels, so that one odd record does not decide it."""


def record_cases(
    inventory: Inventory, spool: Spool, options: ImportOptions, report: Report
) -> Candidates:
    files = sorted(name for name in inventory.records.counts if not inventory.is_hidden(name))
    records = [
        record for file in files for record in inventory.volume_records.get(file, {}).values()
    ]
    if not records:
        raise JobError(
            "There are no TFRecords with image_raw and label_raw, or with x and y. Leave out "
            "shape and layout, which ask for them: a NIfTI file has its own shape."
        )
    count = _channel_count([_arrays(spool, r)[1:] for r in records[:_RECORDS_ASKED]], options.shape)
    channels = numbered_channels(count, [], options.modalities)
    report.problems.extend(chain(lost_files(inventory), missing_shards(inventory, files)))
    root = len(common_folder(files))
    splits = {file: split_of_path(file[root:]) for file in files}
    cases = []
    for file, split in splits.items():
        if split is None and any(splits.values()):
            report.problems.append(NO_SPLIT.of(format_name(file[root:])))
        for tag, content in inventory.records.of(file):
            place = f"{format_name(file[root:])}, record {tag.number}"
            if record := inventory.volume_records.get(file, {}).get(tag.number):
                source = f"{tag.source} ({place})" if tag.source else place
                read = partial(_read, spool, record, options.shape, count, channels.places)
                names = (tag.source or file[-1], place)
                cases.append(Candidate(source, names, None, split or "train", place, place, read))
            else:
                why = content if isinstance(content, Rejection) else _PICTURE
                report.leave_out(place, why.kind, why.message)
    return Candidates("records", cases, channels, Description())


def _arrays(
    spool: Spool, record: SpooledScan
) -> tuple[str, NDArray[np.float32], NDArray[np.float32]]:
    """The image's feature, the image and the mask, both flat."""
    data = spool.read(record.offset, record.length)
    present = set(parse_features(data))
    keys = next(keys for keys in VOLUME_FEATURES if present.issuperset(keys))
    image, mask = (array.astype(np.float32) for array in parse_arrays(data, keys, "<i2"))
    return keys[0], image, mask


def _channel_count(
    pairs: Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]], shape: Sequence[int] | None
) -> int:
    if shape and len(shape) == 4:
        return shape[3]
    counts = Counter(max(1, image.size // max(1, mask.size)) for image, mask in pairs)
    return counts.most_common(1)[0][0]


def _read(
    spool: Spool, record: SpooledScan, shape: Sequence[int] | None, count: int, places: list[int]
) -> tuple[Scan, NDArray[np.float32]]:
    feature, image, mask = _arrays(spool, record)
    if shape is None:
        shape = [round(math.cbrt(mask.size))] * 3
        # The other writer crops each set to its own box, whose voxels may be a cube by chance.
        if feature != "image_raw" or not mask.size or math.prod(shape) != mask.size:
            raise ScanError(
                f"Its mask has {mask.size:,} voxels, and a record does not hold their shape. Set "
                "shape to the three sides, as in `--shape 160,192,128`.",
                "bad_record",
            )
    sides = tuple(shape[:3])
    if (image.size, mask.size) != (math.prod(sides) * count, math.prod(sides)):
        raise ScanError(
            f"Its image has {image.size:,} values and its mask {mask.size:,}, where the shape "
            f"{'x'.join(map(str, (*sides, count)))} needs {math.prod(sides) * count:,} and "
            f"{math.prod(sides):,}. Check shape; raw bytes are read as int16.",
            "bad_record",
        )
    image = image.reshape(*sides, count)
    return Scan(Geometry(sides, np.eye(4)), [image[..., n] for n in places]), mask.reshape(sides)
