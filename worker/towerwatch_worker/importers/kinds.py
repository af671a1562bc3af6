"""Tell from the files whether a data set is of pictures or of volumes."""

from towerwatch.wire.datasets import DatasetKind, ImportOptions
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.members import Member, Name
from towerwatch_worker.importers.spool import Spooled
from towerwatch_worker.volumes.case_files import has_nifti_suffix
from towerwatch_worker.volumes.signatures import is_nifti

OTHER_FORMAT = "other_format"
"""The kind of problem that a DICOM, NRRD or MetaImage file is."""

_FEWEST_SCANS = 4
"""Two cases, each with a mask."""
_WORDS: dict[DatasetKind, str] = {"images": "pictures", "volumes": "volumes"}


def is_description(name: Name) -> bool:
    return name[-1].lower() == "dataset.json"


def belongs_to_volumes(member: Member) -> bool:
    if member.tag is not None:
        return member.tag.is_volume
    named = has_nifti_suffix(member.name) or is_description(member.name)
    return named or (isinstance(member.content, bytes) and is_nifti(member.content))


def kind_of(inventory: Inventory, options: ImportOptions) -> DatasetKind:
    """Refuses the options of the other kind."""
    kind = options.kind_of_layout or _found(inventory)
    other: DatasetKind = "images" if kind == "volumes" else "volumes"
    if given := options.given_for(other):
        raise JobError(
            f"The files are read as {_WORDS[kind]}, and {' and '.join(given)} can only be given "
            f"for {_WORDS[other]}. Leave {'it' if len(given) == 1 else 'them'} out."
        )
    return kind


def _found(inventory: Inventory) -> DatasetKind:
    scans, has_other_formats = 2 * sum(map(len, inventory.volume_records.values())), False
    for name, rejection in inventory.files.rejections():
        scans += (name in inventory.scans and not is_description(name)) or has_nifti_suffix(name)
        has_other_formats = has_other_formats or rejection.kind == OTHER_FORMAT
    if not (scans or has_other_formats):
        return "images"
    pictures = sum(isinstance(file, Spooled) for _, file in inventory.files.items())
    for file in inventory.records.counts:
        pictures += sum(isinstance(record, Spooled) for _, record in inventory.records.of(file))
    # DICOM and its like cannot be imported, so however many they are, they outweigh no picture.
    # A few previews may lie among scans, and a stray scan among pictures.
    if pictures <= scans:
        return "volumes"
    if scans < _FEWEST_SCANS or not (inventory.scans or inventory.volume_records):
        return "images"
    raise JobError(
        f"There are {pictures:,} pictures, and {scans:,} scans and masks. Set layout to `folders` "
        "or `manifest` for the pictures, or to `decathlon` or `cases` for the scans; or pack only "
        "one kind."
    )
